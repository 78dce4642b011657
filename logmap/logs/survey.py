"""Find out, from their first lines, which inputs are access logs and in what format."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from logmap.errors import DamagedInputError, InputError
from logmap.files.listing import Listed
from logmap.files.source import Source, archive_kind, container_of, unseen
from logmap.files.streams import read_up_to
from logmap.logs.account import Account
from logmap.logs.bystanders import BYSTANDER, UNREADABLE, is_bystander
from logmap.logs.envelopes import Envelope, messages
from logmap.logs.fields import Field
from logmap.logs.format import Format
from logmap.logs.formats import parquet
from logmap.logs.formats.detect import detect, try_on, why_unread
from logmap.logs.formats.peeling import Peeled, peel
from logmap.logs.formats.text import TextFormat
from logmap.logs.layout import LineFormat
from logmap.logs.reader import MAX_LINE_BYTES, MAX_UNBROKEN_BYTES, Reader, leading_nuls
from logmap.logs.sampling import kind_of, presumable
from logmap.logs.scanner.unwrap import Wrap
from logmap.threads import map_ahead

DOWNLOADS = 16
FIRST_LINES = 16
HEAD_SIZES = (4 << 10, 64 << 10, 2 * MAX_LINE_BYTES)
"""A larger head is read only while no request has been found."""

_IIS_FOLDER = re.compile(r"(?i)(?:^|[/\\])(W3SVC\d+)[/\\]")


@dataclass(frozen=True)
class Log:
    """A source that holds requests, and what its start showed."""

    source: Source
    format: Format
    first_lines: tuple[bytes, ...] = ()
    """Its first whole lines, past any headers and NULs, if it is text that was looked at."""
    start: int = 0
    """The offset to start reading at."""
    is_live: bool = False
    """Whether to leave a last line with no newline for later."""
    is_presumed: bool = False
    """Whether it wasn't looked at, and is taken to be like the files beside it."""
    has_repeats: bool = False
    """Whether its format leaves out lines whose requests another server logged too."""

    @property
    def is_empty(self) -> bool:
        """Whether it was seen to hold no whole line."""
        return self.format.is_text and not (self.first_lines or self.is_presumed)

    @property
    def iis_site(self) -> str | None:
        """The name of the folder that IIS keeps for its site, such as W3SVC1, if it is in one."""
        folder = "w3svc" in self.source.name.lower() and _IIS_FOLDER.search(self.source.name)
        return folder[1] if folder else None


@dataclass
class Survey:
    """The logs among the inputs, and what became of the other files."""

    logs: list[Log] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each file that won't be read is left out."""
    finished: int = 0
    """How many archives an earlier run has read."""


class NotALogError(InputError):
    def __init__(self, name: str, cause: str, hint: str = "") -> None:
        if not hint and cause.startswith(("line ", "its JSON")):
            hint = "If it is one, paste its format from the server's config into --log-format."
        if not hint and cause.startswith("its values"):
            hint = "The server's config shows which is right."
        if not hint and cause.startswith(("its column ", "its lines end")):
            hint = "Use the log as it was before a spreadsheet or an editor saved it."
        hint = hint or "Name only access logs, or their folder, where other files are skipped."
        super().__init__(f"Can't read {name} as an access log: {cause}.", hint)
        self.cause = cause
        self._name, self.is_bystander = name, False

    @property
    def why_skipped(self) -> str:
        if not self.is_bystander:
            return f"{UNREADABLE}: {self.cause}"
        # How far the nearest format got helps only with a file that may hold requests.
        return BYSTANDER if self.cause.startswith("line ") else f"{BYSTANDER}: {self.cause}"

    def showing(self, head: bytes, account: Account) -> Self:
        """The error, with what the start of its file shows."""
        self.excerpt, self.is_bystander = account.first_bad[0].text, is_bystander(self._name, head)
        return self


class _ArchiveError(NotALogError):
    """A file is an archive, so the logs are the files in it."""

    def __init__(self, source: Source, kind: str) -> None:
        super().__init__(source.name, f"it is a {kind} archive")
        self.source, self.kind = source, kind


