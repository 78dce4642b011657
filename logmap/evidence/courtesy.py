"""Vouch for the pages that a site has for strangers: its terms, its imprint, who it is.

Few read them, so on a young site they look like pages for members.
"""

import polars as pl

from logmap.evidence.logged import Logged, found, is_among, is_crawled
from logmap.pages import vocabulary as words
from logmap.pages.evidence import Evidence, is_doubted, shows
from logmap.pages.vocabulary import any_of
from logmap.series import computed

MIN_CRAWLED = 3
"""With fewer public pages, the whole site may be for members."""

COURTESY_PAGE = (
    rf"(?i)^(/[a-z]{{2}}([_-][a-z]{{2}})?)?(/pages?)?/{any_of(words.COURTESY_PAGES)}"
    r"(/|\.html?|\.php|\.aspx?)?$"
)


def courtesy_pages(logged: Logged, witnessed: pl.DataFrame) -> pl.DataFrame:
    """The `witnessed` rows that have such a name, if the site is open to crawlers."""
    rows = witnessed[logged.named(COURTESY_PAGE)["row"]]
    return rows if len(rows) and is_open_to_crawlers(logged, witnessed) else rows.clear()


def is_open_to_crawlers(logged: Logged, witnessed: pl.DataFrame) -> bool:
    """Whether crawlers have found several pages that nothing puts in doubt."""
    is_public = computed(witnessed, is_crawled & ~is_doubted).gather(logged.pages["row"])
    return is_public.sum() >= MIN_CRAWLED


def vouch_for(courtesies: pl.DataFrame) -> pl.DataFrame:
    """The evidence for those that had a stranger, but too few."""
    is_short = shows(Evidence.FEW_STRANGERS, Evidence.UNCRAWLED, Evidence.SHARED_ADDRESS)
    return found(courtesies.filter(is_short), Evidence.MEANT_FOR_ALL.of())


def is_excused(courtesies: pl.DataFrame) -> pl.Expr:
    """Whether a doubt takes such a page's small answer for a refusal. It was only being written."""
    return is_among(courtesies["row"]) & shows(Evidence.BLANK, Evidence.BARE)
