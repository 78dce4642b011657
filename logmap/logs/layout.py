"""Describe a log's lines, and compile that into a program that cuts only the fields asked for."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from logmap.logs.fields import NUMBERS, Field
from logmap.logs.scanner.program import CLOCK, NO_NUMBER, Op, Part, Program, Step, assemble

Layout = tuple[Step, ...]
"""The fields of a line in order, each with the literal text that follows it."""

ISO_DATE = bytes([Part.YEAR, *b"-", Part.MONTH, *b"-", Part.DAY])
ZONE, EPOCH = bytes([Part.ZONE]), bytes([Part.EPOCH])
ISO_TIME = ISO_DATE + b"T" + CLOCK + ZONE
CLF_TIME = bytes([Part.DAY, *b"/", Part.MONTH_NAME, *b"/", Part.YEAR, *b":", *CLOCK, *b" ", *ZONE])

MAYBE_FORWARDED = (Step(Op.MORE, Field.IGNORED), Step(Op.PHRASE, Field.FORWARDED, b" "))
"""Ends a layout whose lines may have one more field, which may be addresses."""
MAYBE_HOST = Step(Op.HOSTS, Field.HOST, argument=Field.STATUS, otherwise=0)
"""Follows the fields of a layout that has no host, since one may be added to its lines any day."""
MAYBE_HOST_PAIR = MAYBE_HOST._replace(argument=Field.NEXT_PAIR, otherwise=1)


@dataclass(frozen=True)
class Dialect:
    """What a server did to the text that it logged."""

    backslash_escapes: bool = False
    decoded_path: bool = False
    bare_path: bool = False
    """Whether the path is logged apart from its query, and may or may not be decoded."""
    relative_path: bool = False
    """Whether the path lacks its first slash, and headers are percent-encoded, as at Akamai."""
    tls_for_scheme: bool = False
    """Whether the scheme's field holds something only where TLS was used."""
    encoded_twice: bool = False
    absolute_targets: bool = False
    plus_for_space: bool = False
    ignores_case: bool = False
    rewritten_path: bool = False
    """Whether the path is the one that was served after rewrites, and not the one asked for."""


@dataclass(frozen=True)
class LineFormat:
    """The layouts that a log's lines may have, and how their text is escaped."""

    name: str
    dialect: Dialect
    layouts: tuple[Layout, ...]
    """Tried in order on each line, since a server's configuration can change within a file."""
    strict: bool = False
    """Refuse a line that lacks any field, and not only one that lacks an essential field."""
    field_names: str | None = None
    """What its `#Fields:` line says, if it has one."""
    promised: Layout | None = None
    """The fields that the file was seen to have, if the first layout allows for more."""
    is_inferred: bool = False
    """Whether the layout was inferred from values, which more lines would show better."""
    header: bytes = b""
    """The line that names the columns, if the log starts with one."""

    def __hash__(self) -> int:
        return hash((self.name, self.field_names))  # Its steps would take longer than a small file.

    def has(self, field: Field) -> bool:
        return field in self._slots or (field == Field.HOST and self.dialect.absolute_targets)

    @property
    def rewrites_text(self) -> bool:
        """Whether cutting writes to the lines, as it does to undo JSON's escapes."""
        return self.layouts[0][0].op == Op.MEMBER

    @cached_property
    def _slots(self) -> set[int]:
        layout = _with_client(self.promised or self.layouts[0])
        return {step.slot for step in layout if step.op != Op.HOSTS}

    @property
    def lack(self) -> str | None:
        """The field that it lacks to be an access log, in words, or None."""
        if not any(map(self.has, (Field.REQUEST, Field.TARGET, Field.PATH))):
            return "the URL (%r, $request or cs-uri-stem)"
        return None if self.has(Field.STATUS) else "the status (%>s, $status or sc-status)"


_ESSENTIAL = {*range(Field.REQUEST, Field.QUERY + 1), Field.TIME, Field.STATUS, Field.USER}
_SPLIT_FROM_REQUEST = {Field.METHOD, Field.PROTOCOL, Field.TARGET}
_SPLIT_FROM_TARGET = {Field.PATH, Field.QUERY}


