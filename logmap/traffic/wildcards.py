"""Judge most lines by a few globs straight from their bytes, with no dictionary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logmap.logs.fields import Field
from logmap.logs.reader import Block
from logmap.logs.scanner.dictionary import as_text_cells
from logmap.logs.scanner.machine import PADDING
from logmap.logs.scanner.targets import LOWER_CASE
from logmap.logs.scanner.wildcards import UNSURE, Patterns, match_paths
from logmap.urls.normal_form import normalise_text

MAX_PATTERNS = 24
"""Past this, it is quicker to look up each path's verdict."""
MAX_GLOB = PADDING - 8
"""In bytes. The kernel may read this far past the end of a path."""

_UNSURE_BIT = UNSURE & 1 << 31
_ONE_CHARACTER = r"\?|\[.*\]"
_ENDING = r"\*+[^*/?\[]*"

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Wildcards:
    """Patterns for paths. Each number has a bit for each of them."""

    patterns: Patterns
    wanted: int | None
    """One of these must match, unless it is None."""
    unwanted: int
    loose: int
    """Those that match more than their glob, and so are sure only of what they don't match."""

    def judge(self, block: Block) -> tuple[Flags, Flags]:
        """For each line: whether its path passes, and whether that is unsure."""
        paths, dialect = block.cells[Field.PATH, : block.size], block.dialect
        has_escapes = not (dialect.decoded_path or dialect.encoded_twice)
        match_paths(block.data, paths, self.patterns, has_escapes, matched := np.empty_like(paths))
        bits = matched.astype(np.uint32)
        passes = bits & self.unwanted == 0
        if self.wanted is not None:
            passes &= bits & self.wanted != 0
        return passes, bits & (self.loose | _UNSURE_BIT) != 0


def needs_origin(glob: str) -> bool:
    """Whether a match may depend on what precedes the path. For `/a/*` or `*.png` it can't."""
    return not (glob.startswith("/") or re.fullmatch(_ENDING, glob))


def wildcards(
    only: Sequence[str], exclude: Sequence[str], origin: str | None, ignores_case: bool
) -> Wildcards | None:
    """Compile a build's globs, if that pays. `origin` is None if it varies with the line."""
    pieces: list[list[str]] = []
    wanted = loose = 0
    for place, glob in enumerate((*only, *exclude)):
        simple = normalise_text(re.sub(_ONE_CHARACTER, "*", glob))
        if len(simple) > MAX_GLOB or (origin is None and needs_origin(glob)):
            return None
        for pattern in _for_path(simple, origin or "", ignores_case):
            wanted |= (place < len(only)) << len(pieces)
            loose |= bool(re.search(_ONE_CHARACTER, glob)) << len(pieces)
            pieces.append(pattern.split("*"))
    if not 0 < len(pieces) <= MAX_PATTERNS:
        return None
    text, spans = as_text_cells(pl.Series(list(chain(*pieces))))
    starts = np.array([0, *accumulate(map(len, pieces))], np.int64)
    ignored = int.from_bytes([LOWER_CASE * ignores_case] * 8, "little")
    unwanted = (1 << len(pieces)) - 1 - wanted
    return Wildcards((text, spans, starts, ignored), wanted if only else None, unwanted, loose)


def _for_path(glob: str, origin: str, ignores_case: bool) -> list[str]:
    """The ends of a glob that may be left for the path, once its start has matched the origin."""
    glob = re.sub(r"\*+", "*", glob)
    if glob.startswith("/"):
        return [glob]

    def takes_origin(start: str) -> bool:
        regex = ".*".join(map(re.escape, start.split("*")))
        return bool(re.fullmatch(regex, origin, re.IGNORECASE * ignores_case))

    # A star may take the end of the origin and the start of the path.
    return [
        glob[at:]
        for at, mark in enumerate(glob)
        if mark in "/*" and takes_origin(glob[: at + (mark == "*")])
    ]
