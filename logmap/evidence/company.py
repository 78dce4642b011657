"""Judge a page that few saw by its company: its folder, its number and its visitors' other pages.

A member at a new address passes for a stranger. So once the pages for insiders are known, a
sighting beside them is worth less than one elsewhere.
"""

import polars as pl

from logmap.evidence.areas import MAX_SHARE_CRAWLED, in_areas_of
from logmap.evidence.coverage import A_CROWD, MIN_CRAWLED, is_read
from logmap.evidence.doors import LOGIN_FORM
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    found,
    hits,
    is_among,
    is_crawled,
    is_page,
    url,
    visitor_count,
    visitors,
    visitors_among,
    visitors_of_rows,
    with_evidence,
)
from logmap.pages.evidence import FOR_INSIDERS, MANY_VISITORS, Evidence, has_fewer_strangers, shows
from logmap.series import computed, rows_where
from logmap.traffic.measures import latest_visitor

MIN_CLOSED_NEIGHBOURS = 4
MIN_SHARE_CLOSED = 0.8
MIN_SHARE_MIXED = 0.1
PAGES_TO_A_CRAWLED_ONE = 3
"""Strangers read what crawlers do. A visitor with more pages to each was shown other links."""
MIN_LOGINS = 3
TIMES_A_NAMED_LOGIN = 2
MIN_SHARE_ADMITTED = 0.5
MIN_SHARE_OF_MEMBERS = 1 / 3

_ITEM = "^[^0-9]*[/=][0-9]+"
_FRONT_PAGE = r"/(index|default)\.\w+$"
_is_closed = shows(*FOR_INSIDERS, Evidence.TOKEN) | shows(Evidence.TWIN) & pl.col("has_insiders")
_is_weak = has_fewer_strangers(MANY_VISITORS)


def with_company(logged: Logged, served: pl.DataFrame, writes: pl.DataFrame) -> pl.DataFrame:
    """Doubt the `served` URLs that keep company with those which are withheld for insiders."""
    closed = rows_where(served, _is_closed)
    if closed.is_empty():
        return served
    members = visitors_of_rows(closed.filter(shows(*FOR_INSIDERS), ~is_crawled, is_page)).unique()
    doubts = pl.concat(
        [
            _login_forms(logged, served, writes, members),
            _by_neighbours(logged, served, closed),
            _of_closed_items(served, closed),
            _seen_by_members(logged, served, members),
        ]
    )
    return with_evidence(served, doubts.unique("row", keep="first"))


def _by_neighbours(logged: Logged, served: pl.DataFrame, closed: pl.DataFrame) -> pl.DataFrame:
    """The pages that have too few strangers for a folder or a script with so many closed pages.

    Where nearly all are closed, that is less than a crowd. Where many are, it is one.
    """
    has_no_crowd = has_fewer_strangers(A_CROWD) | shows(Evidence.NO_LOGINS) & (
        visitor_count < A_CROWD
    )
    if not computed(served, has_no_crowd.any()).item():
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
    is_doubtful = is_shut & has_no_crowd | is_mixed & is_lone
    rows = rows.with_columns(count=count.over("area")).filter(is_doubtful.over("area"))
    return found(rows.sort("count"), Evidence.NEAR_CLOSED.of(pl.col("count")))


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
    """The pages whose few visitors all saw a closed page too, and little that crawlers know."""
    rows = rows_where(served, _is_weak & latest_visitor.is_in(members.implode()))
    rows = rows.filter(visitors_among(members) == visitor_count, ~pl.col("has_insiders"), is_page)
    if rows.is_empty() or computed(logged.pages, (is_crawled & is_read).sum()).item() < MIN_CRAWLED:
        return NOTHING_FOUND
    witnesses = visitors_of_rows(rows).unique()
    theirs = rows_where(logged.pages, visitors_among(witnesses) > 0)
    visits = theirs.select(visitors, crawled=is_crawled).explode("visitors")
    is_inside = pl.len() > PAGES_TO_A_CRAWLED_ONE * pl.sum("crawled")
    inside = visits.group_by("visitors").agg(is_inside=is_inside).filter("is_inside")["visitors"]
    rows = rows.filter(visitors_among(inside) == visitor_count)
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
