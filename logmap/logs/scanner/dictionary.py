"""Give each distinct value, or combination of values, a small number."""

import mmap
import secrets
import sys
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from logmap.logs.scanner import hash_table, intern, ordering
from logmap.logs.scanner.digests import FINGERPRINT_SEEDS, fingerprint
from logmap.logs.scanner.endings import WHOLE
from logmap.logs.scanner.hash_table import CACHE_LINE, IDENTITY_WORDS, LENGTH_BITS
from logmap.logs.scanner.machine import PADDING, Bytes, Integers
from logmap.series import from_arrow

_NUMBER_TAG = 128
"""Above any field's."""
_SPARSE_BUCKETS = 1 << 16
"""A table that has more is fuller, to save memory."""
_MOST_EXTRA_BYTES = 640 << 20
_SMALL_PAGES_BYTES = 2 << 20
"""Past this, huge pages are worth clearing."""
_ENTRY_BYTES = 20
_SHARED_BYTES = 128
"""Several lines may share a short cell, so new texts may outgrow the data by this much each."""
_ABSORBED_AT_ONCE = 1 << 16
_RUN = 1 << 16
"""So few entries that their texts and records stay near while they are sorted and read."""

Codes = Integers | slice
ALL_ENTRIES = slice(1, None)
Array = TypeVar("Array", bound=NDArray[Any])


def grown(array: Array, size: int, used: int | None = None) -> Array:
    """`array` if it has `size` elements, else a copy of the `used` ones with zeros to spare.

    Those take no memory until they are written.
    """
    if size <= len(array):
        return array
    kept = array[:used]
    extra = min(32 * kept.nbytes, _MOST_EXTRA_BYTES) // array.itemsize  # Large copies are slow.
    larger: Any = np.frombuffer(_zeros((2 * size + extra) * array.itemsize), array.dtype)
    larger[: len(kept)] = kept
    return larger  # type: ignore[no-any-return]


def _zeros(size: int) -> mmap.mmap:
    """Fresh pages. NumPy's zeros may be memory that was used before, and is then cleared whole."""
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if sys.platform == "linux" and size > _SMALL_PAGES_BYTES:
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE, _SMALL_PAGES_BYTES)
    return pages


def as_text_cells(texts: pl.Series) -> tuple[Bytes, Integers]:
    """Data, and a cell in it for each text. A null is an empty cell."""
    lengths = texts.str.len_bytes().fill_null(0).cast(pl.Int64).to_numpy()
    joined = texts.str.join("").cast(pl.Binary).item()
    data = np.frombuffer(bytearray().join([joined, bytes(PADDING)]), np.uint8)
    return data, (lengths.cumsum() - lengths) << 32 | lengths


def fingerprints(texts: pl.Series) -> NDArray[np.uint64]:
    """Hashes that may be stored. Polars' own change from one version to the next."""
    data, cells = as_text_cells(texts)
    hashes = np.zeros(len(texts), np.int64)
    for seed in FINGERPRINT_SEEDS:
        fingerprint(data, cells, seed, hashes)
    return hashes.view(np.uint64)


