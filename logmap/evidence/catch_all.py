"""Judge the pages of a server that answers 200 to anything, as a single-page app does."""

from collections.abc import Callable

import polars as pl

from logmap.evidence.coverage import is_well_crawled
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    found,
    has_page_name,
    hits,
    is_crawled,
    is_document,
    is_linked,
    is_probe,
    is_uncrawled,
    largest,
    shape,
    size,
    url,
)
from logmap.evidence.page_table import Answer, answered
from logmap.evidence.sizes import BAND, count_near
from logmap.pages.evidence import Evidence, is_doubted
from logmap.pages.spelling import page_keys
from logmap.pages.vocabulary import PROBES
from logmap.traffic.measures import latest_size

MIN_PRODUCTS = 3
MIN_SERIES = 5
HITS_OF_A_PART = 20
LIKE_A_PROBE = 0.1
MAX_SHARE_LIKE_HOME = 0.2


def like_probes(logged: Logged, probes: pl.DataFrame) -> pl.DataFrame:
    """The served URLs that were answered as `probes` were, if probes are usually served."""
    probes = probes.filter("is_anonymous")
    if len(probes) < MIN_PRODUCTS or (served := _products(probes)) < MIN_PRODUCTS:
        return probes.clear()
    if served <= _products(logged.refusals.filter(answered(Answer.MISSING), is_probe)):
        return probes.clear()
    if probes["size"].is_null().all():
        return logged.served
    return logged.matching(_has_a_size_of(probes, LIKE_A_PROBE) | size.is_null())


def _has_a_size_of(
    rows: pl.DataFrame, share: float, own: tuple[pl.Expr, ...] = (size, largest)
) -> pl.Expr:
    sizes = pl.concat(rows.select(size, largest)).drop_nulls().unique()
    return pl.any_horizontal(count_near(sizes, each, share) > 0 for each in own)


def judge_shells(
    logged: Logged, alike: pl.DataFrame, probes: pl.DataFrame, referrers: Callable[[], pl.Series]
) -> pl.DataFrame:
    """The evidence against the witnessed URLs that were answered as any URL is.

    An app's shell loads its scripts under a typo or a private route too, and so is a referrer.
    So is an error page, which unlike a shell differs from the home page.
    """
    rows = alike.filter(~is_doubted)
    if rows.is_empty():
        return NOTHING_FOUND
    is_error_page, is_the_answer = _differ_from_home(logged, probes), _has_a_size_of(probes, BAND)
    if is_error_page:
        rows = rows.filter(~is_crawled | is_the_answer | size.is_null())
    else:
        rows = rows.filter(~is_crawled | ~_is_in_a_series(logged, rows, probes))
    unknown = unreferred(rows, referrers, Evidence.CATCH_ALL.of())
    real = rows.filter(has_page_name).join(unknown, "row", "anti")
    if is_well_crawled(real):
        shells = real.filter(is_uncrawled)
    elif is_error_page and logged.has_crawlers:
        shells = real.filter(is_uncrawled, is_the_answer)
    else:
        shells = real.clear()
    return pl.concat([unknown, found(shells, Evidence.SHELL.of()), _parts(logged, referrers)])


def _parts(logged: Logged, referrers: Callable[[], pl.Series]) -> pl.DataFrame:
    """The evidence against what an app loads with each page: it is busier than `/`."""
    at_home = hits.filter(url == logged.home).max()
    busy = logged.pages.filter(hits > at_home, hits >= HITS_OF_A_PART, is_linked, ~is_document)
    return unreferred(busy, referrers, Evidence.PART.of())


def _is_in_a_series(logged: Logged, rows: pl.DataFrame, probes: pl.DataFrame) -> pl.Expr:
    """Whether a row's script looks its queries up, and has given this one a size of its own."""
    if not rows["url"].str.contains("?", literal=True).any():
        return pl.lit(False)
    unlike = logged.named("[?]").filter(~_has_a_size_of(probes, LIKE_A_PROBE))
    series = unlike.group_by(shape).agg(size.n_unique()).filter(size >= MIN_SERIES)
    return shape.is_in(series["shape"].implode()) & ~_has_a_size_of(probes, BAND, (size,))


def _differ_from_home(logged: Logged, probes: pl.DataFrame) -> bool:
    home = logged.among(pl.Series([logged.home])).select(size, largest=latest_size).drop_nulls()
    share_alike = probes.select(_has_a_size_of(home, LIKE_A_PROBE).mean()).item()
    return len(home) > 0 and share_alike is not None and share_alike < MAX_SHARE_LIKE_HOME


def unreferred(
    rows: pl.DataFrame, referrers: Callable[[], pl.Series], evidence: pl.Expr
) -> pl.DataFrame:
    """`evidence` against the rows that are no referrer.

    A real page loads its scripts or leads on to others, and so turns up as one.
    """
    if rows.is_empty():
        return NOTHING_FOUND
    keys, known = (page_keys(urls, ignore_case=False) for urls in (rows["url"], referrers()))
    return found(rows.filter(~keys.is_in(known.implode())), evidence)


def _products(probes: pl.DataFrame) -> int:
    urls = probes["url"]
    return sum(bool(urls.str.contains(f"(?i)^/+({probe})$").any()) for probe in PROBES)
