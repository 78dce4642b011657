"""Make a command's flags from the sections of its settings, and its settings from those flags."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_origin

from cyclopts import Group, Parameter

from logmap.config import profile_settings
from logmap.config.commands import CommandSettings
from logmap.config.option import Key, Section, keys_of
from logmap.config.settings import PrintSettings, ReadSettings

Command = TypeVar("Command", bound=CommandSettings)
Class = TypeVar("Class", bound=type)

DIR, FILE, URL = (Parameter(metavar=name) for name in ("DIR", "FILE", "URL"))

Address = str | Path
"""It stays text, since a Path would spoil "s3://". Naming Path makes the shell complete files."""

Logs = Annotated[
    Address,
    Parameter(
        name="LOG",
        help="A file, folder, quoted glob or s3:// address, or - for standard input.",
    ),
]

_SECTIONS = sorted(
    Section.__subclasses__(), key=lambda it: it.__module__ != profile_settings.__name__
)
_GROUPS = {
    title: Group.create_ordered(title)
    for title in dict.fromkeys(section.title for section in _SECTIONS)
}
"""The headings of `--help`, a profile's own first, in the order of their sections."""


def under(section: type[Section]) -> Parameter:
    """Puts a flag that is no setting under a section's heading."""
    return Parameter(group=_GROUPS[section.title])


@dataclass(kw_only=True)
class Flags:
    config: Annotated[Path | None, under(ReadSettings), FILE] = None
    "A logmap.toml, or sitemap_gen's config.xml. By default ./logmap.toml, if there is one."
    json: Annotated[bool, under(PrintSettings)] = False
    "Print the result as JSON."

    def settings(self, kind: type[Command], logs: tuple[Address, ...]) -> Command:
        from logmap.config.resolve import DEFAULT_NAME, resolve

        given = {name: value for name, value in vars(self).items() if name in keys_of(kind)}
        config = self.config or (DEFAULT_NAME if os.path.isfile(DEFAULT_NAME) else None)
        return resolve(kind, given | {"logs": logs or None, "config": config})


def with_flags_of(kind: type, but: Collection[str] = ()) -> Callable[[Class], Class]:
    """Give a subclass of Flags a field for each setting of `kind`. None stands for not given."""

    def decorate(base: Class) -> Class:
        keys = (key for key in keys_of(kind).values() if key.option.has_flag)
        fields = [
            (key.name, _flag(key), field(default=None)) for key in keys if key.name not in but
        ]
        made: Any = make_dataclass(base.__name__, fields, bases=(base,), kw_only=True)
        made.__module__ = base.__module__
        flags: Class = Parameter(name="*")(made)
        return flags

    return decorate


def _flag(key: Key) -> Any:
    option, default = key.option, key.default
    shown = f"{default:,}" if isinstance(default, int) else default
    parameter = Parameter(
        help=option.help + (f" By default {shown}." if default else ""),
        metavar=option.metavar or None,
        alias=option.short or None,
        negative=option.negative or (),
        group=_GROUPS[key.section.title],
    )
    return Annotated[_typed_as(key), parameter]


def _typed_as(key: Key) -> Any:
    if key.type is bool:  # Shell completion would wait for the value of a `bool | None`.
        return bool
    if get_origin(key.type) is tuple:
        return (list[Address] if key.option.role else list[str]) | None
    if key.option.role:
        return Address | None
    return str | None if key.option.check else key.type | None