def as_cells(numbers: Integers) -> tuple[Bytes, Integers]:
    """Data, and a cell in it for each number."""
    data = np.concatenate([numbers, np.zeros(PADDING // 8, np.int64)]).view(np.uint8)
    return data, np.arange(7, len(numbers) * (8 << 32), 8 << 32)  # Seven bytes hash faster.


class Dictionary:
    """Entries of (parent code, field, bytes), numbered from 1 in order of first sight.

    Code 0 stands for no value. One thread at a time may use a dictionary.
    """

    def __init__(self, payload_words: int = 0) -> None:
        """Each entry has `payload_words` for the caller's use, which start as zeros."""
        width = IDENTITY_WORDS + payload_words
        self.width = width if width < 8 else width + -width % 8  # Whole cache lines.
        self._buckets, self._texts = np.zeros(0, np.uint8), np.zeros(PADDING, np.uint8)
        self._records = np.zeros(self.width, np.int64)
        self._keys, self._starts = np.zeros(1, np.int64), np.zeros(2, np.int64)
        self._size = np.ones(1, np.int64)
        self._seeds = secrets.randbits(63), secrets.randbits(63)
        self._memo = np.zeros(intern.MEMO_WORDS, np.int64)
        self._recent = np.zeros(intern.RECENT_SLOTS, np.int64)
        self._scratch = np.zeros(intern.SCRATCH_WORDS, np.int64)
        self._has_tags = False

    def __len__(self) -> int:
        return int(self._size[0])

    @property
    def nbytes(self) -> int:
        """About the size of the entries, without their payloads."""
        return len(self) * _ENTRY_BYTES + int(self._starts[len(self)])

    @property
    def payloads(self) -> Integers:
        """Words, with a code's payload from `code * width`. Adding entries may move them."""
        return self._records[IDENTITY_WORDS:]

    def combine(self, data: Bytes, cells: Integers, fields: Integers, codes: Integers) -> None:
        """Set `codes` to one code for each line's combination of `fields`."""
        codes.fill(0)
        self._combine(data, cells, fields, 0, codes)

    def combine_numbers(self, numbers: Integers, place: int, codes: Integers) -> None:
        """Add a number to each line's combination. `place` tells several such apart."""
        data, cells = as_cells(numbers)
        self._combine(data, cells[None], np.zeros(1, np.int64), _NUMBER_TAG + place, codes)

    def _combine(
        self, data: Bytes, cells: Integers, rows: Integers, first_tag: int, codes: Integers
    ) -> None:
        self._has_tags = True
        done = 0
        while done < len(codes):  # Room for every cell to be new would make the table sparse.
            entries = len(self) + 4 * intern.COMBINED_AT_ONCE * len(rows)
            table, most = self.with_room(entries, data), len(self) + entries
            done = intern.combine(
                data, cells, rows, first_tag, codes, table, self._memo, done, most
            )

    def recall_numbers(self, place: int | None, codes: Codes) -> tuple[Integers, Integers]:
        """For each of the codes: its number, or 0, and its parent. `refine` has no place."""
        text, offsets, parents = self._recall(0 if place is None else _NUMBER_TAG + place, codes)
        words = np.zeros((len(offsets) - 1, 8), np.uint8)
        words[offsets[1:] > offsets[:-1], 1:] = text.reshape(-1, 7)
        return words.view(np.int64).ravel() >> 8, parents

    def refine(
        self,
        data: Bytes,
        cells: Integers,
        codes: Integers,
        parents: Integers,
        most_bytes: int,
        ending: int = WHOLE,
    ) -> None:
        """Replace each of `codes` by one for `parents[code]` together with its cell, as field 0.

        It suits many distinct values better than `combine`. A cell is cut short at its `ending`,
        and at `most_bytes`.
        """
        intern.refine(self.lookup(data, cells, parents, most_bytes, ending), codes)

    def lookup(
        self, data: Bytes, cells: Integers, parents: Integers, most_bytes: int, ending: int = WHOLE
    ) -> intern.Lookup:
        """What a kernel needs to do as `refine` does, once."""
        room = self.with_room(len(cells), data)
        return data, cells, parents, room, self._recent, self._scratch, (most_bytes, ending)

    def absorb(self, other: "Dictionary", parents: Integers) -> Integers:
        """Refine with each entry of another dictionary. Gives the result for each of its codes."""
        codes = other._keys[: len(other)] >> 32
        for start in range(1, len(other), _ABSORBED_AT_ONCE):
            some = slice(start, min(start + _ABSORBED_AT_ONCE, len(other)))
            first, stop = other._starts[[some.start, some.stop]]
            cells = other._starts[some] - first << 32 | other._keys[some] & LENGTH_BITS
            data = other._texts[first : stop + PADDING]
            self.refine(data, cells, codes[some], parents, LENGTH_BITS)
        return codes

    def with_room(self, entries: int, data: Bytes) -> hash_table.Table:
        """The table, with room for so many new entries from `data`."""
        size = len(self)
        most, used = size + entries, int(self._starts[size])
        self._records = grown(self._records, most * self.width, size * self.width)
        self._keys = grown(self._keys, most, size)
        self._starts = grown(self._starts, most + 1, size + 1)
        self._texts = grown(self._texts, used + len(data) + entries * _SHARED_BYTES + PADDING, used)
        # Sparse, since a full bucket is a cache miss. Seldom are all the entries new.
        count = max(min(size // 6, _SPARSE_BUCKETS), size // 8, most // 11)
        is_full = (count + 1) * CACHE_LINE >= len(self._buckets)
        if is_full:
            length = ((1 << count.bit_length()) + 1) * CACHE_LINE
            self._buckets = grown(self._buckets[:0], length)[:length]
        table = self._buckets, self._records, self.width, self._seeds, self._entries, self._size
        if is_full and size > 1:
            hash_table.refile(table)
        return table

    @property
    def _entries(self) -> hash_table.Entries:
        return self._keys, self._starts, self._texts

    def in_runs(self) -> Integers:
        """All codes but 0, in long runs that are each in the order of their entries' own texts."""
        codes = self.spelled_out(ALL_ENTRIES)
        scratch = ordering.scratch_for(_RUN)
        for start in range(0, len(codes), _RUN):
            ordering.sort_codes(self._entries, codes[start : start + _RUN], scratch)
        return codes

    def spelled_out(self, codes: Codes) -> Integers:
        """The codes as an array. A slice always goes on to the last."""
        if isinstance(codes, slice):
            return np.arange(codes.start, len(self), dtype=np.int64)
        return codes

    def recall(self, field: int = 0, codes: Codes = ALL_ENTRIES) -> tuple[pl.Series, Integers]:
        """For each of the codes: its value of `field`, and its parent.

        A value is text with one character for each byte, so no byte is ever invalid.
        """
        text, offsets, parents = self._recall(field, codes)
        if text.max(initial=0) >= 0x80:
            offsets = offsets + np.searchsorted(np.flatnonzero(text >= 0x80), offsets)
            text = np.frombuffer(text.tobytes().decode("latin-1").encode(), np.uint8)
        present = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
        buffers = [pa.py_buffer(array) for array in (present, offsets, text)]
        array = pa.Array.from_buffers(pa.large_string(), len(parents), buffers)
        return from_arrow(array), parents

    def _recall(self, tag: int, codes: Codes) -> tuple[Bytes, Integers, Integers]:
        if isinstance(codes, slice) and not self._has_tags:  # Each entry's value is its own text.
            starts, keys = self._starts[: len(self) + 1][codes], self._keys[: len(self)][codes]
            return self._texts[starts[0] : starts[-1]], starts - starts[0], keys >> 32
        codes = self.spelled_out(codes)
        parents = np.empty_like(codes)
        offsets, text = np.zeros(len(codes) + 1, np.int64), np.empty(self.nbytes, np.uint8)
        hash_table.recall(self._entries, codes, tag, parents, offsets, text)
        if offsets[-1] + PADDING > len(text):  # Many entries share a long ancestor.
            text = np.empty(offsets[-1] + PADDING, np.uint8)
            hash_table.recall(self._entries, codes, tag, parents, offsets, text)
        return text[: offsets[-1]], offsets, parents
