"""Find the sizes that more answers have than chance would give."""

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from logmap.logs.scanner.machine import Integers

MAX_PAGE_BYTES = 1 << 21
MAX_FOUND = 40
MAX_CHANCE = 1e-7
NEIGHBOURS = 32
"""Sizes on each side, whose counts show what chance gives."""

BAND = 0.01
"""Compression and an echoed URL make one page's size vary by about this share."""
WIDE_BAND = 0.06
"""Near-empty answers differ by this share, where their size is mostly a handshake."""
STEPS_IN_A_BAND = 3
NEIGHBOURING_STEPS = 16
TIMES_ITS_NEIGHBOURS = 5


def histogram(sizes: pl.Series) -> Integers:
    """How many have each size."""
    return np.bincount(sizes.to_numpy(), minlength=1)


def too_common(counts: Integers, at_least: int) -> list[int]:
    """The exact sizes that occur far more often than those around them, the commonest first."""
    found = np.flatnonzero(counts >= at_least)
    if not len(found):
        return []
    up_to = np.pad(counts, (NEIGHBOURS + 1, NEIGHBOURS)).cumsum()
    below = up_to[found + NEIGHBOURS] - up_to[found]
    above = up_to[found + 2 * NEIGHBOURS + 1] - up_to[found + NEIGHBOURS + 1]
    usual, seen = (np.maximum(below, above) + 1) / NEIGHBOURS, counts[found]
    log_chance = seen - usual - seen * np.log(seen / usual)  # Chernoff's bound on a Poisson count.
    found = found[(seen > usual) & (log_chance < np.log(MAX_CHANCE))]
    return list(map(int, _fullest_first(found, counts)[:MAX_FOUND]))


def crowded_bands(counts: Integers, at_least: int, width: float) -> list[tuple[int, int]]:
    """The narrow ranges of size that hold far more than those on either side, the fullest first."""
    present = np.flatnonzero(counts)
    present = present[present * width >= 2]  # Below that, a step is narrower than a byte.
    margin = NEIGHBOURING_STEPS + STEPS_IN_A_BAND
    steps = (np.log(present) / np.log1p(width / 2)).astype(int) + margin
    by_step = np.bincount(steps, counts[present], steps.max(initial=0) + 2 * margin)
    bands = sliding_window_view(by_step, STEPS_IN_A_BAND).sum(axis=1)
    in_order = np.sort(sliding_window_view(bands, NEIGHBOURING_STEPS))
    middle = NEIGHBOURING_STEPS // 2
    usual = in_order[:, middle - 1 : middle + 1].mean(axis=1)  # `np.median` has a slow import.
    found = np.flatnonzero(bands >= at_least)
    around = np.maximum(usual[found - NEIGHBOURING_STEPS], usual[found + STEPS_IN_A_BAND])

    chosen: list[int] = []
    for first in _fullest_first(found[bands[found] > TIMES_ITS_NEIGHBOURS * around], bands):
        if len(chosen) < MAX_FOUND and all(abs(first - each) >= STEPS_IN_A_BAND for each in chosen):
            chosen.append(first)
    members = (present[(steps >= first) & (steps < first + STEPS_IN_A_BAND)] for first in chosen)
    return [(int(each[0]), int(each[-1])) for each in members]


def uncrowded(counts: Integers, share: float, at_most: int) -> Integers:
    """The sizes that occur, and that so many at most are within this share of."""
    present, up_to = np.flatnonzero(counts), np.pad(counts, (1, 0)).cumsum()
    margin = (present * share).astype(int)
    alike = up_to[np.minimum(present + margin + 1, len(counts))] - up_to[present - margin]
    return np.extract(alike <= at_most, present)


def _fullest_first(places: Integers, counts: Integers) -> Integers:
    return places[np.argsort(-counts[places], kind="stable")]


def band_around(size: int) -> tuple[int, int]:
    return round(size * (1 - BAND / 2)), round(size * (1 + BAND / 2))


def count_near(sizes: pl.Series, one: pl.Expr, share: float) -> pl.Expr:
    """How many of the sizes differ from `one` by this share at most."""
    in_order = pl.lit(sizes.cast(pl.Float64).sort())
    up_to = in_order.search_sorted(one * (1 + share), "right")
    return up_to - in_order.search_sorted(one * (1 - share), "left")


def shared(columns: pl.DataFrame, at_least: float) -> list[int]:
    """The exact sizes that at least so many rows have, in any one of the columns."""
    counts = (column.drop_nulls().alias("size").value_counts() for column in columns)
    return pl.concat(counts).filter(pl.col("count") >= at_least)["size"].unique().to_list()
