"""Stand for a visitor by a short hash of the address, so that a tally holds no address.

Each hash is shared by 256 IPv4 addresses. An IPv6 visitor is a /64, since the rest changes daily.
"""

import numpy as np
import polars as pl

from logmap.logs.scanner.adding import SAMPLE_TOP
from logmap.logs.scanner.dictionary import as_text_cells
from logmap.logs.scanner.traits import hash_addresses


def visitors_of(clients: pl.Series) -> pl.Series:
    data, cells = as_text_cells(clients)
    hash_addresses(data, cells, hashes := np.empty_like(cells))
    return pl.Series("visitor", hashes, pl.Int32)


def sampled(columns: tuple[str, ...]) -> list[tuple[pl.Expr, pl.Expr]]:
    """For each place in a row's sample: its visitor, and whether it has one that no other has.

    The sample holds the lowest and highest hash in each of four classes, so it merges in any order.
    Two visitors are always both in it.
    """
    places = []
    for highest, lowest in zip(columns[::2], columns[1::2], strict=True):
        high, low = pl.col(highest), (SAMPLE_TOP - pl.col(lowest)).alias(lowest)
        places += [(high, high > 0), (low, (pl.col(lowest) > 0) & ((low != high) | (high == 0)))]
    return places
