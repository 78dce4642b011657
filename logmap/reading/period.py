"""Find the rotated logs that lie outside a period, without reading them.

Only reading a log proves what is in it. So one is left out only if it is among rotations that look
regular, it looks like the others, and its lines seem to be in order and well clear of the period.
"""

import io
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from logmap.config.times import Period
from logmap.errors import InputError
from logmap.files.local_file import LocalFile
from logmap.files.streams import read_up_to
from logmap.logs.account import Account
from logmap.logs.fields import Field
from logmap.logs.formats.text import TextFormat
from logmap.logs.pieces import text_bytes
from logmap.logs.reader import Reader
from logmap.logs.survey import Log
from logmap.traffic.tenants import without_rotation

OUTSIDE = "outside the period"

_NEVER = 1 << 62
_HOUR = 3_600_000_000
MARGIN = 12 * _HOUR
"""A log that comes this near the period is read. A slow request is logged long after its time."""
MAX_DISORDER = 6 * _HOUR
MIN_ROTATIONS = 5
QUICKLY_READ_BYTES = 256 << 20
"""Of text. Reading so much adds about a tenth of a second, and leaves no doubt."""
MIN_FILE_BYTES = 128 << 10
"""Of text. Less is read about as quickly as it is sampled."""
FEW_EDITED = 0.1

HEAD_BYTES = 16 << 10
SAMPLE_BYTES, MIN_SAMPLES, MAX_SAMPLE_GAP = 2 << 10, 16, 1 << 20
NEIGHBOURS = 3
UNUSUAL = 1.5
"""A size this many times the usual one may be that of two logs that were joined."""


class _Rotation(NamedTuple):
    """What a look at one file showed. Times are in microseconds."""

    file: LocalFile
    first: int
    last: int | None
    """None if only its start could be looked at."""
    is_in_order: bool


def outside_period(logs: Sequence[Log], period: Period | None) -> dict[str, str]:
    """The names of the logs that need not be read, each with the reason."""
    if not period:
        return {}
    series = defaultdict(list)
    for log in logs:
        if isinstance(log.source, LocalFile) and log.format.has(Field.TIME):
            series[without_rotation(log.source.name)].append(log)
    long = [each for each in series.values() if _is_worth_a_look(each)]
    if sum(text_bytes(log) for each in long for log in each) < QUICKLY_READ_BYTES:
        return {}
    reader, found = Reader(), dict[str, str]()
    for each in long:
        seen = filter(None, (_look_at(log, reader) for log in each))
        rotations = sorted(seen, key=lambda rotation: rotation.first)
        if len(rotations) >= MIN_ROTATIONS and _is_regular(rotations, period):
            outside = set(_outside(rotations, period)) - _edited([it.file for it in rotations])
            found |= {it.file.name: OUTSIDE for it in rotations if it.file in outside}
    return found


def _is_worth_a_look(series: Sequence[Log]) -> bool:
    return len(series) >= MIN_ROTATIONS and median(map(text_bytes, series)) >= MIN_FILE_BYTES


def _is_regular(rotations: Sequence[_Rotation], period: Period) -> bool:
    """Whether the logs are in order, and have files for the period.

    If its file is missing, its lines may have been put in another.
    """
    step = median(later.first - earlier.first for earlier, later in pairwise(rotations))
    ends = [each.last or each.first + step for each in rotations]
    gaps = zip(ends, (each.first for each in rotations[1:]), strict=False)
    return (
        all(each.is_in_order for each in rotations)
        and period.start < max(ends)
        and rotations[0].first < period.stop
        and not any(
            start - end > step / 2 and end < period.stop and period.start < start
            for end, start in gaps
        )
    )


def _outside(rotations: Sequence[_Rotation], period: Period) -> Iterator[LocalFile]:
    earlier, later = [], []
    starts = [*(each.first for each in rotations), _NEVER]
    for place, each in enumerate(rotations):
        last = each.last or starts[bisect_right(starts, each.first)]
        near = rotations[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS + 1]
        if each.last is None and _may_be_joined(each.file, [other.file for other in near]):
            continue
        if last + MARGIN < period.start:
            earlier.append(each.file)
        # The first log past the period is always read, in case its lines run backwards.
        elif place and period.stop <= starts[place - 1] and period.stop + MARGIN < each.first:
            later.append(each.file)
    # A file that was written to since the period began is read, unless most were, as copies are.
    untouched = [file for file in earlier if file.modified // 1000 < period.start]
    yield from untouched if 2 * len(untouched) >= len(earlier) else earlier
    yield from later


def _edited(files: Sequence[LocalFile]) -> set[LocalFile]:
    """The files, of some in the order of their lines, that were written to out of turn.

    Copies may be made in any order. Of those, only the last one written can be suspected.
    """
    edited, soonest_later = set(), _NEVER
    for file in reversed(files):
        if file.modified > soonest_later:
            edited.add(file)
        soonest_later = min(soonest_later, file.modified)
    if len(edited) <= max(NEIGHBOURS, FEW_EDITED * len(files)):
        return edited
    return {max(files, key=lambda file: file.modified)}


def _may_be_joined(file: LocalFile, near: Sequence[LocalFile]) -> bool:
    """Whether a file that can't be sampled is too large, or has several gzip members."""
    alike = [each for each in near if each.compression == file.compression and each is not file]
    if not alike or file.size > UNUSUAL * median(each.size for each in alike):
        return True
    if file.compression != "gzip":
        return False
    return _last_member_ratio(file) * UNUSUAL < max(median(map(_last_member_ratio, alike)), UNUSUAL)


def _last_member_ratio(file: LocalFile) -> float:
    """The size of a gzip file's last member's content, which its end states, over its own size."""
    return int.from_bytes(file.tail[-4:], "little") / file.size


def _look_at(log: Log, reader: Reader) -> _Rotation | None:
    """The times in samples of a log, or None if they can't be made out."""
    format, file = log.format, log.source
    if not (isinstance(format, TextFormat) and isinstance(file, LocalFile)):
        return None
    with suppress(InputError):  # Reading the log will report it.
        file = file if file.head else file.seen()
        text, account = io.BytesIO(_samples(file)), Account()
        blocks = reader.blocks(text, format.lines, (Field.TIME,), account, False, format.envelopes)
        parts = [block.cells[Field.TIME, : block.size].copy() for block in blocks]
        if parts and not account.bad_lines and (times := np.concatenate(parts)).all():
            is_in_order = (np.maximum.accumulate(times) - times).max() <= MAX_DISORDER
            last = int(times.max()) if file.can_split else None
            return _Rotation(file, int(times.min()), last, bool(is_in_order))
    return None


def _samples(file: LocalFile) -> bytes:
    """Whole lines from all over a plain file, or from the start of another."""
    if not file.can_split:
        with file.peek() as stream:
            return _whole_lines(read_up_to(stream, HEAD_BYTES), is_start=True)
    gap = min(max(file.size // MIN_SAMPLES, SAMPLE_BYTES), MAX_SAMPLE_GAP)
    last, samples = max(file.size - HEAD_BYTES, 0), []
    with file.stored(SAMPLE_BYTES) as stored:
        for offset in [*range(0, last, gap), last]:
            stored.seek(offset)
            text = stored.read(HEAD_BYTES if offset in (0, last) else SAMPLE_BYTES)
            samples.append(_whole_lines(text, is_start=not offset))
    return b"".join(samples) if samples[0] and samples[-1] else b""


def _whole_lines(text: bytes, is_start: bool) -> bytes:
    return text[0 if is_start else text.find(b"\n") + 1 : text.rfind(b"\n") + 1]
