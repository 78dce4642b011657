"""Read one of Plesk's Apache logs without its lines for the files that nginx then sent.

Apache answers nginx's request for a static file with only a header, X-Accel-Redirect, and logs
that *handover*. nginx sends the file and logs the request too, with its true status and size.
Requests that Apache answers in full are in its log alone.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
import polars as pl

from logmap.errors import DamagedInputError
from logmap.files.source import Source
from logmap.files.streams import OnRead
from logmap.logs.account import Account
from logmap.logs.cells import numbers
from logmap.logs.fields import Field, fields_of
from logmap.logs.format import Extent
from logmap.logs.formats.text import TextFormat
from logmap.logs.frames import Coder
from logmap.logs.reader import Block, EndlessInputError, Reader
from logmap.logs.scanner.machine import Integers

PROXIED = "HTTP/1.0"
"""What nginx speaks to Apache, whatever the visitor does."""
MAX_HANDOVER_BYTES = 1 << 13
"""Apache's size counts the headers, and any TLS handshake with nginx."""
SECOND = 1_000_000
MAX_SKEW, LONGEST_DOWNLOAD = 2 * SECOND, 600 * SECOND
"""Apache logs the time when a request starts, and nginx when it ends."""
OUT_OF_ORDER = 60 * SECOND
FILE_STATUSES = (200, 206, 304, 412, 416, 499)
"""What nginx may log for a file. With 499 the visitor left."""

BLOCK_BYTES = 1 << 20

_BEYOND_ALL = np.iinfo(np.int64).max
"""Ends the keys, so that a search never runs past them."""
_REQUEST, _ANSWER = ("client", "method", "path"), ("protocol", "status")


@dataclass(frozen=True)
class BehindNginx(TextFormat):
    _: KW_ONLY
    log: Source
    front: Source | None
    """nginx's log, or None if its lines have been appended to this one."""

    @cached_property
    def _handover_keys(self) -> Integers:
        return _handovers(self)

    def blocks(
        self,
        extent: Extent,
        reader: Reader,
        fields: tuple[Field, ...],
        account: Account,
        on_read: OnRead | None,
    ) -> Iterator[Block]:
        handovers = self._handover_keys
        fields = tuple(sorted({*fields, Field.TIME, Field.BYTES}))
        for block in super().blocks(extent, reader, fields, account, on_read):
            keys = _keys(numbers(block, Field.TIME), numbers(block, Field.BYTES))
            rows = np.flatnonzero(handovers[np.searchsorted(handovers, keys)] != keys)
            account.requests -= block.size - len(rows)
            if len(rows):
                yield block.keep(rows, fields)


def seems_proxied(lines: Sequence[bytes]) -> bool:
    """Whether most of some lines are in the protocol that nginx speaks to Apache."""
    return 2 * sum(f' {PROXIED}"'.encode() in line for line in lines) > len(lines)


def _keys(times: Integers, sizes: Integers) -> Integers:
    """A number for each line's second and size, which is all that is needed to find it again."""
    return times // SECOND * 2 * MAX_HANDOVER_BYTES + np.clip(sizes, 0, MAX_HANDOVER_BYTES)


def _handovers(format: BehindNginx) -> Integers:
    """The sorted keys of Apache's small answers that nginx logged too, for the same client."""
    time, size, is_proxied = pl.col("time"), pl.col("bytes"), pl.col("is_proxied")
    coder = Coder(_REQUEST, format.dialect)
    lines = _requests(format, format.log, coder).with_row_index()
    if format.front:
        apaches, nginxs = lines, _requests(format, format.front, coder)
    else:
        # A day's lines of nginx follow Apache's, so the clock jumps back.
        is_nginxs = ~is_proxied | (time.cum_max() - time > OUT_OF_ORDER)
        apaches, nginxs = lines.filter(~is_nginxs), lines.filter(is_nginxs)
    small = apaches.filter(is_proxied, size.is_between(1, MAX_HANDOVER_BYTES - 1), status=200)
    sent = nginxs.filter(pl.col("status").is_in(FILE_STATUSES))
    pairs = small.sort(time).join_asof(
        sent.select("request", time + MAX_SKEW, is_sent=True).sort(time),
        on="time",
        by="request",
        strategy="forward",
        tolerance=MAX_SKEW + LONGEST_DOWNLOAD,
        check_sortedness=False,
    )
    found = pairs.filter("is_sent")["index"].to_numpy()
    keys = _keys(lines["time"].to_numpy(), lines["bytes"].to_numpy())
    # A handover stays if another line has its key, so that no request is ever lost.
    handovers, others = pl.Series(keys[found]), pl.Series(np.delete(keys, found))
    alone = handovers.filter(~handovers.is_in(others.implode())).sort().to_numpy()
    return np.append(alone, _BEYOND_ALL)


def _requests(format: BehindNginx, source: Source, coder: Coder) -> pl.DataFrame:
    """Each line's `time`, `bytes`, `status` and `is_proxied`, and the code of its `request`."""
    answers, parts = Coder(_ANSWER, format.dialect), [np.zeros((4, 0), np.int64)]
    fields = fields_of([*_REQUEST, *_ANSWER, "time", "bytes"])
    whole, reader = Extent(source, 0, None), Reader(BLOCK_BYTES)
    with suppress(DamagedInputError, EndlessInputError):  # Reading the log will report it.
        for block in TextFormat.blocks(format, whole, reader, fields, Account(), None):
            times, sizes = numbers(block, Field.TIME), numbers(block, Field.BYTES)
            parts.append(np.stack([times, sizes, coder.codes(block), answers.codes(block)]))
    times, sizes, requests, codes = np.concatenate(parts, axis=1)
    protocols, statuses = answers.values()
    is_proxied = protocols.eq_missing(PROXIED).gather(codes)
    rows = pl.DataFrame({"time": times, "bytes": sizes, "request": requests})
    return rows.with_columns(status=statuses.gather(codes), is_proxied=is_proxied)
