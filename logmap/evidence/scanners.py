"""Find URLs that a scanner guessed, and that the server answered anyway."""

import polars as pl

from logmap.evidence.coverage import is_well_crawled
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    found,
    is_linked,
    is_page,
    is_probe,
    is_uncrawled,
    visitor_count,
    visitors_of_rows,
)
from logmap.evidence.page_table import Answer, answered
from logmap.pages.evidence import Evidence
from logmap.pages.vocabulary import GUESSES, any_of
from logmap.traffic.measures import latest_visitor

MIN_PROBES = 3
MAX_SHARE_GUESSED = 0.1
"""An address that alone saw more of the site is a proxy's, or copies the site."""

GUESSED_FOLDER = f"(?i)^(/[a-z]{{2}})?/{any_of(GUESSES)}/?$"


def judge_guesses(logged: Logged) -> pl.DataFrame:
    """The evidence against URLs that only a scanner asked for, and that nothing links to."""
    probes = logged.refusals.lazy().filter(answered(Answer.MISSING), is_probe).collect()
    askers = visitors_of_rows(probes).value_counts()
    scanners = askers.filter(pl.col("count") >= MIN_PROBES)["visitors"]
    if scanners.is_empty() or not logged.has_links:
        return NOTHING_FOUND
    lone = logged.matching(latest_visitor.is_in(scanners.implode())).filter(visitor_count == 1)
    is_few = pl.len().over(latest_visitor) <= MAX_SHARE_GUESSED * len(logged.served)
    return found(lone.filter(is_few, ~is_linked, is_uncrawled), Evidence.UNCONFIRMED.of())


def judge_guessed_folders(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """The evidence against those of `rows`, which match GUESSED_FOLDER, that one visitor typed.

    Where crawlers find most pages, they would have found such a section.
    """
    lone = rows.filter(visitor_count == 1, ~is_linked, is_uncrawled)
    if lone.is_empty() or not is_well_crawled(logged.sample.filter(is_page)):
        return NOTHING_FOUND
    return found(lone, Evidence.UNCONFIRMED.of())
