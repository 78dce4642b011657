"""Estimates that merge in any order: distinct counts, and percentiles of durations."""

import math

import numpy as np
import polars as pl

from logmap.logs.cells import numbers
from logmap.logs.fields import Field
from logmap.logs.reader import Block
from logmap.logs.scanner.clients import select_rarer_hashes
from logmap.logs.scanner.dictionary import fingerprints
from logmap.logs.scanner.machine import Integers
from logmap.traffic.plan import Bucket

_INDEX_BITS = 14
_REGISTERS = 1 << _INDEX_BITS
_MAX_SKETCHES = 256
"""Lines of yet other days, kinds or tenants are all counted."""
DISTINCT_ERROR = round(2 * 1.04 / math.sqrt(_REGISTERS), 3)
"""The relative error of `count_distinct`: two standard errors of HyperLogLog."""

_BINS_TO_DOUBLE = 8
DURATION_ERROR = math.ceil(1000 * (2 ** (0.5 / _BINS_TO_DOUBLE) - 1)) / 1000
"""The largest relative error of `percentiles`: from the middle of a bin to its edge."""


def registers(values: pl.Series) -> list[pl.Series]:
    """Return each value's HyperLogLog `register`, and the `rank` that it raises that to."""
    hashes = pl.Series(fingerprints(values))
    rank = (hashes // _REGISTERS).bitwise_leading_zeros() - (_INDEX_BITS - 1)
    register = (hashes % _REGISTERS).cast(pl.Int16)
    return [register.alias("register"), rank.cast(pl.Int64).alias("rank")]


class RarerClients:
    """A `Sift` that leaves out most of the lines whose client can't raise its register."""

    def __init__(self) -> None:
        self._bounds = np.zeros((_MAX_SKETCHES, _REGISTERS), np.uint16)  # No memory until written.
        self._sketch_of = np.zeros(0, np.int64)
        self._classified = 0

    def __call__(self, block: Block, contexts: Integers, earliest_alike: Integers) -> Integers:
        if self._classified < len(earliest_alike) or len(self._sketch_of) <= contexts.max():
            self._classified = len(earliest_alike)
            sketches = np.unique(earliest_alike, return_inverse=True)[1]
            self._sketch_of = np.full(2 * (int(contexts.max()) + len(sketches)) + 1, -1, np.int64)
            self._sketch_of[: len(sketches)] = np.where(sketches < _MAX_SKETCHES, sketches, -1)
        clients, lines = block.cells[Field.CLIENT, : block.size], np.empty_like(contexts)
        held = contexts, self._sketch_of, self._bounds
        return lines[: select_rarer_hashes(block.data, clients, held, lines)]


def count_distinct(rows: pl.DataFrame) -> int:
    """Estimate how many distinct values the rows of `register` and `rank` were made from.

    This is Ertl's estimator, which needs no correction for small counts.
    """
    ranks = rows.group_by("register").agg(pl.max("rank"))["rank"].to_numpy()
    if not len(ranks):
        return 0
    empty = 1 - len(ranks) / _REGISTERS
    sigma = empty + sum(empty ** (2**k) * 2 ** (k - 1) for k in range(1, 32))
    total = _REGISTERS * sigma + math.fsum(0.5**ranks)
    return round(_REGISTERS**2 / (2 * math.log(2) * total))


def _bins(block: Block) -> Integers:
    microseconds = numbers(block, Field.DURATION)
    bins = (np.log2(np.maximum(microseconds, 1)) * _BINS_TO_DOUBLE).astype(np.int64)
    return np.where(microseconds > 0, bins + 1, 0)


DURATION_BIN = Bucket("bin", _bins)
"""A line's bin in the histogram of durations. Bin 0 holds the requests that took no time."""


def percentiles(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Return `requests`, and `p50`, `p95` and `p99` in seconds, for each histogram by `keys`."""
    bin, requests = pl.col("bin"), pl.col("requests")
    seconds = pl.when(bin > 0).then(2 ** ((bin - 0.5) / _BINS_TO_DOUBLE) / 1e6).otherwise(0)
    so_far, whole = requests.cum_sum().over(keys), requests.sum().over(keys)
    reached = {f"p{n}": pl.when(100 * so_far >= n * whole).then(seconds) for n in (50, 95, 99)}
    return (
        rows.lazy()
        .sort("bin")
        .with_columns(**reached)
        .group_by(keys)
        .agg(requests.sum(), pl.col(*reached).min().round_sig_figs(4))
        .collect()
    )
