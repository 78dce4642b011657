"""A finding, and the words that findings share."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from logmap.config.findings import FindingKind
from logmap.report.clock import MICROSECONDS_AN_HOUR
from logmap.report.view import View

HOUR = MICROSECONDS_AN_HOUR
DAY = 24 * HOUR
MAX_OF_A_KIND = 3
MAX_EXAMPLES = 5
MAX_NAME = 80
"""The most characters of logged text that a sentence quotes."""


class Finding(NamedTuple):
    kind: FindingKind
    sentence: str
    start: int
    end: int
    requests: int
    """How many failed, were lost or were wasted."""
    urls: Sequence[str] = ()
    networks: Sequence[str] = ()
    also: FindingKind | None = None
    """The kind of another finding, which is not shown because this one tells of it."""


def moment(view: View, time: int) -> str:
    """Spell a time to the minute, in the report's zone."""
    local = datetime.fromtimestamp(time // 1_000_000, UTC).astimezone(ZoneInfo(view.facts.zone))
    return f"{local:%Y-%m-%d %H:%M}"


def date(view: View, time: int) -> str:
    return moment(view, time).split()[0]


def period(view: View, start: int, end: int) -> str:
    """Spell "on DAY from 10:00 to 11:30", or "from DAY 23:00 to DAY 01:00"."""
    (first_day, first), (last_day, last) = moment(view, start).split(), moment(view, end).split()
    if first_day != last_day:
        return f"from {first_day} {first} to {last_day} {last}"
    return f"on {first_day} " + (f"at {first}" if first == last else f"from {first} to {last}")


def about(number: float) -> str:
    """Spell an estimate, to two significant digits."""
    return f"about {float(f'{number:.2g}'):,.0f}"


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "under 0.1%"
    return f"{min(share, 0.999):.1%}" if 0 < share < 0.02 or 0.99 < share < 1 else f"{share:.0%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(text: str) -> str:
    return text if len(text) <= MAX_NAME else text[: MAX_NAME - 1] + "…"


def place(section: str) -> str:
    """Spell where a section is. It may start with a host."""
    if section.count("/") > 1:
        return f"under {quoted(section)}"
    return f"at the root of {quoted(section[:-1]) or 'the site'}"


def listing(names: Sequence[str]) -> str:
    """Spell "a", "a and b" or "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]
