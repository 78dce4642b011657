"""Check one layer of settings, and report a mistake with its place."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

import msgspec

from logmap.config.commands import BuildSettings
from logmap.config.entries import INTERNAL, Entry, Input, Url
from logmap.config.option import Key, keys_of, with_paths
from logmap.errors import UsageError

SITE_KEY = "site"
TABLES = "site_tables"
"""Among checked values, the list of those of each `[[site]]` table."""
OWN_LOGS = ("logs", "iis_site")
"""In a `[[site]]` table, these say which requests of the run's one count are that site's."""

Location = tuple[str | int, ...]
"""A key, then perhaps an index in its list, then perhaps a key of that entry."""

Values = dict[str, Any]
"""Settings by key, checked and in the types of their sections."""


class Layer(NamedTuple):
    """Keys and values as someone wrote them: in a file, as flags or as arguments."""

    values: Mapping[str, Any]
    place: Callable[[Location], str]


class ConfigError(UsageError):
    def __init__(self, place: str, problem: str, hint: str = "") -> None:
        sentence = (
            f"{place}: {problem}"
            if place
            else re.sub("^(?:the|an?) ", lambda word: word[0].title(), problem)
        )
        super().__init__(f"{sentence}.", hint)


def unknown(kind: str, name: str, known: Iterable[str], place: str) -> ConfigError:
    import difflib

    known = sorted(known)
    near = difflib.get_close_matches(name.lower(), known, 1)
    hint = f"Did you mean {near[0]}?" if near else f"It can be one of: {', '.join(known)}."
    return ConfigError(place, f"unknown {kind} {name!r}", hint)


def plain_key(written: str) -> str:
    return written.lower().replace("-", "_")


def checked(layer: Layer, kind: type = BuildSettings) -> Values:
    """The values that a layer gives for the settings `kind`. None stands for not given."""
    keys = keys_of(kind)
    has_tables = kind is BuildSettings
    given = _known(layer.values, [*keys, *[SITE_KEY] * has_tables], (), layer)
    tables = enumerate(_as_list(given.pop(SITE_KEY, []))) if has_tables else ()
    values = {name: _converted(keys[name], value, (name,), layer) for name, value in given.items()}
    if checked_tables := [_site_table(table, (SITE_KEY, n), layer) for n, table in tables]:
        values[TABLES] = checked_tables
    return values


def _site_table(table: Any, at: Location, layer: Layer) -> Values:
    """The values of one `[[site]]` table, which may be just its base URL."""
    table = {"base_url": table} if isinstance(table, str) else table
    if not isinstance(table, Mapping):
        raise ConfigError(layer.place(at), "a site must be a table")
    keys = keys_of(BuildSettings)
    own = [name for name in keys if keys[name].option.per_site or name in OWN_LOGS]
    given = _known(table, own, at, layer)
    if "base_url" not in given:
        raise ConfigError(layer.place(at), "a site needs a base_url")
    return {
        name: _converted(keys[name], value, (*at, name), layer) for name, value in given.items()
    }


def _known(values: Mapping[str, Any], known: Iterable[str], at: Location, layer: Layer) -> Values:
    """The values that are not None, by their plain keys. An unknown key is refused."""
    for written in values:
        if (key := plain_key(written)) not in known:
            error = unknown("key", written, known, layer.place((*at, key)))
            if at and key in keys_of(BuildSettings):
                error.hint = f"Move it above the first [[{at[0]}]] or other such heading."
            raise error
    return {plain_key(written): value for written, value in values.items() if value is not None}


def _converted(key: Key, written: Any, at: Location, layer: Layer) -> Any:
    """One setting's value in its declared type, with `~` expanded in its paths."""
    plain, option = _spelled_out(written, key.type, at, layer), key.option
    is_local_path = Path in get_args(key.type)
    try:
        value = msgspec.convert(plain, str if is_local_path else key.type, strict=False)
        if option.check:
            option.check(value)
    except msgspec.ValidationError as error:
        raise _invalid(error, at, layer) from None
    except ValueError as error:
        raise ConfigError(layer.place(at), str(error)) from None
    if is_local_path:
        if value.startswith(("s3:/", "s3:\\")):
            raise UsageError(f"--{key.name.replace('_', '-')} must be a local path, and not in S3.")
        return Path(os.path.expanduser(value)) if value else None  # noqa: PTH111 (it never raises)
    if option.commas:
        return tuple(filter(None, (part.strip() for text in value for part in text.split(","))))
    return with_paths(value, os.path.expanduser) if option.role else value


def _invalid(error: msgspec.ValidationError, at: Location, layer: Layer) -> ConfigError:
    problem, _, path = str(error).partition(" - at `$")
    at += tuple(int(part) if part.isdigit() else part for part in re.findall(r"\w+", path))
    problem = problem.replace("Object missing required field", "it needs").replace("`", "")
    return ConfigError(
        layer.place(at), f"{at[-1]}: {problem}" if isinstance(at[-1], str) else problem
    )


def _spelled_out(value: Any, kind: Any, at: Location, layer: Layer) -> Any:
    """Undo the shorthands: one value for a list, a path for a table, any case for a choice."""
    if get_origin(kind) is tuple:
        items = enumerate(_as_list(value))
        return [_spelled_out(item, get_args(kind)[0], (*at, n), layer) for n, item in items]
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and kind in (Input, Url):
        value = {"path" if kind is Input else "href": value}
    if isinstance(value, Mapping) and kind in get_args(Entry):
        types = {field.name: field.type for field in fields(kind) if field.metadata != INTERNAL}
        entry = {
            name: _spelled_out(item, types[name], (*at, name), layer)
            for name, item in _known(value, types, at, layer).items()
        }
        return entry | {"place": layer.place(at)} if kind is Url else entry
    if isinstance(value, str) and (choices := _choices(kind)):
        if value.strip().lower() not in choices:
            raise unknown(str(at[-1]), value, choices, layer.place(at))
        return value.strip().lower()
    return value.isoformat() if hasattr(value, "isoformat") else value


def _as_list(value: Any) -> list[Any]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return list(value) if is_list else [value]


def _choices(kind: Any) -> list[str]:
    """The values of a Literal, even an optional one."""
    arguments = get_args(kind)
    nested = [choice for argument in arguments for choice in _choices(argument)]
    return [argument for argument in arguments if isinstance(argument, str)] + nested
