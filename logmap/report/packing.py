"""Compress as many rows of the page's tables as fit in a given size.

Tables are cut into pieces, which take turns, so that no table crowds out the others. The result is
raw deflate data in base 64. Each line of it is a JSON object with a piece's `table`, and a list for
each column under its number. In a column of text, null stands for the next of the piece's `texts`,
and a number repeats the text cell at that place, counting through all the pieces.
"""

import base64
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import polars as pl
from zlib_ng import zlib_ng

from logmap.report.panel import Panel, Unit
from logmap.threads import map_ahead

MAX_CELL = 8192
"""The most characters of a text. Apache and nginx accept no longer URL."""
MAX_UNPACKED = 40_000_000
"""In bytes. It bounds the time to make the page and to open it."""

_PIECE_BYTES = 64_000
_FIRST_PIECE_BYTES = 8_000
_NUMBER_BYTES = 5
_LAST_BLOCK = b"\x03\x00"
"""An empty block, which ends the data after any flush."""
_SITE_PAGES = ("pages", "never_crawled")
"""The tables that between them name each of a site's pages."""


class Packed(NamedTuple):
    data: str
    rows: dict[str, int]
    """How many of each table's first rows are in `data`."""


class _Piece(NamedTuple):
    turn: float
    table: str
    rows: pl.DataFrame
    size: int


def pack(panels: Sequence[Panel], room: int) -> Packed:
    """Return the panels' first rows, in no more than `room` characters."""
    pieces = sorted((piece for panel in panels for piece in _pieces(panel)), key=lambda p: p.turn)
    is_within = pl.Series([piece.size for piece in pieces], dtype=pl.Int64).cum_sum() < MAX_UNPACKED
    pieces = pieces[: int(is_within.sum())]

    compressor, data = zlib_ng.compressobj(wbits=-zlib_ng.MAX_WBITS), bytearray()
    rows = {panel.id: 0 for panel in panels}

    def compressed(line: bytes) -> bytes:
        return compressor.compress(line) + compressor.flush(zlib_ng.Z_SYNC_FLUSH)

    # One thread compresses, in order, while this one spells the next pieces.
    for piece, more in zip(pieces, map_ahead(compressed, _lines(pieces), 1, 4), strict=True):
        if len(data) + len(more) + len(_LAST_BLOCK) > room // 4 * 3:
            break
        data += more
        rows[piece.table] += len(piece.rows)
    return Packed(base64.b64encode(data + _LAST_BLOCK).decode(), rows)


def _pieces(panel: Panel) -> Iterator[_Piece]:
    """Cut a table into a small first piece, and others of about `_PIECE_BYTES`."""
    rows = panel.frame.select(
        _as_shown(pl.col(column.key), column.unit).alias(str(place))
        for place, column in enumerate(panel.columns)
    )
    size = pl.col("size")
    text_bytes = pl.col(pl.String).str.len_bytes().cast(pl.Int64)
    parts = (
        rows.with_columns(size=pl.sum_horizontal(text_bytes, _NUMBER_BYTES * rows.width))
        .with_row_index("start")
        .group_by(number=(size.cum_sum() - size - _FIRST_PIECE_BYTES) // _PIECE_BYTES + 1)
        .agg(pl.min("start"), pl.len(), size.sum())
    )
    for number, start, length, whole_size in parts.rows():
        yield _Piece(number * _wait(panel), panel.id, rows.slice(start, length), whole_size)


def _as_shown(values: pl.Expr, unit: Unit) -> pl.Expr:
    texts = values.cast(pl.String)
    if unit == Unit.TIME:
        return texts.str.head(len("2026-12-07T10:00")).str.replace("T", " ", literal=True)
    if unit == Unit.TEXT:
        clipped = texts.str.head(MAX_CELL) + "…"
        return pl.when(texts.str.len_chars() > MAX_CELL).then(clipped).otherwise(texts)
    return values


def _wait(panel: Panel) -> float:
    """Return the turns between a table's pieces: the site's pages first, then other URLs."""
    if panel.id in _SITE_PAGES:
        return 1 / 32
    return 1 if any(column.title == "URL" for column in panel.columns) else 4


def _text_columns(rows: pl.DataFrame) -> list[pl.Series]:
    return [column for column in rows.get_columns() if column.dtype == pl.String]


def _lines(pieces: Sequence[_Piece]) -> Iterator[bytes]:
    """Spell each piece as JSON. Several tables list the same URLs, which are stored once."""
    columns = (column for piece in pieces for column in _text_columns(piece.rows))
    place, first = pl.col("place"), pl.col("first")
    texts, repeats = (
        pl.concat([pl.Series("text", dtype=pl.String), *columns], rechunk=True)
        .to_frame()
        .with_row_index("place")
        .with_columns(first=place.first().over("text"))
        .select("text", pl.when(first < place).then(first))
    )
    is_new, end = repeats.is_null(), 0
    for piece in pieces:
        start, lists = end, {}
        for column in piece.rows.get_columns():
            if column.dtype == pl.String:
                lists[column.name] = repeats.slice(end, len(column)).to_list()
                end += len(column)
            else:
                lists[column.name] = column.to_list()
        lists["texts"] = (
            texts.slice(start, end - start).filter(is_new.slice(start, end - start)).to_list()
        )
        yield msgspec.json.encode({"table": piece.table, **lists}) + b"\n"
