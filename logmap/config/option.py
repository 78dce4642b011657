"""How a setting is declared: as a field of a section, annotated with an Option.

Flags, the keys of logmap.toml and Python's keywords are all made from these fields. A field with no
Option is filled in by `resolve`, and nobody can write it.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import (
    MISSING,
    Field,
    FrozenInstanceError,
    dataclass,
    fields,
    is_dataclass,
    replace,
)
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar, dataclass_transform, get_args

from logmap.config.entries import Directory, Input

SITE = "{site}"
"""In a path, it stands for a site's host less `www.`."""

Settings = TypeVar("Settings")
"""A section, or a dataclass of sections."""


class Role(Enum):
    """What a run does with the path that a setting names."""

    INPUT = auto()
    OUTPUT = auto()
    PRIVATE_OUTPUT = auto()
    """It names withheld URLs, so it must stay out of a docroot."""
    PRIVATE_FOLDER = auto()


@dataclass(frozen=True)
class Option:
    """How a setting is written, and what follows from it."""

    help: str
    metavar: str = ""
    short: str = ""
    negative: str = ""
    """A flag that turns off what a config turns on."""
    has_flag: bool = True
    role: Role | None = None
    check: Callable[[Any], object] | None = None
    """Raises ValueError for a bad value."""
    commas: bool = False
    """Whether one value may hold several, between commas."""
    adds: bool = False
    """Whether a flag adds to the config's list. Replacing it could publish what that withholds."""
    chooses: bool = False
    """Whether a change of it may rightly remove most of the published pages."""
    per_site: bool = True
    """Whether a `[[site]]` table may set it."""


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Frozen:
    """Makes each subclass a frozen dataclass. They share methods, which are slow to generate."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, init=False, kw_only=True, eq=False, repr=False)

    def __init__(self, **values: Any) -> None:
        defaults = {each.name: each.default for each in fields(self)}  # type: ignore[arg-type]
        vars(self).update(defaults | values)
        if len(vars(self)) > len(defaults) or any(it is MISSING for it in vars(self).values()):
            raise TypeError(f"{type(self).__name__} can't be made of {', '.join(values)}")
        self.__post_init__()

    def __post_init__(self) -> None:
        """Raise UsageError if the values don't go together."""

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(name)


class Section(Frozen):
    """Settings that belong together."""

    title: ClassVar[str]
    """Its heading in `--help`."""


class Key(NamedTuple):
    """One setting, as it is declared."""

    name: str
    type: Any
    default: Any
    option: Option
    section: type[Section]


@cache
def _key(field: Field[Any], section: Any) -> Key | None:
    match get_args(field.type):
        case (value_type, Option() as option):
            return Key(field.name, value_type, field.default, option, section)
    return None


def keys_of(kind: Any) -> dict[str, Key]:
    """The settings of a section, or of all the sections in a dataclass, by name."""
    keys: dict[str, Key] = {}
    for field in fields(kind):
        if is_dataclass(field.type):
            keys |= keys_of(field.type)
        elif key := _key(field, kind):
            keys[field.name] = key
    return keys


def _all_values(settings: Any) -> Iterator[tuple[Key, Any]]:
    for field in fields(settings):
        value = getattr(settings, field.name)
        if is_dataclass(field.type):
            yield from _all_values(value)
        elif key := _key(field, settings.__class__):
            yield key, value


def values_of(settings: Any) -> Iterator[tuple[Key, Any]]:
    """Each setting that differs from its default, with its value."""
    return ((key, value) for key, value in _all_values(settings) if value != key.default)


def paths_of(settings: Any, *roles: Role) -> Iterator[tuple[str, str]]:
    """Each path that has one of some roles, with the name of its setting."""
    for key, value in _all_values(settings):
        if value and key.option.role in roles:
            for item in value if isinstance(value, tuple) else [value]:
                yield key.name, item.path if isinstance(item, Input | Directory) else str(item)


def assembled(kind: Any, values: Mapping[str, Any]) -> Any:
    """An instance of `kind`, each of whose sections takes its own fields from `values`."""
    return kind(
        **{
            field.name: assembled(field.type, values) if is_section else values[field.name]
            for field in fields(kind)
            if (is_section := is_dataclass(field.type)) or field.name in values
        }
    )


def with_paths(value: Any, change: Callable[[str], str]) -> Any:
    """The value of a setting that has a role, with `change` applied to each path in it."""
    if isinstance(value, tuple):
        return tuple(with_paths(item, change) for item in value)
    if isinstance(value, Input | Directory):
        return replace(value, path=change(value.path))
    return Path(change(str(value))) if isinstance(value, Path) else change(value)


def names_each_site(settings: Any) -> bool:
    """Whether `{site}` is in any of the paths that are a site's own."""
    return for_site(settings, "any") is not settings


def for_site(settings: Settings, host: str) -> Settings:
    """The settings with `host` in place of `{site}`, in all the paths that are a site's own."""
    whole: Any = settings
    changes = {}
    for field in fields(whole):
        value, key = getattr(whole, field.name), _key(field, whole.__class__)
        if is_dataclass(field.type):
            changes[field.name] = for_site(value, host)
        elif value and key and key.option.role and key.option.per_site:
            changes[field.name] = with_paths(value, lambda path: path.replace(SITE, host))
    changes = {name: new for name, new in changes.items() if new != getattr(whole, name)}
    return replace(whole, **changes) if changes else settings
