"""Judge a page that few saw by its company: its folder, its number and its visitors' other pages.

A member at a new address passes for a stranger. So once the pages for insiders are known, a
sighting beside them is worth less than one elsewhere.
"""

import polars as pl

from logmap.evidence.areas import MAX_SHARE_CRAWLED, in_areas_of
from logmap.evidence.courtesy import is_open_to_crawlers
from logmap.evidence.coverage import A_CROWD, MIN_CRAWLED, is_read
from logmap.evidence.doors import LOGIN_FORM
from logmap.evidence.insiders import back_office
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    found,
    hits,
    is_among,
    is_crawled,
    url,
    visitor_count,
    visitors,
    visitors_among,
    visitors_of_rows,
    with_evidence,
)
from logmap.pages.evidence import (
    FOR_INSIDERS,
    MANY_VISITORS,
    Evidence,
    has_fewer_strangers,
    is_doubted,
    shows,
)
from logmap.series import computed, rows_where
from logmap.traffic.measures import latest_visitor

MIN_CLOSED_NEIGHBOURS = 4
MIN_PAGES_OF_AN_APPLICATION = 10
CLOSED_TO_AN_OPEN_PAGE = 3
TIMES_IF_CRAWLED = 20
"""Pages that crawlers find show a public part, which a large back office may outnumber."""
MIN_SHARE_CLOSED = 0.8
MIN_SHARE_MIXED = 0.1
PAGES_TO_A_CRAWLED_ONE = 3
"""Strangers read what crawlers do. A visitor with more pages to each was shown other links."""
MIN_SHARE_OF_VISITS = 1 / 3
MAX_SHARE_SEEN_BY_ONE = 0.1
MIN_LOGINS = 3
TIMES_A_NAMED_LOGIN = 2
MIN_SHARE_ADMITTED = 0.5
MIN_SHARE_OF_MEMBERS = 1 / 3

_ITEM = "^[^0-9]*[/=][0-9]+"
_FRONT_PAGE = r"/(index|default)\.\w+$"
_is_closed = shows(*FOR_INSIDERS, Evidence.TOKEN) | shows(Evidence.TWIN) & pl.col("has_insiders")
_is_weak = has_fewer_strangers(MANY_VISITORS)
_has_no_crowd = has_fewer_strangers(A_CROWD) | shows(Evidence.NO_LOGINS) & (visitor_count < A_CROWD)


def with_company(logged: Logged, served: pl.DataFrame, writes: pl.DataFrame) -> pl.DataFrame:
    """Doubt the `served` URLs that keep company with those which are withheld for insiders."""
    closed = rows_where(served, _is_closed)
    if closed.is_empty():
        return served
    members = visitors_of_rows(
        closed.filter(shows(*FOR_INSIDERS), ~is_crawled, logged.is_page)
    ).unique()
    doubts = pl.concat(
        [
            _login_forms(logged, served, writes, members),
            _by_neighbours(logged, served, closed),
            _of_an_application(logged, served),
            _of_closed_items(served, closed),
            _seen_by_members(logged, served, members),
        ]
    )
    return with_evidence(served, doubts.unique("row", keep="first"))


def judge_lone_sightings(logged: Logged, served: pl.DataFrame) -> pl.DataFrame:
    """The evidence against pages that rest on one stranger, if they are few and others are closed.

    Most private pages that pass every other test are of this kind, and few public ones are. Those
    wait for a crawler, so this is only for sites to which crawlers come.
    """
    closed = rows_where(served, shows(*FOR_INSIDERS)).filter(logged.is_page)
    if len(closed) < MIN_CLOSED_NEIGHBOURS:
        return NOTHING_FOUND
    is_open = ~is_doubted & is_among(logged.pages["row"])
    count, crawled = served.select(open=is_open.sum(), crawled=(is_open & is_crawled).sum()).row(0)
    lone = rows_where(served, is_open & has_fewer_strangers(2))
    is_cheap = crawled >= MIN_CRAWLED and len(lone) <= MAX_SHARE_SEEN_BY_ONE * count
    return found(lone.filter(is_cheap), Evidence.FEW_STRANGERS.of(1))


def _by_neighbours(logged: Logged, served: pl.DataFrame, closed: pl.DataFrame) -> pl.DataFrame:
    """The pages that have too few strangers for a folder or a script with so many closed pages.

    That is less than a crowd where nearly all are closed, or most are and an insider saw it too.
    Where many are, it is one.
    """
    if not computed(served, _has_no_crowd.any()).item():
        return NOTHING_FOUND
    pages = logged.pages.select("row", url)
    closed = rows_where(pages, is_among(closed["row"]))
    rows = in_areas_of(closed, pages, MIN_SHARE_MIXED, at_least=MIN_CLOSED_NEIGHBOURS)
    rows = served[rows["row"]].with_columns(rows["area"])
    count = _is_closed.sum()
    is_shut = (count >= MIN_CLOSED_NEIGHBOURS) & (count >= MIN_SHARE_CLOSED * pl.len())
    is_shut &= is_crawled.mean() <= MAX_SHARE_CRAWLED
    is_lone = has_fewer_strangers(2)
    shared = (_is_closed & ~is_crawled & pl.col("most_are_insiders")).sum()
    is_mixed = (shared >= MIN_CLOSED_NEIGHBOURS) & (shared >= MIN_SHARE_MIXED * pl.len())
    is_mixed &= (shared > is_lone.sum()) & (is_crawled.sum() >= MIN_CRAWLED)
    is_mostly_shut = (shared >= MIN_CLOSED_NEIGHBOURS) & (shows(Evidence.INSIDERS).mean() > 0.5)
    is_doubtful = (is_shut | is_mostly_shut & pl.col("has_insiders")) & _has_no_crowd
    is_doubtful |= is_mixed & is_lone
    rows = rows.with_columns(count=count.over("area")).filter(is_doubtful.over("area"))
    return found(rows.sort("count"), Evidence.NEAR_CLOSED.of(pl.col("count")))


