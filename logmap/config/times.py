"""The times that `--since`, `--until`, `--window` and `--compare` take, and their zones."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

UTC_NAME = "UTC"

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Period(NamedTuple):
    """Microseconds since 1970: from `start`, and before `stop`."""

    start: int
    stop: int


@cache
def zone_named(text: str) -> str:
    """The IANA name of a time zone that was typed in any case."""
    names = {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}
    if (typed := text.strip().lower().replace(" ", "_")) in names:
        return names[typed]
    from difflib import get_close_matches

    cities = {name.rpartition("/")[2]: name for name in sorted(names)}
    near = get_close_matches(typed.rpartition("/")[2], cities, 1, 0.8)
    example = names[cities[near[0]]] if near else "Europe/Berlin"
    raise ValueError(f"{text!r} is not a time zone: write it like {example}")


def moment(text: str, end_of_day: bool = False, zone: str = UTC_NAME) -> int:
    """Microseconds since 1970, of an ISO date or time (in `zone` unless it says), or `7d` ago."""
    text = text.strip()
    try:
        if ago := re.fullmatch(r"(\d{1,5}) ?([mhdw])", text):
            time = datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        else:
            time = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        forms = "2026-12-31, 2026-12-31T14:00+01:00, or 7d for seven days ago"
        raise ValueError(f"{text!r} is not a time: write it like {forms}") from None
    if not time.tzinfo:
        time = time.replace(tzinfo=UTC if zone == UTC_NAME else ZoneInfo(zone))
    if is_end := end_of_day and not ago and len(text) <= len("2026-12-31"):
        time = time.replace(hour=23, minute=59, second=59, microsecond=999_999, fold=1)
    return (time - _EPOCH) // timedelta(microseconds=1) + is_end


def days(span: int | str) -> int:
    """The number of days in a span such as `90d` or `12w`."""
    if not (match := re.fullmatch(r"(?i)([1-9]\d{0,4}) ?(d|days?|w|weeks?)?", str(span).strip())):
        raise ValueError(f"{span!r} is not a number of days: write it like 90d or 12w")
    return int(match[1]) * (7 if (match[2] or "").lower().startswith("w") else 1)