def survey(
    files: Sequence[Listed],
    given: LineFormat | None,
    is_finished: Callable[[Source], bool] | None = None,
    may_presume: bool = False,
) -> Survey:
    """Sort files into logs, with their formats, and skipped files.

    `given` must fit some file. The others may be older, so their formats are detected. A source
    that `is_finished` is only counted. After `may_presume`, `check_presumptions` must follow.
    """
    found, exports = Survey(), list[Log]()

    def sort(inputs: Iterable[tuple[Source, bool]]) -> None:
        in_folder: dict[Source, bool] = {}
        for listed, is_in_folder in inputs:
            source = listed.seen() if is_finished and not listed.is_remote else listed
            if is_finished and is_finished(source):
                found.finished += 1
            else:
                in_folder[source] = is_in_folder

        sources = list(in_folder)
        results = _recognise_all(sources, given, presumable(sources) if may_presume else {})
        for source in sources:
            result = results[source]
            if isinstance(result, _ArchiveError):
                try:
                    sort((member, True) for member in _members(result, found))
                    continue
                except NotALogError as error:
                    result = error
            if isinstance(result, Log):
                is_stray = in_folder[source] and not result.format.is_text
                (exports if is_stray else found.logs).append(result)
            elif in_folder[source]:
                found.skipped[source.name] = result.why_skipped
            else:
                raise result

    sort((unseen(file), file.in_folder) for file in files)
    if found.logs:
        found.skipped |= {log.source.name: "an export, among other logs" for log in exports}
    else:
        found.logs = exports

    if given:
        _check_fit(given, [log for log in found.logs if log.first_lines])
    return found


def _members(archive: _ArchiveError, found: Survey) -> Sequence[Source]:
    """The files in an archive. Those that can't be opened are added to the skipped."""
    from logmap.files.archives import RefusedArchiveError, contents

    try:
        members, skipped = contents(archive.source, archive.kind == "zip")
    except RefusedArchiveError as error:
        hint = "Unpack it, and name the logs that were in it."
        raise NotALogError(archive.source.name, str(error), hint) from error
    found.skipped |= {name: f"{UNREADABLE}: {why}" for name, why in skipped.items()}
    return members


def archive_fingerprint(source: Source) -> bytes | None:
    """The fingerprint of a source that will never grow, or None for one that may."""
    return source.fingerprint if not source.can_grow or parquet.is_parquet(source) else None


def _check_fit(given: LineFormat, texts: Sequence[Log]) -> None:
    """Refuse a given format that fits none of the logs, and say where it fails on the first."""
    used = (log.format.lines for log in texts if isinstance(log.format, TextFormat))
    if texts and given not in used:
        first = texts[0]
        head, reader = _head(first.source, HEAD_SIZES[1]), Reader(HEAD_SIZES[1])
        _, account, head, _ = _as_given(head, reader, given)
        if not account.requests and account.first_bad:
            hint = f"Without --log-format it is read as {first.format.name}."
            error = NotALogError(first.source.name, why_unread(head, account, reader, given), hint)
            raise error.showing(head, account)


def _recognise_all(
    sources: Sequence[Source], given: LineFormat | None, kinds: Mapping[Source, object]
) -> dict[Source, Log | NotALogError]:
    """Each source as a log, or as the reason why it is none.

    The sources in `kinds` are presumed to be like the others of their kind, if those all agree.
    """
    readers = threading.local()

    def look_at(source: Source) -> Log | NotALogError:
        if not hasattr(readers, "reader"):
            readers.reader = Reader(HEAD_SIZES[1])
        try:
            return _recognise(source if source.head else source.seen(), readers.reader, given)
        except NotALogError as error:
            return error

    def look_at_all(some: list[Source]) -> dict[Source, Log | NotALogError]:
        is_remote = any(source.is_remote for source in some)
        looked = map_ahead(look_at, some, DOWNLOADS) if is_remote else map(look_at, some)
        return dict(zip(some, looked, strict=True))

    results = look_at_all([source for source in sources if source not in kinds])
    traits: dict[object, set[tuple[Format, str | None] | None]] = defaultdict(set)
    for source, result in results.items() if kinds else []:
        if not isinstance(result, Log) or not result.format.is_text:
            traits[kind_of(source)].add(None)
        elif not result.is_empty:
            traits[kind_of(source)].add((result.format, result.source.compression))
    for source, kind in kinds.items():
        if len(traits[kind]) == 1 and (trait := next(iter(traits[kind]))):
            format, compression = trait
            results[source] = Log(source.presumed(compression), format, is_presumed=True)
    return results | look_at_all([source for source in sources if source not in results])


