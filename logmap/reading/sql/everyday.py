"""Respell the SQL that people bring from other databases, so that Polars runs it."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from logmap.reading.sql.words import Word, aliases, every_word, parse, spell, split, with_neighbours
from logmap.traffic.columns import FULL_SCHEMA

TABLE = "requests"

_NOW = {"now()", "current_timestamp", "current_timestamp()", "localtimestamp", "getdate()"}
_TODAY = {"today()", "current_date", "current_date()", "curdate()"}
_FUNCTIONS = {
    ("date()", 1): "CAST({0} AS DATE)",
    ("todate()", 1): "CAST({0} AS DATE)",
    ("epoch()", 1): "EXTRACT(epoch FROM {0})",
    ("unix_timestamp()", 1): "EXTRACT(epoch FROM {0})",
    ("dayname()", 1): "strftime({0}, '%A')",
    ("monthname()", 1): "strftime({0}, '%B')",
    ("contains()", 2): "(strpos({0}, {1}) > 0)",
    ("instr()", 2): "strpos({0}, {1})",
    ("uniq()", 1): "count(DISTINCT {0})",
    ("countif()", 1): "count_if({0})",
    ("time_bucket()", 2): ("to_timestamp(floor(EXTRACT(epoch FROM {1}) / {step}) * {step})"),
}
"""By name and number of arguments."""
_SECONDS_IN = "EXTRACT(epoch FROM TIMESTAMPTZ '1970-01-01 00:00:00' + {0})"
_KNOWS_ZONES = {"zone", "timestamptz", "epoch", "epoch()", "unix_timestamp()", "to_timestamp()"}
_WITH_OFFSET = re.compile(r"'(\d{4}-\d\d-\d\d[T ][\d:.]+ ?(?:Z|[+-][\d:]+))'")
_COMPARISONS = {"=", "<", ">", "!", "between", "in"}
_TIME_COMPARED = re.compile(
    r"\btime(?: [<>=!])*(?:(?: not)? between(?:(?: timestamp| '| ::)+ and)?)?(?: ' ::)?$"
)
"""What comes before a timestamp in `time <= …` or `time BETWEEN … AND …`, with `'` for a string."""

Level = Callable[[Sequence[Word]], list[Word]]


def at_moment(words: Sequence[Word], now: datetime) -> list[Word]:
    """The SQL with `now`, which is in UTC, for each mention of the present.

    Polars would give the local time with no zone, and drop the hours of `today() - INTERVAL '1h'`.
    """

    def fix(level: Sequence[Word]) -> list[Word]:
        fixed = list(level)
        for place, word in enumerate(level):
            is_shifted = [each.key for each in level[place + 2 : place + 3]] == ["interval"]
            if word.key in _NOW:
                fixed[place] = _sql(f"(TIMESTAMPTZ '{now:%Y-%m-%d %H:%M:%S.%f}')")
            elif word.key in _TODAY:
                fixed[place] = _sql(f"({'TIMESTAMPTZ' if is_shifted else 'DATE'} '{now:%Y-%m-%d}')")
        return fixed

    return _at_every_level(words, fix)


def on_clock(words: Sequence[Word], zone: str, now: datetime) -> list[Word]:
    """The SQL with each time as the zone's clock shows it, unless it deals with zones itself."""
    if any(word.key in _KNOWS_ZONES for word in every_word(words)):
        return list(words)

    def shown(moment: datetime) -> str:
        return f"{moment.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M:%S.%f}"

    def local(word: Word, after: Word) -> Word:
        if (word.name or "").lower() == "time" and not after.is_string:
            return _sql(f"(time AT TIME ZONE '{zone}')")
        if word.key in _NOW:
            return _sql(f"(TIMESTAMP '{shown(now)}')")
        if word.key in _TODAY:
            return _sql(f"(TIMESTAMP '{shown(now).split()[0]} 00:00:00')")
        if literal := _WITH_OFFSET.fullmatch(word.text):
            with suppress(ValueError):  # Polars names the fault.
                return _sql(f"'{shown(datetime.fromisoformat(literal[1]))}'")
        return word

    def fix(level: Sequence[Word]) -> list[Word]:
        return [
            word if before.key in ("::", "as") else local(word, after)
            for before, word, after in with_neighbours(level)
        ]

    return _at_every_level(words, fix)


