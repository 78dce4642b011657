"""Find visitors who logged in though the logs hold no form of theirs.

Single sign-on and mailed links log in by a GET, and a remembered login is older than the logs.
"""

import polars as pl

from logmap.evidence.logged import (
    Logged,
    hits,
    is_crawled,
    is_linked,
    is_near,
    is_probe,
    largest,
    size,
    url,
    visitor_count,
    visitors_of_rows,
)
from logmap.evidence.page_table import TURNED_AWAY, Answer, answered
from logmap.evidence.sizes import BAND, WIDE_BAND
from logmap.logs.scanner.adding import SAMPLE_SIZE
from logmap.pages import vocabulary as words
from logmap.pages.answers import MIN_DENIALS, MIN_SHARE_DENIED
from logmap.pages.vocabulary import any_of
from logmap.traffic.seen import Seen, has_seen
from logmap.urls.secrets import carries_secret

MAX_SHARE_OF_PAGES_GUARDED = 0.5
MIN_PAGES_WITH_THE_FORM = 2
TIMES_AS_OFTEN = 3

LOGIN_FORM = rf"(?i)[/=]{any_of(words.LOGINS)}(\.\w+)?/?$"
OWN_PAGE = rf"(?i)^(/[^/?]*)?/{any_of(words.OWN_PAGES)}(\.\w+|/[^?]*)?$"

_by_people = has_seen(Seen.PERSON) & ~is_crawled


def passed_a_door(logged: Logged) -> pl.Series:
    """The visitors who clicked to log out, or came back from a provider of logins."""
    is_exit = url.str.contains(f"(?i)(^|[^a-z]){any_of(words.LOGOUTS)}") & is_linked
    is_entry = url.str.contains(f"(?i){any_of(words.CALLBACKS)}")
    rows = _redirects(logged), logged.others
    doors = (each.lazy().filter(_by_people, is_exit | is_entry).collect() for each in rows)
    return pl.concat(map(visitors_of_rows, doors))


def may_have_logged_in(logged: Logged, own_pages: pl.DataFrame) -> pl.Series:
    """The visitors whom a secret link sent on, or who were served one of these accounts' pages."""
    links = _redirects(logged).filter(_by_people)
    links = links.filter(carries_secret(links["url"]))
    return pl.concat(map(visitors_of_rows, (links, own_pages.filter(_by_people, logged.is_page))))


def _redirects(logged: Logged) -> pl.DataFrame:
    return logged.refusals.filter(answered(Answer.DIVERTED))


def let_through(logged: Logged) -> pl.Series:
    """The visitors who were served a page that often turns others away, where most pages don't."""
    denials = logged.refusals.filter(answered(*TURNED_AWAY))
    denials = denials.group_by(url).agg(pl.sum("requests"), denied=pl.min("first"))
    denials = denials.filter(pl.col("requests") >= MIN_DENIALS)
    pages = (
        logged.among(denials["url"])
        .join(denials, "url")
        .filter(
            ~is_crawled,
            logged.is_page,
            url != logged.home,
            pl.col("requests") >= MIN_SHARE_DENIED * hits,
            pl.col("denied") < pl.col("last"),
        )
    )
    if len(pages) and len(pages) > MAX_SHARE_OF_PAGES_GUARDED * len(logged.pages):
        pages = pages.clear()
    return visitors_of_rows(pages)


def seen_between_refusals(logged: Logged) -> pl.DataFrame:
    """The pages that few saw, and that were refused between two visits, where others seldom are.

    Much software answers 404 to hide that a page exists.
    """
    refusals = logged.refusals.filter(answered(Answer.MISSING, Answer.CHALLENGED, *TURNED_AWAY))
    refusals = refusals.group_by(url).agg(since=pl.min("first"), until=pl.max("last"))
    is_between = (pl.col("since") < pl.col("last")) & (pl.col("until") > pl.col("first"))
    pages = logged.among(refusals["url"]).join(refusals, "url")
    pages = pages.filter(is_between, logged.is_page, ~is_probe, "is_anonymous", url != logged.home)
    is_public = is_crawled | (visitor_count == SAMPLE_SIZE)
    strays, hidden = pages.filter(is_public), pages.filter(~is_public, has_seen(Seen.PERSON))
    if len(hidden) <= len(strays):
        return hidden.clear()
    # Where few pages are known to be public, few of those can have failed.
    odds = logged.sample.filter(hits > 1).select((~is_public).sum() / (is_public.sum() + 1)).item()
    return hidden if len(hidden) > TIMES_AS_OFTEN * odds * len(strays) else hidden.clear()


def shown_more_than_the_form(logged: Logged, forms: pl.DataFrame) -> pl.Series:
    """The visitors of pages that had the size of the login form for some, and more for others."""
    form = forms.filter(~is_probe, size.is_not_null()).sort(-hits, url).head(1)
    if form.is_empty():
        return visitors_of_rows(form)
    has_more = largest > size * (1 + WIDE_BAND)
    alike = logged.matching(is_near(size, pl.lit(form["size"].item()), BAND))
    alike = alike.filter(logged.is_page, ~url.str.contains(LOGIN_FORM))
    opened = alike.filter(has_more)
    usual = logged.sample.filter(hits > 1, logged.is_page).select(has_more.mean()).item() or 0
    enough = max(MIN_PAGES_WITH_THE_FORM, TIMES_AS_OFTEN * usual * len(alike), len(alike) / 2)
    return visitors_of_rows(opened.filter(~is_crawled, len(opened) >= enough))
