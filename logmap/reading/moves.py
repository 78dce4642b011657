"""Tell from the logs' last lines whether a site has moved to https, or to or from `www.`."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import cast

import polars as pl

from logmap.errors import InputError
from logmap.files.streams import read_up_to
from logmap.logs.account import Account
from logmap.logs.fields import Field, fields_of
from logmap.logs.formats.text import TextFormat
from logmap.logs.frames import to_frames
from logmap.logs.pieces import text_bytes
from logmap.logs.reader import Block, Reader
from logmap.logs.survey import Log
from logmap.reading.guess import SiteGuess
from logmap.reading.samples import BY_FAR, is_served
from logmap.urls.site import Site, bare_host

END_BYTES = 256 << 10
GLANCED_BYTES, LOGS_GLANCED_AT = 16 << 10, 4
"""Of a long list of rotations, the newest is near one end."""
MAX_UNPACKED_BYTES = 64 << 20
"""Of a compressed log with more text, the start stands in for the end."""
FEWEST_REQUESTS, AFTER_A_FRESH_MOVE, MOST_REQUESTS = 10, 100, 500
"""How many of the latest requests decide."""
NEARLY_ALL, FEWEST_CLIENTS = 0.95, 5
"""Many sites serve both names, or both schemes, and one visitor makes many requests."""

_COLUMNS = ("time", "client", "host", "scheme", "status", "referrer")


class End:
    """The last lines of a log and its rotations, which are read when first asked for."""

    def __init__(self, logs: Sequence[Log]) -> None:
        self._logs = [it for it in logs if it.first_lines and it.source.can_reread]

    def may_rename(self, site: Site) -> bool:
        """Whether a glance at the plain logs' ends shows the site mostly under its other name."""
        plain = [log for log in self._logs if log.source.can_split and not log.source.is_remote]
        for log in plain[:LOGS_GLANCED_AT] + plain[LOGS_GLANCED_AT:][-LOGS_GLANCED_AT:]:
            text, name = _end_of(log, GLANCED_BYTES), site.bare_host.encode()
            both, with_www = text.count(name), text.count(b"www." + name)
            if 2 * (both - with_www if site.host == site.bare_host else with_www) < both:
                return True
        return False

    @cached_property
    def requests(self) -> list[pl.DataFrame]:
        return list(to_frames(self._last_blocks(), _COLUMNS, first_rows=END_BYTES))

    def _last_blocks(self) -> Iterator[Block]:
        reader, size = Reader(END_BYTES), 0

        def blocks(log: Log, text: bytes, fields: tuple[Field, ...]) -> Iterator[Block]:
            format, stream = cast("TextFormat", log.format), io.BytesIO(text)
            return reader.blocks(stream, format.lines, fields, Account(), False, format.envelopes)

        def start(log: Log) -> int:
            found = blocks(log, b"".join(log.first_lines), (Field.TIME,))
            return next((int(block.cells[Field.TIME, 0]) for block in found), 0)

        for log in sorted(self._logs, key=start, reverse=True):
            size += len(text := _end_of(log, END_BYTES))
            yield from blocks(log, text, fields_of(_COLUMNS))
            if size >= END_BYTES // 4:  # Else it has only just been rotated.
                return


def _end_of(log: Log, size: int) -> bytes:
    """The whole lines in the last `size` bytes of a log."""
    source, text = log.source, b""
    skipped = max(source.size - size, 0) if source.can_split else 0
    with suppress(InputError), source.peek(skipped) as stream:  # Reading the log will report it.
        text = read_up_to(stream, size)
        while text_bytes(log) <= MAX_UNPACKED_BYTES and (more := read_up_to(stream, size)):
            text, skipped = text[len(more) :] + more, skipped + len(more)
    return text[text.find(b"\n") + 1 if skipped else 0 : text.rfind(b"\n") + 1]


def after_any_move(guess: SiteGuess, ends: Sequence[End]) -> SiteGuess:
    """The guess, or the site's new address if its latest requests plainly show another."""
    site = guess.site
    if site.port or not (site.scheme == "http" or any(end.may_rename(site) for end in ends)):
        return guess
    if not (latest := [rows for end in ends for rows in end.requests]):
        return guess
    rows = _addresses(site, pl.concat(latest))
    if len(rows) < FEWEST_REQUESTS:
        return guess
    rows = rows.tail(min(max(len(rows) // 2, FEWEST_REQUESTS), MOST_REQUESTS))
    moved, newest = _as_shown(site, rows), rows.tail(AFTER_A_FRESH_MOVE)
    if moved == site and _has_several_clients(newest):
        moved = _as_shown(site, newest)
    if moved == site:
        return guess
    return guess._replace(candidates=[moved], why=f"{guess.why}; at first it was {site}")


def _as_shown(site: Site, rows: pl.DataFrame) -> Site:
    """The site, with any other scheme or name that some requests have by far."""
    moved, secure = site, int(rows["is_https"].sum())
    if site.scheme == "http" and secure >= BY_FAR * (len(rows) - secure):
        moved, rows = replace(site, scheme="https"), rows.filter("is_https")
    is_renamed = rows["name"] != site.host
    if is_renamed.sum() >= NEARLY_ALL * len(rows) and (moved != site or _has_several_clients(rows)):
        return replace(moved, host=rows["name"].filter(is_renamed)[0])
    return moved


def _has_several_clients(rows: pl.DataFrame) -> bool:
    return rows["client"].n_unique() >= FEWEST_CLIENTS


def _addresses(site: Site, requests: pl.DataFrame) -> pl.DataFrame:
    """The `name` and `is_https` of the site's served requests that show them, in order of time."""
    host, is_https = pl.col("host"), pl.col("scheme").eq_missing("https")
    is_own = bare_host(host) == site.bare_host
    origin = pl.col("referrer").str.split_exact("/", 2).struct
    rows = (
        requests.lazy()
        .filter(is_served, is_own.fill_null(True))
        .sort("time", maintain_order=True)
        .select(
            "client",
            name=pl.coalesce(host, origin[2]),
            is_https=is_https | origin[0].eq_missing("https:"),
            is_referred=bare_host(origin[2]).eq_missing(site.bare_host),
            is_logged=is_own & pl.col("scheme").is_not_null(),
        )
        .collect()
    )
    # Behind a proxy that ends TLS the server sees only http, but the referrers don't.
    referred = rows.filter("is_referred")
    return referred if len(referred) >= FEWEST_REQUESTS else rows.filter("is_logged")
