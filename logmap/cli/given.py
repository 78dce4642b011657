"""Turn what was typed into a command's settings, and read a plain command line without cyclopts.

Loading cyclopts and declaring the flags would be an eighth of a small build's time.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_origin

from logmap.config.commands import CommandSettings
from logmap.config.option import Key, keys_of

Command = TypeVar("Command", bound=CommandSettings)

Given = Mapping[str, Any]
"""The values of flags, by the names of their settings. None stands for not given."""


def settings_of(kind: type[Command], logs: Sequence[str | Path], flags: Given) -> Command:
    """The settings of a command. The flags may also have `config`, and others that are ignored."""
    from logmap.config.resolve import DEFAULT_NAME, resolve

    keys = keys_of(kind)
    given = {name: value for name, value in flags.items() if name in keys}
    config = flags.get("config") or (DEFAULT_NAME if os.path.isfile(DEFAULT_NAME) else None)
    return resolve(kind, given | {"logs": logs or None, "config": config})


def read_plainly(kind: type, arguments: Sequence[str]) -> tuple[list[str], Given] | None:
    """The logs and flags, if all are logs, `--switch` or `--flag text`. Else None, for cyclopts."""
    keys = {flag: key for key in keys_of(kind).values() for flag in _plain_spellings(key)}
    logs, words = list[str](), iter(arguments)
    flags: dict[str, Any] = {}
    for word in words:
        if _is_plain(word):
            logs.append(word)
        elif not (key := keys.get(word)):
            return None
        elif get_origin(key.type) is tuple and _is_plain(value := next(words, "")):
            flags.setdefault(key.name, []).append(value)
        elif get_origin(key.type) is tuple or key.name in flags:
            return None
        elif key.type is bool:
            flags[key.name] = True
        elif _is_plain(value := next(words, "")):
            flags[key.name] = value
        else:
            return None
    return logs, flags


def _plain_spellings(key: Key) -> list[str]:
    """The names of a switch or of a flag that takes any text. A number or a choice has none."""
    option = key.option
    is_text = option.role or option.check or key.type == str | None
    if option.has_flag and (is_text or key.type is bool or get_origin(key.type) is tuple):
        return [f"--{key.name.replace('_', '-')}", *filter(None, [option.short])]
    return []


def _is_plain(word: str) -> bool:
    """Whether cyclopts would take a word for nothing but its text."""
    return word.strip()[:1] not in ("", "-", "[", "{") and word.lower() not in ("none", "null")