def _recognise(source: Source, reader: Reader, given: LineFormat | None) -> Log:
    if parquet.is_parquet(source):
        return _recognise_export(source)
    compose = None
    for head_size in HEAD_SIZES:
        head = _head(source, head_size)
        if kind := archive_kind(source, head):
            raise _ArchiveError(source, kind)
        if b"\n" not in head and re.match(rb"[^\0-\x08\r]+\r[^\r]", head):
            raise NotALogError(source.name, "its lines end with a carriage return and no line feed")
        format, account, inner, envelopes = _peeled(head, reader, given)
        if envelopes and envelopes[0].wrap == Wrap.BAR:
            compose = compose or _with_chosen_services(envelopes[0], source, reader, given)
            format, account, inner, envelopes = _peeled(messages(head, compose), reader, given)
            envelopes = (compose, *envelopes)
        first_lines = tuple(re.findall(rb"(?m)^[^#\s\xef].*\n", head)[:FIRST_LINES])
        is_sure = not format.is_inferred or head_size > HEAD_SIZES[0]
        if (account.requests and first_lines and is_sure) or len(head) < head_size:
            break

    if account.requests and not format.has(Field.HOST) and envelopes and not compose:
        _left_out(envelopes[0], _head(source, HEAD_SIZES[1]), source, reader, given)
    if account.requests and format.lack:
        raise NotALogError(source.name, f"its #Fields: line lacks {format.lack}")
    if not account.requests and account.bad_lines and not _is_being_written(head, account):
        error = NotALogError(source.name, why_unread(inner, account, reader, given))
        raise error.showing(inner, account)
    return Log(source, TextFormat(format, envelopes), first_lines)


def _with_chosen_services(
    compose: Envelope, source: Source, reader: Reader, given: LineFormat | None
) -> Envelope:
    """Compose's envelope, less the containers that repeat another's requests."""
    from logmap.logs import services

    sample = _head(source, HEAD_SIZES[-1])
    if len(sample) == HEAD_SIZES[-1]:
        with source.peek() as stream, suppress(DamagedInputError):
            sample = read_up_to(stream, services.SAMPLED_BYTES)
    return compose.without(_left_out(compose, sample, source, reader, given))


def _left_out(
    envelope: Envelope, sample: bytes, source: Source, reader: Reader, given: LineFormat | None
) -> list[str]:
    """The containers that repeat another's requests. Refuses those that may be several sites."""
    from logmap.logs import services

    if not (naming := services.NAMINGS.get(envelope.name)):
        return []
    fit = partial(_peeled, reader=reader, given=given)
    left_out, mixed = services.choose(sample, naming, fit, reader)
    if mixed:
        cause = f"it mixes the requests of {', '.join(mixed)}, which may be different sites"
        hint = f"Save one service's log, as with: {naming.hint.format(mixed[0])}"
        raise NotALogError(source.name, cause, hint)
    return left_out


def _peeled(head: bytes, reader: Reader, given: LineFormat | None) -> Peeled:
    """The reading of `head` in the given format if that fits, or else in the one detected."""
    if given and b"#Fields:" not in head and (found := _as_given(head, reader, given))[1].requests:
        return found
    return peel(head, lambda lines: detect(lines, reader))


def _as_given(head: bytes, reader: Reader, given: LineFormat) -> Peeled:
    return peel(head, lambda lines: (given, try_on(lines, given, reader)))


def _recognise_export(source: Source) -> Log:
    if not source.can_reread:
        raise NotALogError(source.name, "Parquet can't be read from a pipe")
    if container_of(source) != source.name:
        raise NotALogError(source.name, "Parquet can't be read from an archive")
    if format := parquet.format_of(source):
        return Log(source, format)
    raise NotALogError(source.name, "it is Parquet without the columns of logmap export")


def _head(source: Source, size: int) -> bytes:
    """The first bytes, past the NULs that copytruncate leaves and any line that is too long."""
    with source.peek() as stream:
        head = read_up_to(stream, size)
        for _ in range(MAX_UNBROKEN_BYTES // HEAD_SIZES[-1]):
            if head.startswith(b"\0"):
                head = head[leading_nuls(np.frombuffer(head, np.uint8)) :]
            elif len(head) < HEAD_SIZES[-1] or b"\n" in head[:MAX_LINE_BYTES]:
                return head[:size]
            else:
                # What is left of the long line stays, as the bad line that it is.
                head = head[:100] + b"".join(head.partition(b"\n")[1:])
            head += read_up_to(stream, HEAD_SIZES[-1])
    raise NotALogError(
        source.name, f"it has over {MAX_UNBROKEN_BYTES >> 30} GiB with no line break"
    )


def _is_being_written(head: bytes, account: Account) -> bool:
    """Whether the only bad line is the unfinished start of one, as in a new live log."""
    last = head.rpartition(b"\n")[2]
    is_a_start = re.fullmatch(rb'[\w.:-]{1,99}( [ -~]{0,2000})?|\{"[ -~]{0,2000}[^}]', last)
    return account.bad_lines == 1 and bool(is_a_start)