def _of_an_application(logged: Logged, served: pl.DataFrame) -> pl.DataFrame:
    """The pages that few strangers saw, on a site that is nearly all closed.

    A back office that is named as one shows nothing of the rest.
    """
    is_page = is_among(logged.pages["row"])
    closed = rows_where(served, is_page & shows(*FOR_INSIDERS))
    if len(closed) < MIN_PAGES_OF_AN_APPLICATION:
        return NOTHING_FOUND
    count = len(closed.filter(~url.str.contains(back_office(logged.server))))
    others = served.select((is_page & ~is_doubted).sum()).item()
    times = TIMES_IF_CRAWLED if is_open_to_crawlers(logged, served) else CLOSED_TO_AN_OPEN_PAGE
    if count < max(MIN_PAGES_OF_AN_APPLICATION, times * others):
        return NOTHING_FOUND
    is_thin = _is_weak | _has_no_crowd & pl.col("most_are_insiders")
    rows = rows_where(served, is_page & is_thin & (url != logged.home))
    return found(rows, Evidence.NEAR_CLOSED.of(count))


def _of_closed_items(served: pl.DataFrame, closed: pl.DataFrame) -> pl.DataFrame:
    """The second addresses of a closed item, as `?topic=33.msg7` and `/topic/33/page-2` are."""
    item = url.str.extract(_ITEM, 0).alias("item")
    items = closed.filter(~shows(Evidence.TOKEN), url.str.contains(f"{_ITEM}[^/]*/?$"))
    if items.is_empty():
        return NOTHING_FOUND
    kin = rows_where(
        served, url.str.contains_any(pl.lit(items.select(item.unique())["item"]).implode())
    )
    is_shut = (hits * is_among(items["row"])).max() > (hits * ~_is_closed).max()
    return found(kin.filter(_is_weak & is_shut.over(item)), Evidence.CLOSED_ITEM.of())


def _seen_by_members(logged: Logged, served: pl.DataFrame, members: pl.Series) -> pl.DataFrame:
    """The pages whose few visitors each saw several closed pages, or one and few crawled."""
    rows = rows_where(served, _is_weak & latest_visitor.is_in(members.implode()))
    rows = rows.filter(
        visitors_among(members) == visitor_count, ~pl.col("has_insiders"), logged.is_page
    )
    if rows.is_empty():
        return NOTHING_FOUND
    witnesses = visitors_of_rows(rows).unique()
    theirs = served[rows_where(logged.pages, visitors_among(witnesses) > 0)["row"]]
    visits = theirs.select(visitors, crawled=is_crawled, closed=shows(*FOR_INSIDERS))
    closed = pl.sum("closed")
    is_inside = (closed >= MIN_CLOSED_NEIGHBOURS) & (closed >= MIN_SHARE_OF_VISITS * pl.len())
    if computed(logged.pages, (is_crawled & is_read).sum()).item() >= MIN_CRAWLED:
        is_inside |= pl.len() > PAGES_TO_A_CRAWLED_ONE * pl.sum("crawled")
    judged = visits.explode("visitors").group_by("visitors").agg(is_inside=is_inside)
    rows = rows.filter(visitors_among(judged.filter("is_inside")["visitors"]) == visitor_count)
    return found(rows, Evidence.IN_COMPANY.of(visitor_count))


def _login_forms(
    logged: Logged, served: pl.DataFrame, writes: pl.DataFrame, members: pl.Series
) -> pl.DataFrame:
    """The pages whose own form many of the `members` sent, and few others, whatever their name."""
    senders = writes.filter("leads_on").select("visitor", url="path").unique()
    forms = senders.group_by(url).agg(
        pl.len(), admitted=pl.col("visitor").is_in(members.implode()).sum()
    )
    admitted = pl.col("admitted")
    forms = forms.filter(
        admitted >= max(MIN_LOGINS, MIN_SHARE_OF_MEMBERS * len(members)),
        admitted >= MIN_SHARE_ADMITTED * pl.col("len"),
        # Members send other forms too. Those come second to a form that is named as a login.
        admitted > TIMES_A_NAMED_LOGIN * (admitted * url.str.contains(LOGIN_FORM)).max(),
        url != logged.home,
    )
    if forms.is_empty():
        return NOTHING_FOUND
    # Such a script takes the forms of all its pages.
    scripts = logged.named("[?]")["url"].str.splitn("?", 2).struct[0]
    forms = forms.filter(~url.str.contains(_FRONT_PAGE), ~url.is_in(scripts.implode()))
    rows = served[logged.among(forms["url"])["row"]]
    return found(rows.filter(~_is_closed), Evidence.LOGIN_FORM.of())