@lru_cache(256)
def program(format: LineFormat, wanted: tuple[Field, ...]) -> Program:
    """The scanner's program that cuts the `wanted` fields from lines in a format."""
    return assemble([_steps(layout, set(wanted), format) for layout in format.layouts])


def _steps(layout: Layout, wanted: set[Field], format: LineFormat) -> list[Step]:
    """The steps of a layout that must run to cut the `wanted` fields.

    Which lines are requests must not depend on `wanted`, so essential fields are always read.
    """
    layout = _with_client(layout)
    present = {Field(step.slot) for step in layout if step.op != Op.HOSTS}
    copies = []
    is_named = layout[-len(MAYBE_FORWARDED) :] != MAYBE_FORWARDED
    if Field.CLIENT in wanted and Field.FORWARDED in present:
        # In a field that nothing names, an address with a port is more likely a backend's.
        copies.append(Step(Op.ADDRESS, Field.FORWARDED, argument=Field.CLIENT, otherwise=is_named))
        wanted = wanted | {Field.FORWARDED}
    splits = []
    if Field.REQUEST in present:
        splits.append(Step(Op.REQUEST, Field.REQUEST))
        present |= _SPLIT_FROM_REQUEST
    if Field.TARGET in present:
        splits.append(Step(Op.TARGET, Field.TARGET))
        present |= _SPLIT_FROM_TARGET

    # An object's members may be missing, so their cells start out empty.
    members = sorted({Field(step.slot) for step in layout if step.op == Op.MEMBER} - {Field.TIME})
    places = list(enumerate(layout, 1))
    required = (n for n, step in places if format.strict or step.slot in _ESSENTIAL)
    essential = max((n for n in required if layout[n - 1].op != Op.HOSTS), default=0)
    needed = max((n for n, step in places if step.slot in wanted), default=0)
    optional = [
        step for step in layout[essential:needed] if step.op != Op.HOSTS or Field.HOST in wanted
    ]
    blanks = [
        Step(Op.FILL, field, argument=NO_NUMBER if field in NUMBERS else 0)
        for field in sorted(wanted - present - {Field.TIME})
    ]
    return [
        Step(Op.FILL, Field.TIME),
        *blanks,
        *(Step(Op.FILL, field) for field in members),
        *[Step(Op.FILL, Field.NEXT_PAIR)] * (Field.NEXT_PAIR in present),
        *layout[:essential],
        Step(Op.ACCEPT, Field.IGNORED),
        *splits,
        *_with_splice_check(optional, layout, format.field_names is not None),
        *copies,
        *[Step(Op.SHARE, Field.STATUS)] * (Field.STATUS in wanted),
    ]


def _with_splice_check(optional: list[Step], layout: Layout, is_w3c: bool) -> list[Step]:
    """The steps after a line is accepted, and one that refuses it if a second request follows.

    The second is known by what precedes the layout's own: `] "`, or in a W3C log the separator.
    """
    slots = [step.slot for step in layout]
    requests = [at for at, slot in enumerate(slots) if slot in (Field.REQUEST, Field.METHOD)]
    if not (requests and Field.STATUS in slots[requests[0] :]):
        return optional
    mark = [b"", *(step.literal[-3:] for step in layout[: requests[0]] if step.literal)][-1]
    is_marked_once = sum(step.literal.endswith(mark) for step in layout) == 1
    if not ((mark == b'] "' and is_marked_once) or (is_w3c and len(mark) == 1)):
        return optional
    # Quoted text fails at `] "`, so only what follows the last need be searched.
    quoted = [
        at
        for at, step in enumerate(optional, 1)
        if step.op == Op.TEXT and step.literal.startswith(b'"')
    ]
    at = max(quoted, default=0)
    check = Step(Op.SPLICES, Field.STATUS, mark, mark[0] if is_w3c else ord(" "), bool(quoted))
    return [*optional[:at], check, *optional[at:]]


def _with_client(layout: Layout) -> Layout:
    """The layout, with its forwarded addresses as the client if it has no peer's address."""
    if any(step.slot == Field.CLIENT for step in layout):
        return layout
    return tuple(
        step._replace(slot=Field.CLIENT) if step.slot == Field.FORWARDED else step
        for step in layout
    )
