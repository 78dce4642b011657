"""Find the unlinked URLs that are asked for far less often than the site's pages.

A typo that a crawler remembers, a form's script or a leftover of an older site can have any name
and any size. But where every page has had dozens of hits, it has had one or two.
"""

import polars as pl

from logmap.evidence.logged import (
    NOTHING_FOUND,
    first,
    found,
    hits,
    is_among,
    is_linked,
    is_recorded,
    last,
    visitor_count,
)
from logmap.pages.evidence import Evidence, is_doubted
from logmap.series import collected

TIMES_AS_BUSY = 15
FEW_VISITORS = 4


def judge_rarities(witnessed: pl.DataFrame, no_pages: pl.Series) -> pl.DataFrame:
    """The evidence against those that nothing else has put in doubt. `no_pages` are rows."""
    is_open = ~is_doubted & is_recorded & ~is_among(no_pages)
    pages = witnessed.lazy().filter(is_open)
    usual = pages.select(is_linked.any(), hits.median(), first.min(), last.max())
    has_links, usual_hits, start, end = collected(usual, len(witnessed)).row(0)
    if not has_links or usual_hits < TIMES_AS_BUSY:
        return NOTHING_FOUND
    # A new page has had less time to be visited.
    expected = usual_hits * ((end - first) / max(end - start, 1))
    is_rare = (hits.clip(1) * TIMES_AS_BUSY <= expected) & (visitor_count <= FEW_VISITORS)
    return found(collected(pages.filter(is_rare, ~is_linked), len(witnessed)), Evidence.RARE.of())
