"""Percent-encoding, and RFC 3986's normal form of paths and queries."""

import re
import string
from collections.abc import Iterable

import polars as pl

from logmap.series import fix_matching, replace_each

MAX_URL_LENGTH = 2047
"""The sitemap protocol wants fewer than 2,048 characters."""

UNRESERVED = string.ascii_letters + string.digits + "-._~"
SUB_DELIMITERS = "!$&'()*+,;="
_IN_PATH = UNRESERVED + SUB_DELIMITERS + ":@/"
_DOT_SEGMENT = r"/\.\.?(/|$)"


def escapes(characters: Iterable[str]) -> dict[str, str]:
    """A table from each character, which stands for one byte, to its percent-encoding."""
    return {character: f"%{ord(character):02X}" for character in characters}


def all_bytes_but(kept: str) -> list[str]:
    return [chr(code) for code in range(256) if chr(code) not in kept]


def any_but(kept: str) -> str:
    """A regex for one character that is not in `kept`."""
    return "[^" + "".join(rf"\x{ord(character):02x}" for character in kept) + "]"


def as_bytes(text: str) -> str:
    """The UTF-8 of `text`, as a string with one character for each byte."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def encode_file_paths(paths: pl.Series) -> pl.Series:
    """The URL path that serves each file. Every character stands for one byte."""
    table = escapes(all_bytes_but(_IN_PATH))
    return fix_matching(paths, any_but(_IN_PATH), lambda some: replace_each(some, table))


_NORMAL_ESCAPES = {
    f"%{high}{low}": character if character in UNRESERVED else f"%{high}{low}".upper()
    for high in string.hexdigits
    for low in string.hexdigits
    for character in [chr(int(high + low, 16))]
} | escapes(all_bytes_but(_IN_PATH + "?"))
_NEEDLESS_ESCAPE = "|".join(escapes(UNRESERVED).values())
_ABNORMAL_ESCAPE = f"%([^0-9A-F]|.[^0-9A-F]|.?$)|{_NEEDLESS_ESCAPE}"
_ABNORMAL_PART = f"{any_but(_IN_PATH + '?%')}|{_ABNORMAL_ESCAPE}"
ABNORMAL_PATH = f"{any_but(_IN_PATH + '%')}|{_ABNORMAL_ESCAPE}|{_DOT_SEGMENT}"
"""A regex for the paths that aren't in normal form, and for those with a query."""


def normalise_escapes(parts: pl.Series) -> pl.Series:
    """Percent-encode just what a URL may not hold, in upper case. `parts` are ASCII."""
    return fix_matching(parts, _ABNORMAL_PART, lambda some: replace_each(some, _NORMAL_ESCAPES))


def normalise_paths(paths: pl.Series) -> pl.Series:
    """RFC 3986's normal form of absolute paths that are already ASCII."""
    return fix_matching(
        paths,
        ABNORMAL_PATH,
        lambda some: fix_matching(normalise_escapes(some), _DOT_SEGMENT, _remove_dot_segments),
    )


def _remove_dot_segments(paths: pl.Series) -> pl.Series:
    return pl.Series([_resolve(path) for path in paths], dtype=pl.String)


def _resolve(path: str) -> str:
    kept: list[str] = []
    start, *segments = path.split("/")
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/".join([start, *kept, *([""] if segments[-1] in (".", "..") else [])])


def normalise_targets(targets: pl.Series) -> pl.Series:
    """The normal form of paths with their queries, as someone typed them in any script."""

    def normalise(some: pl.Series) -> pl.Series:
        joined = some.str.replace("#.*", "").str.replace_all(r"[\t\r\n]", "").str.strip_chars_end()
        some = pl.Series(as_bytes(joined.str.join("\n").item()).split("\n"))
        path, query = some.str.splitn("?", 2).struct.unnest()
        query = normalise_escapes(query.replace("", None))
        return normalise_paths(path) + ("?" + query).fill_null("")

    return fix_matching(targets, ABNORMAL_PATH, normalise)


def normalise_text(text: str) -> str:
    """Spell a pattern or a part of a URL, as someone typed it, the way that URLs are spelled."""
    return re.sub(
        "(?s)%[0-9A-Fa-f]{2}|.", lambda it: _NORMAL_ESCAPES.get(it[0], it[0]), as_bytes(text)
    )
