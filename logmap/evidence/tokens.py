"""Find secret links by their family: siblings of one length that look random, and that few see."""

import polars as pl

from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    found,
    is_crawled,
    is_linked,
    is_recorded,
    url,
    visitor_count,
)
from logmap.logs.scanner.adding import SAMPLE_SIZE
from logmap.pages.evidence import Evidence
from logmap.series import computed, mask_of, matching, may_repeat, rows_where
from logmap.traffic.seen import Seen, has_seen

MIN_FAMILY = 5
LONG_TOKEN = 8
MIN_FAMILY_OF_SHORT = 10
"""Products have short codes too, so those need a larger family, of which crawlers know none."""
MIN_SHARE_OF_ONE_LENGTH = 0.8
FEW_VISITORS = 2
MIN_CHANGES = 2

_TOKEN = "[A-Za-z0-9]{5,}|[A-Za-z0-9_-]{16,}"
MAY_HOLD_TOKEN = "[/=?][0-9]*[A-Za-z]+[0-9][A-Za-z0-9]*|[A-Za-z0-9]{12}|[a-z][A-Z]"
_PARTS = rf"^(?<before>.*[/=?])(?<token>{_TOKEN})(?<after>/?|\.[a-z]+|/[^/]{{1,12}}/?)$"
_LAST_TWO_SEGMENTS = "/[^/]*/[^/]*/?$"
_CHANGE = "[0-9][A-Za-z]|[a-z][A-Z]{2}|[a-z][A-Z][0-9]|[A-Z][a-z][A-Z]"
"""A turn that names such as `Report2024Final` have once at most."""
_is_public = has_seen(Seen.SEARCH_CRAWLER).fill_null(False)
token = pl.col("token")
_is_long = pl.col("length") >= LONG_TOKEN


def judge_tokens(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """The evidence against those of `rows`, which match MAY_HOLD_TOKEN, that are secret links."""
    rows = _with_parts(rows)
    length = token.str.len_bytes()
    is_short = length < LONG_TOKEN
    rows = rows.filter(
        token.str.count_matches("[_-]") * 8 <= length,
        (length >= 12) | token.str.contains("[0-9]") & token.str.contains("[A-Za-z]") | is_short,
        ~is_short | token.str.contains(_CHANGE),
    )
    rows = rows.with_columns(length=length, siblings=pl.len().over("before", "after"))
    rows = rows.with_columns(alike=pl.len().over("before", "after", "length"))
    return pl.concat([_in_families(logged, rows), _on_their_own(logged, rows)])


def _with_parts(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with a `token`. Cutting is slow, so it spares those that neither test could find."""
    folders = computed(rows, url.str.head(url.str.find(_LAST_TWO_SEGMENTS)))
    unfound = (
        rows.lazy().with_row_index().filter(~is_crawled & ~is_linked).select("index", url).collect()
    )
    may_be_random = unfound["index"].filter(matching(unfound["url"], _CHANGE))
    rows = rows_where(rows, may_repeat(folders) | mask_of(may_be_random, len(rows)))
    parts = url.str.extract_groups(_PARTS).struct.unnest()
    return rows.lazy().with_columns(parts).drop_nulls("token").collect()


def _on_their_own(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """Plainly random links that were passed on: no link or crawler led to them or to a sibling."""
    is_random = (token.str.count_matches(_CHANGE) >= MIN_CHANGES) & ~token.str.contains("[_-]")
    is_found = (is_crawled | is_linked).any().over("before", "after")
    is_unknown = is_recorded & (visitor_count < SAMPLE_SIZE) & logged.has_links
    return found(
        rows.filter(is_random, ~is_found, is_unknown, _is_long), Evidence.TOKEN.of(pl.col("alike"))
    )


def _in_families(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    alike = pl.col("alike")
    rows = rows.filter(alike >= MIN_FAMILY, alike >= MIN_SHARE_OF_ONE_LENGTH * pl.col("siblings"))
    if rows.is_empty():
        return NOTHING_FOUND
    # Links get passed on, so a few more may see them. Crawlers still don't.
    is_hidden = ~is_crawled.any() & logged.has_crawlers & (visitor_count < SAMPLE_SIZE)
    is_hidden &= _is_long | (alike >= MIN_FAMILY_OF_SHORT)
    is_unknown = _is_long & ~_is_public & (visitor_count <= FEW_VISITORS) | is_hidden
    # Numbers in a series, such as dates and ISBNs, start alike.
    starts = token.str.head(3).n_unique()
    is_secret = (starts >= pl.min_horizontal(0.8 * pl.len(), 100)) & (is_unknown.mean() > 0.5)
    secrets = rows.filter(is_secret.over("before", "after", "length"), ~_is_public)
    return found(secrets, Evidence.TOKEN.of(alike))
