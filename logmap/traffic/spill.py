"""Keep a large table on disk, cut by the hash of one key, and give it back a partition at a time.

Every row is kept. Pruning to the top rows would make the result depend on the order of the logs.
"""

import secrets
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from logmap.errors import output_errors
from logmap.threads import map_ahead

PARTITIONS = 64
MAX_ROWS_IN_MEMORY = 500_000
"""The most rows of one table that a thread holds while more are to come."""
MAX_ROWS_AT_LAST = 2_500_000
"""The most rows of a finished table that stay in memory. Ranking takes three times their size."""


class Spill(NamedTuple):
    """The files, by partition, of rows that were written at one time."""

    key: str
    files: dict[int, Path]


def spill(parts: Sequence[pl.DataFrame], key: str, folder: Path) -> Spill:
    """Write the rows to a file for each partition."""
    name, files = secrets.token_hex(8), {}
    with output_errors(folder):
        for number, rows in _cut(parts, key):
            files[number] = folder / f"{name}-{number}.arrows"
            rows.write_ipc_stream(files[number], compression="lz4")
    return Spill(key, files)


def is_too_large(parts: Sequence[pl.DataFrame]) -> bool:
    return sum(map(len, parts)) > MAX_ROWS_IN_MEMORY


def partitions(parts: Sequence[pl.DataFrame], spills: Sequence[Spill]) -> Iterator[pl.DataFrame]:
    """Yield all the rows, unmerged. Those with one value of the key come in one frame."""
    if not spills:
        yield from [pl.concat(parts)] if parts else []
        return
    held = dict(_cut(parts, spills[0].key)) if parts else {}

    def read(number: int) -> list[pl.DataFrame]:
        frames = [pl.read_ipc_stream(each.files[number]) for each in spills if number in each.files]
        frames += [held.pop(number)] if number in held else []
        return [pl.concat(frames, rechunk=True)] if frames else []

    yield from chain.from_iterable(map_ahead(read, range(PARTITIONS), threads=1))


def _cut(parts: Sequence[pl.DataFrame], key: str) -> Iterator[tuple[int, pl.DataFrame]]:
    rows = pl.concat(parts)
    numbers = (rows[key].hash() % PARTITIONS).cast(pl.UInt8).to_numpy()
    rows, start = rows[np.argsort(numbers, kind="stable")], 0
    for number, size in enumerate(np.bincount(numbers).tolist()):
        if size:
            yield number, rows.slice(start, size)
        start += size
