"""Find the visitors who log in, or who work in a private area."""

from typing import NamedTuple

import polars as pl

from logmap.evidence import doors
from logmap.evidence.doors import LOGIN_FORM, OWN_PAGE
from logmap.evidence.logged import (
    Logged,
    has_page_name,
    is_crawled,
    is_probe,
    url,
    visitor_count,
    visitors_among,
    visitors_of_rows,
)
from logmap.pages import vocabulary as words
from logmap.pages.server import Server
from logmap.pages.vocabulary import any_of
from logmap.series import computed, rows_where
from logmap.traffic.seen import Seen, has_seen

FEW_POSTERS = 10
"""A form that more visitors use, and many more than log in, is open to all."""
FORMS_OF_A_BACK_OFFICE = 5
MIN_PAGES_OF_A_PROXY = 3
MIN_ADDRESSES_OF_A_CDN = 3
MANY_ADDRESSES = 6
MIN_SHARE_SHARED = 0.25

_BACK_OFFICE = rf"^(/[^/?]*)?/{any_of(words.BACK_OFFICES)}/[^?]"
_OPEN_TO_ALL = rf"(?i)/({any_of(words.LOGINS)}|admin-(ajax|post)|index\.\w+$)"

path, visitor = pl.col("path"), pl.col("visitor")


class Insiders(NamedTuple):
    visitors: pl.Series
    suspects: pl.Series
    """Those, and the users of forms, links and account pages that may be open to all."""
    are_hidden: bool
    """Whether a proxy's addresses stand for everyone's, so that any visitor may be one."""


def find_insiders(logged: Logged, writes: pl.DataFrame, named: pl.DataFrame) -> Insiders:
    """`named` are the served URLs that match `telling_names`."""
    offices, forms, own_pages = (
        named.filter(url.str.contains(regex)) for regex in telling_names(logged.server)
    )
    writes = _without_public_forms(writes)
    logins = pl.concat([writes.filter("leads_on")["visitor"], doors.passed_a_door(logged)]).unique()
    # These signs are weaker: a scanner gets a 200 from a login form too.
    few = max(FEW_POSTERS, 2 * len(logins))
    posts = writes.filter(_names(words.LOGINS) | (visitor.n_unique().over(path) <= few))
    admitted = pl.concat(
        [
            _visitors_of_offices(offices),
            doors.let_through(logged),
            visitors_of_rows(doors.seen_between_refusals(logged)),
            doors.shown_more_than_the_form(logged, forms),
        ]
    )
    insiders = pl.concat([logins, posts["visitor"], admitted]).unique()
    are_all = len(insiders) and _is_everyone(insiders, logged)
    if are_all and logins.is_empty() and not _may_hide_logins(logged, posts, admitted):
        return Insiders(logins, logins, are_hidden=False)
    by_cdn = writes.filter("is_from_cdn")
    is_telling = by_cdn["leads_on"].any() or by_cdn["visitor"].n_unique() >= MIN_ADDRESSES_OF_A_CDN
    is_behind_cdn = is_telling and len(by_cdn) * 2 > len(writes)
    are_hidden = bool(are_all) or is_behind_cdn or _are_crawlers(insiders, logged)
    are_hidden |= len(insiders) > 0 and _share_addresses(insiders, logged)
    suspects = pl.concat([insiders, writes["visitor"], doors.may_have_logged_in(logged, own_pages)])
    return Insiders(insiders, suspects.unique(), are_hidden)


def _may_hide_logins(logged: Logged, posts: pl.DataFrame, admitted: pl.Series) -> bool:
    """Whether the weaker signs count in logs that show no stranger.

    One form may be anyone's. Without crawlers nothing could be listed, so it takes many.
    """
    forms = posts["path"].n_unique()
    has_signs = forms > 1 or len(admitted) > 0 or len(posts.filter(_names(words.LOGINS))) > 0
    has_crawlers = computed(logged.pages, is_crawled).sum() >= MIN_PAGES_OF_A_PROXY
    return forms >= FORMS_OF_A_BACK_OFFICE or (has_signs and has_crawlers)


def _names(names: tuple[str, ...]) -> pl.Expr:
    """Whether the path holds one of the names, at the start of a word."""
    return path.str.contains(f"(?i)(^|[^a-z]){any_of(names)}")


def _without_public_forms(writes: pl.DataFrame) -> pl.DataFrame:
    is_public = _names(words.PUBLIC_FORMS) & ~_names(words.LOGINS)
    is_in_office = path.str.contains(f"(?i){_BACK_OFFICE}") & ~path.str.contains(_OPEN_TO_ALL)
    paths = writes.select(path.unique()).filter(~is_public | is_in_office)
    return writes.join(paths, "path", "semi")


def back_office(server: Server) -> str:
    """A regex for the pages of a back office."""
    return "(?i)" + any_of((_BACK_OFFICE,), *(known.back_office for known in server.platforms))


def telling_names(server: Server) -> tuple[str, str, str]:
    """Regexes for a back office, a login form and an account's own pages."""
    return back_office(server), LOGIN_FORM, OWN_PAGE


def _visitors_of_offices(rows: pl.DataFrame) -> pl.Series:
    """The visitors who were served a back office's page, unless the server gives anyone those."""
    pages = rows.filter(has_page_name, ~url.str.contains(_OPEN_TO_ALL))
    pages = pages.filter(~is_crawled, pl.col("is_anonymous"), ~is_probe | url.str.contains("wp-"))
    return visitors_of_rows(pages)


def _is_everyone(insiders: pl.Series, logged: Logged) -> bool:
    """Whether the logs have no other visitor of any page."""
    has_no_other = visitors_among(insiders) == visitor_count
    return all(computed(rows, has_no_other).all() for rows in (logged.pages.head(), logged.pages))


def _are_crawlers(insiders: pl.Series, logged: Logged) -> bool:
    """Whether crawlers come from the insiders' addresses, as they do through a proxy."""
    if insiders.is_empty():
        return False
    pages = rows_where(logged.pages, is_crawled & ~has_seen(Seen.PERSON))
    shared = visitors_of_rows(pages).is_in(insiders.implode())
    return bool(len(pages) >= MIN_PAGES_OF_A_PROXY and shared.sum() * 2 > len(shared))


def _share_addresses(insiders: pl.Series, logged: Logged) -> bool:
    """Whether crawlers come from the same addresses as people, as through any CDN's many."""
    of_crawlers = logged.crawlers
    shared = of_crawlers.is_in(pl.concat([logged.people, insiders]).implode()).sum()
    # A few may be people who pose as crawlers now and then.
    enough = (
        MIN_ADDRESSES_OF_A_CDN if of_crawlers.is_in(insiders.implode()).any() else MANY_ADDRESSES
    )
    return bool(shared >= max(enough, MIN_SHARE_SHARED * len(of_crawlers)))