def respelled(words: Sequence[Word]) -> list[Word]:
    """The SQL in Polars' terms. It is for SQL that Polars refuses as it stands."""
    known = {TABLE, *FULL_SCHEMA}
    own = aliases(words) - {name for name in aliases(words) if name.lower() == name}
    has_zones = "time zone" in " ".join(spell(words).lower().split())

    def fix(level: Sequence[Word]) -> list[Word]:
        fixed: list[Word] = []
        is_after_status = False
        for place, (before, word, after) in enumerate(with_neighbours(level)):
            following = {each.key for each in level[place + 1 : place + 3]}
            key = word.key
            if key == "status" and following & {"like", "ilike", "~"} and after.key != "and":
                word = _sql("CAST(status AS TEXT)")
            elif key == "user":
                word = word._replace(text='"user"')
            elif key in known and word.text not in own:
                word = word._replace(text=key)
            elif key == "timestamp" and _is_a_type(before, after):
                if not has_zones or _is_compared_with_utc(level, place):
                    word = word._replace(text="TIMESTAMPTZ")
            elif before.key == "in" and word.inside and _is_of_a_date(level[:place]):
                word = word._replace(inside=[*map(_as_date, word.inside)])
            elif is_after_status:
                word = _unquoted(word)
            elif word.inside:
                word = _call(word)
            is_after_status = key == "status" or (is_after_status and _may_compare(key))
            fixed.append(word)
        return fixed

    return _at_every_level(words, fix)


def _is_a_type(before: Word, after: Word) -> bool:
    return after.is_string or before.key == "::" or (before.key == "as" and after.key == ";")


def _is_compared_with_utc(level: Sequence[Word], place: int) -> bool:
    """Whether the timestamp at `place` is compared with `time` itself, and is given no zone."""
    keys = ["'" if word.is_string else word.key for word in level]
    is_compared = _TIME_COMPARED.search(" ".join(keys[:place]))
    return bool(is_compared) and "at" not in keys[place + 1 : place + 3]


def _is_of_a_date(before: Sequence[Word]) -> bool:
    """Whether some words end in `date(time) IN`, `time::date NOT IN` or the like."""
    keys = [word.key for word in before if word.key not in ("not", "in")]
    return keys[-1:] in (["date()"], ["todate()"]) or keys[-2:] == ["::", "date"]


def _as_date(word: Word) -> Word:
    return word._replace(text=f"DATE {word.text}") if word.is_string else word


def _may_compare(key: str) -> bool:
    """Whether a word can be part of what follows the status in `status BETWEEN '400' AND '499'`."""
    return key in _COMPARISONS or key in ("not", "and") or key.strip("'").isdigit()


def _unquoted(word: Word) -> Word:
    """`'404'` as 404, and likewise each in a list."""
    if word.key == "()":
        return word._replace(inside=[*map(_unquoted, word.inside or ())])
    return word._replace(text=word.text.strip("'")) if word.text.strip("'").isdigit() else word


def _call(word: Word) -> Word:
    parts = split(word.inside or ())
    arguments = [spell(part) for part in parts]
    if word.key == "strftime()" and len(parts) == 2 and parts[0] and parts[0][0].is_string:
        return _sql(f"strftime({arguments[1]}, {arguments[0]})")  # As SQLite has it.
    if template := _FUNCTIONS.get((word.key, len(parts))):
        return _sql(template.format(*arguments, step=_SECONDS_IN.format(*arguments)))
    return word


def _sql(text: str) -> Word:
    [word] = parse(" " + text)
    return word


def _at_every_level(words: Sequence[Word], fix: Level) -> list[Word]:
    return fix(
        [
            word._replace(inside=_at_every_level(word.inside, fix)) if word.inside else word
            for word in words
        ]
    )
