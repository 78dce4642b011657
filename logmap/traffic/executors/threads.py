"""Tally pieces on all of this machine's cores."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

import polars as pl

from logmap.config.settings import ReadSettings
from logmap.logs.pieces import Piece
from logmap.progress import Progress
from logmap.traffic.plan import Plan
from logmap.traffic.tally import Tallier, Tally

PREFETCHED_BYTES = 2 << 20
"""A local piece of this size comes from disk while the round before it is counted."""


def tally_on_threads(
    pieces: Sequence[Piece], plan: Plan, read: ReadSettings, progress: Progress
) -> Tally:
    # What can't be cut goes first, largest first, so that the threads end together. Small files
    # keep their order, since lines count faster in the order of their times.
    ordered = sorted(pieces, key=lambda piece: 0 if piece.stop else -(piece.size >> 20))
    cores = pl.thread_pool_size()
    in_full_rounds = len(pieces) - len(pieces) % cores
    ordered[in_full_rounds:] = (replace(it, has_spare_core=True) for it in ordered[in_full_rounds:])
    queue = deque(zip_longest(ordered, ordered[cores:]))
    stopping = threading.Event()

    def next_pieces() -> Iterator[Piece]:
        with suppress(IndexError):
            while True:
                piece, later = queue.popleft()
                if later and later.size >= PREFETCHED_BYTES and not later.source.is_remote:
                    disk.submit(later.source.prefetched, later.start, later.stop)
                yield piece

    def on_read(size: int) -> None:
        if stopping.is_set():
            raise CancelledError
        progress.advance(size)

    threads = max(1, min(cores, len(pieces)))
    pool, disk = ThreadPoolExecutor(threads), ThreadPoolExecutor(threads)
    try:
        futures = [
            pool.submit(Tallier(plan).read, next_pieces(), read, on_read) for _ in range(threads)
        ]
        running = set(futures)
        while running:
            # Once Polars is loaded, Ctrl-C doesn't end a wait that has no time limit.
            done, running = wait(running, timeout=0.1, return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
        talliers = [future.result() for future in futures]
        while (pairs := len(talliers) // 2) > 0:
            merged = pool.map(Tallier.absorb, talliers[:pairs], talliers[-pairs:])
            talliers = [*merged, *talliers[pairs:-pairs]]
        return talliers[0].finish()
    finally:
        stopping.set()
        pool.shutdown(wait=False)  # A thread may be waiting on a pipe.
        disk.shutdown(wait=False, cancel_futures=True)
