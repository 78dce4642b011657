"""Read logmap.toml."""

import os
import re
import tomllib
from collections import Counter
from pathlib import Path

from logmap.config.commands import BuildSettings
from logmap.config.layer import TABLES, ConfigError, Layer, Location, Values, checked, plain_key
from logmap.config.option import keys_of, with_paths

_HEADING_OR_KEY = re.compile(r"""\s*(?:\[+\s*([\w-]+)\s*\]|["']?([\w-]+)["']?\s*[=.])""")


def read_toml(path: Path, content: bytes) -> Values:
    try:
        text = content.decode("utf-8-sig")
        values = tomllib.loads(text)
    except UnicodeDecodeError:
        raise ConfigError(str(path), "it is not UTF-8", "Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r" \(at line (\d+).*", str(error))
        where = f"{path}:{line[1]}" if line else str(path)
        problem = str(error)[: line.start() if line else None]
        hint = (
            "Write a switch as true or false, and text in straight quotes. "
            "Put Windows paths and regexps in 'single' ones."
        )
        raise ConfigError(where, f"not valid TOML: {problem}", hint) from None

    lines = _lines_of(text)

    def place(at: Location) -> str:
        found = (lines[at[:depth]] for depth in (3, 2, 1) if at[:depth] in lines)
        return ":".join([str(path), *map(str, found)][:2])

    return relative_to(path.parent, checked(Layer(values, place)))


def _lines_of(text: str) -> dict[Location, int]:
    """The line of each key and each [[table]], which tomllib doesn't tell."""
    lines: dict[Location, int] = {}
    seen: Counter[str] = Counter()
    table: Location = ()
    for number, line in enumerate(text.split("\n"), 1):
        if match := _HEADING_OR_KEY.match(line):
            heading, key = map(plain_key, match.groups(default=""))
            if heading:
                table = (heading, seen[heading])
                seen[heading] += 1
                lines.setdefault((heading,), number)
            lines.setdefault((*table, key) if key else table, number)
    return lines


def relative_to(folder: Path, values: Values) -> Values:
    """Make the paths in some settings start from `folder`."""

    def moved(path: str) -> str:
        if folder == Path() or path == "-" or "://" in path:
            return path
        return os.path.join(folder, path)  # noqa: PTH118 (it keeps a trailing slash)

    paths = {name for name, key in keys_of(BuildSettings).items() if key.option.role}
    values = values | {name: with_paths(values[name], moved) for name in paths if values.get(name)}
    if TABLES in values:
        values[TABLES] = [relative_to(folder, table) for table in values[TABLES]]
    return values
