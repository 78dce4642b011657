"""Find URLs that a scanner guessed, and that the server answered anyway."""

import polars as pl

from logmap.evidence.coverage import A_CROWD, is_well_crawled
from logmap.evidence.endpoints import ADDRESSES_OF_A_PROGRAM
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    found,
    is_among,
    is_crawled,
    is_linked,
    is_near,
    is_probe,
    is_recorded,
    is_uncrawled,
    url,
    visitor_count,
    visitors_of_rows,
)
from logmap.evidence.page_table import Answer, answered
from logmap.evidence.sizes import BAND
from logmap.logs.scanner.adding import SAMPLE_SIZE
from logmap.pages.answers import DAY
from logmap.pages.evidence import Evidence, is_doubted
from logmap.pages.vocabulary import GUESSES, any_of
from logmap.series import computed, rows_where
from logmap.traffic.measures import latest_size, latest_visitor
from logmap.traffic.seen import Seen, has_seen

MIN_PROBES = 3
MIN_SHARE_READ = 0.5
MAX_SHARE_GUESSED = 0.1
"""An address that alone saw more of the site is a proxy's, or copies the site."""
TIME_TO_BE_FOUND = 3 * DAY
MIN_FOUND_BOTH_WAYS = 2
MAX_SHARE_MISSED = 1 / 3
MAX_SHARE_OF_REAL_STRAYS = 0.25
STRAYS_TO_A_CRAWLED_PAGE = 2

_SHORT_NAME = r"(?i)^[^?]*/[a-z]+[0-9]?([_-][a-z]+)?(/|\.[a-z]+)?$"
"""A word or two, which anyone may guess. A title or a number comes from a feed or a sitemap."""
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
    """The evidence against those of `rows`, which match GUESSED_FOLDER, that no crawler found.

    Few came and got the home page's size, or one typed them where crawlers find most pages.
    """
    if (rows := rows.filter(is_uncrawled, visitor_count < A_CROWD)).is_empty():
        return NOTHING_FOUND
    at_home = logged.among(pl.Series([logged.home])).select(latest_size.max()).item()
    is_guess = is_near(latest_size, pl.lit(at_home, pl.Int64), BAND) & logged.sizes_vary
    if is_well_crawled(logged.sample.filter(logged.is_page)):
        is_guess |= (visitor_count == 1) & ~is_linked
    return found(rows.filter(is_guess), Evidence.UNCONFIRMED.of())


def judge_programs(witnessed: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    """The evidence against the short names that only a program or two asked for.

    A program that follows no link was told where to go, or guessed, and may have a password. That
    tells only where people read most `pages`.
    """
    if not computed(pages, has_seen(Seen.PERSON).mean() > MIN_SHARE_READ).item():
        return NOTHING_FOUND
    rows = rows_where(witnessed, ~has_seen(~Seen(0)) & is_recorded & ~is_doubted)
    rows = rows.filter(visitor_count <= ADDRESSES_OF_A_PROGRAM, url.str.contains(_SHORT_NAME))
    return found(rows, Evidence.PROGRAM.of())


def judge_strays(witnessed: pl.DataFrame, no_pages: pl.Series) -> pl.DataFrame:
    """The evidence against the pages that no link and no crawler led to. `no_pages` are rows.

    Links and crawlers find pages independently. So the numbers that each of them missed tell how
    many real pages both have missed. Far more than that are guesses, typos and forms' scripts.
    """
    is_open = ~is_doubted & ~is_among(no_pages)
    both, only_linked, only_crawled, end = witnessed.select(
        both=(is_open & is_linked & is_crawled).sum(),
        only_linked=(is_open & is_linked & is_uncrawled).sum(),
        only_crawled=(is_open & ~is_linked & is_crawled).sum(),
        end=pl.max("last"),
    ).row(0)
    if both < MIN_FOUND_BOTH_WAYS or only_linked > MAX_SHARE_MISSED * both:
        return NOTHING_FOUND
    unfound = rows_where(witnessed, is_open & ~is_linked & is_uncrawled)
    real = (only_linked + 0.5) * (only_crawled + 0.5) / (both + 0.5)
    most = STRAYS_TO_A_CRAWLED_PAGE * (both + only_crawled)
    if not real / MAX_SHARE_OF_REAL_STRAYS <= len(unfound) <= most:
        return NOTHING_FOUND
    has_a_crowd = has_seen(Seen.PERSON) & (visitor_count == SAMPLE_SIZE)
    strays = unfound.filter(~has_a_crowd, pl.col("first") < end - TIME_TO_BE_FOUND)
    strays = strays.filter(url.str.contains(_SHORT_NAME))
    return found(strays, Evidence.STRAY.of())
