"""What a table may add up for each row, and how two rows merge. Times are microseconds."""

from collections.abc import Iterable

import polars as pl

from logmap.logs.scanner.adding import (
    COARSE_TIME_BITS,
    COARSE_TIME_SHIFT,
    EMPTY,
    SAMPLE_SIZE,
    SAMPLE_TOP,
    SECONDS_SHIFT,
    SIZE_BITS,
)

SEEN = "seen"
EVIDENCE = "smallest", "largest", "latest_whole", "earliest_whole", "latest", SEEN
"""These come together, as in `scanner/adding.py`, and bring a sample of the row's visitors."""
SAMPLE_COLUMNS = tuple(f"visitor_{place}" for place in range(SAMPLE_SIZE))

SUMS, LEAST = ("requests", "bytes"), ("first", "smallest", "earliest_whole")
MEASURES = {
    **{name: pl.sum(name) for name in SUMS},
    **{name: pl.min(name) for name in LEAST},
    **{name: pl.max(name) for name in ("last", "rank", "largest", "latest_whole", "latest")},
    **{name: pl.max(name) for name in SAMPLE_COLUMNS},
    SEEN: pl.col(SEEN).bitwise_or(),
}
"""How each column merges. A table's other columns are its keys."""

_smallest = pl.col("smallest") // (1 << COARSE_TIME_BITS)
"""In rows from an older state it is 0 if any answer was empty."""
was_empty = (pl.col(SEEN) & EMPTY != 0) | (_smallest == 0)
"""Whether a 200 had no bytes, as is logged for a visitor who leaves early."""
smallest_size = pl.min_horizontal(pl.when(_smallest > 0).then(_smallest), "largest").alias(
    "smallest"
)
"""An empty answer is no size of the page, unless all were empty."""
TIME_STEP = 1 << COARSE_TIME_SHIFT
time_of_smallest = pl.col("smallest") % (1 << COARSE_TIME_BITS) * TIME_STEP
"""When a row first had its smallest size, rounded down by up to `TIME_STEP`."""
latest_size = (pl.col("latest_whole") % (1 << SIZE_BITS)).alias("latest_size")
earliest_size = (pl.col("earliest_whole") % (1 << SIZE_BITS)).alias("earliest_size")
time_of_earliest = pl.col("earliest_whole") // (1 << SIZE_BITS) * (1 << SECONDS_SHIFT)
latest_visitor = (pl.col("latest") % SAMPLE_TOP).cast(pl.Int32)

_READS = {
    "bytes": ("bytes",),
    "smallest": ("status", "bytes"),
    "latest": ("client",),
    SEEN: ("agent", "referrer", "query"),
}


def columns_read(measures: Iterable[str]) -> list[str]:
    """The request columns that these measures need, besides the time."""
    return [column for name in measures for column in _READS.get(name, ())]


def measure_types(measures: Iterable[str]) -> dict[str, pl.DataType]:
    """The columns that these measures give."""
    types: dict[str, pl.DataType] = dict.fromkeys(("requests", *measures), pl.Int64())
    if SEEN in types:
        types |= {SEEN: pl.UInt8(), **dict.fromkeys(SAMPLE_COLUMNS, pl.Int32())}
    return types
