"""Judge most lines by a few simple globs straight from their bytes, with no dictionary."""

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
from logmap.logs.scanner.wildcards import LOWER_CASE, UNSURE, Patterns, match_paths
from logmap.urls.normal_form import normalise_text

MAX_PATTERNS = 24
"""Past this, it is quicker to look up each path's verdict."""
MAX_GLOB = PADDING - 8

_ENDING = r"\*+[^*/]*"
"""Whether such a glob matches never depends on what precedes the path."""

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Wildcards:
    """Globs for paths, of which one of the first must match, and none of the rest."""

    patterns: Patterns
    first_count: int

    def judge(self, block: Block) -> tuple[Flags, Flags]:
        """For each line: whether its path passes, and whether that is unsure."""
        paths, dialect = block.cells[Field.PATH, : block.size], block.dialect
        has_escapes = not (dialect.decoded_path or dialect.encoded_twice)
        match_paths(block.data, paths, self.patterns, has_escapes, matched := np.empty_like(paths))
        return (matched > 0) & (matched < 1 << self.first_count), matched == UNSURE


def wildcards(
    only: Sequence[str], exclude: Sequence[str], origin: str | None, ignores_case: bool
) -> Wildcards | None:
    """Compile a build's globs, if all are simple. `origin` is None if it varies with the line."""
    globs = [*only, *exclude]
    if any(re.search(r"[?\[]", glob) or len(normalise_text(glob)) > MAX_GLOB for glob in globs):
        return None
    if origin is None and not all(it[:1] == "/" or re.fullmatch(_ENDING, it) for it in globs):
        return None
    wanted, unwanted = (
        [rest for glob in some for rest in _for_path(glob, origin or "", ignores_case)]
        for some in (only or ["/*"], exclude)
    )
    pieces = [re.split(r"\*+", pattern) for pattern in (*wanted, *unwanted)]
    if not 0 < len(pieces) <= MAX_PATTERNS:
        return None
    text, spans = as_text_cells(pl.Series(list(chain(*pieces))))
    starts = np.array([0, *accumulate(map(len, pieces))], np.int64)
    ignored = int.from_bytes([LOWER_CASE * ignores_case] * 8, "little")
    return Wildcards((text, spans, starts, ignored), len(wanted))


def _for_path(glob: str, origin: str, ignores_case: bool) -> list[str]:
    """The ends of a glob that may be left for the path, once its start has matched the origin."""
    glob = re.sub(r"\*+", "*", normalise_text(glob))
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
