"""Turn distinct raw values into request columns, undoing what the server did to them.

A raw value has one character for each byte of the log.
"""

import string
from collections.abc import Callable, Mapping
from functools import cache
from urllib.parse import unquote

import polars as pl

from logmap.logs.fields import Field
from logmap.logs.host_names import logged_hosts
from logmap.logs.layout import Dialect
from logmap.series import fix_matching, replace_each
from logmap.urls.normal_form import (
    SUB_DELIMITERS,
    UNRESERVED,
    all_bytes_but,
    any_but,
    encode_file_paths,
    escapes,
)

_BACKSLASH_ESCAPES = {
    f"\\x{high}{low}": chr(int(high + low, 16))
    for high in string.hexdigits
    for low in string.hexdigits
} | {f"\\{name}": value for name, value in zip('"\\bfnrtv', '"\\\b\f\n\r\t\v', strict=True)}
_BACKSLASH_ESCAPES |= {f"\\u{code:04X}": chr(code) for code in range(32)}  # nginx's escape=json.

# What browsers leave as it is, by the WHATWG URL standard.
_SENT_IN_PATH = UNRESERVED + SUB_DELIMITERS + ":@/%[]|"
_SENT_IN_QUERY = _SENT_IN_PATH + "?^`{}"

_SCHEME_OF_PORT = {"80": "http", "443": "https"}
_ADDED_BY_IIS = r"(^|&)(X-ARR-[A-Z-]+|SERVER-STATUS)=[^&]*"
"""What IIS appends to the query that it logs, when it is a proxy."""
_REAL_PLUS = r"[A-Za-z]\+\+([^+\w]|$)"
"""As in `c++`: few words end in two spaces."""
_NOBODY = (
    r'(?i)^(""|0|anon|anonymous ?(user)?|unauthenticated|unknown|undefined|\(?(null|nil|none)\)?)$'
)
"""What is logged as the user when nobody has logged in. Apache's empty name is `""`."""
_PORT = r":(\d*)$"

Raw = Mapping[Field, pl.Series]


def decode(column: str, raw: Raw, dialect: Dialect) -> pl.Series:
    """One text column, or `status`, from the raw values of its fields."""
    if column == "scheme" and dialect.tls_for_scheme:
        is_tls = raw[Field.SCHEME].is_not_null()
        return is_tls.replace_strict({True: "https", False: "http"}).alias(column)
    if column == "scheme":
        return _scheme(raw).alias(column)
    values = raw[Field[column.upper()]]
    if dialect.encoded_twice:
        values = values.str.replace_all("%25", "%", literal=True)
    return _DECODERS.get(column, _text)(values, dialect).alias(column)


def _text(values: pl.Series, dialect: Dialect) -> pl.Series:
    def read(some: pl.Series) -> pl.Series:
        if dialect.backslash_escapes:
            some = replace_each(some, _BACKSLASH_ESCAPES)
        return pl.Series([text.encode("latin-1").decode(errors="replace") for text in some])

    return fix_matching(values, r"[\\\x80-\xff]", read)


def _agent(values: pl.Series, dialect: Dialect) -> pl.Series:
    values = _text(values, dialect)
    if dialect.encoded_twice or dialect.relative_path:
        return fix_matching(values, "%", _unquoted)
    return values.str.replace_all("+", " ", literal=True) if dialect.plus_for_space else values


def _referrer(values: pl.Series, dialect: Dialect) -> pl.Series:
    values = _text(values, dialect)
    return fix_matching(values, "^[a-z-]+%3[Aa]", _unquoted) if dialect.relative_path else values


def _unquoted(values: pl.Series) -> pl.Series:
    return pl.Series(map(unquote, values))


def _user(values: pl.Series, dialect: Dialect) -> pl.Series:
    names = _text(values, dialect)
    return names.set(names.str.contains(_NOBODY).fill_null(False), None)


def _client(values: pl.Series, dialect: Dialect) -> pl.Series:
    """The client's address without its port. Of a list, the first: furthest from the server."""
    with_port = r"^(.*):\d+$" if dialect.absolute_targets else r"^([\d.]+|\[.*\]):\d+$"

    def bare(values: pl.Series) -> pl.Series:
        values = fix_matching(_text(values, dialect), ",", lambda it: it.str.replace(",.*", ""))
        return fix_matching(
            values, with_port, lambda some: some.str.extract(with_port).str.strip_chars("[]")
        )

    return fix_matching(values, "[^0-9.]", bare)


def _query(values: pl.Series, dialect: Dialect) -> pl.Series:
    # Apache's %q starts with the "?".
    if dialect.bare_path or (dialect.decoded_path and dialect.backslash_escapes):
        values = values.str.strip_prefix("?")
    if dialect.ignores_case:
        values = fix_matching(values, _ADDED_BY_IIS, _without_additions)
    return _as_sent(values, _SENT_IN_QUERY, dialect)


def _without_additions(queries: pl.Series) -> pl.Series:
    return queries.str.replace_all(_ADDED_BY_IIS, "").str.strip_prefix("&").replace("", None)


def _host(values: pl.Series, dialect: Dialect) -> pl.Series:
    names = _text(logged_hosts(values), dialect).str.to_lowercase().str.replace(_PORT, "")
    return names.str.strip_suffix(".")


def _scheme(raw: Raw) -> pl.Series:
    port = logged_hosts(raw[Field.HOST]).str.extract(_PORT).fill_null(raw[Field.PORT])
    implied = port.replace_strict(_SCHEME_OF_PORT, default=None, return_dtype=pl.String)
    return raw[Field.SCHEME].str.to_lowercase().fill_null(implied)


@cache
def _encoding_table(sent: str, backslash_escapes: bool) -> dict[str, str]:
    table = escapes(all_bytes_but(sent))
    if backslash_escapes:
        return {
            escape: table.get(byte, byte) for escape, byte in _BACKSLASH_ESCAPES.items()
        } | table
    return table


def _as_sent(values: pl.Series, sent: str, dialect: Dialect) -> pl.Series:
    """Percent-encode, and drop the fragment that only careless robots send."""
    table = _encoding_table(sent, dialect.backslash_escapes)

    def encode(some: pl.Series) -> pl.Series:
        return replace_each(some.str.replace("(?s)#.*", ""), table)

    return fix_matching(values, any_but(sent), encode)


def _path(values: pl.Series, dialect: Dialect) -> pl.Series:
    if dialect.relative_path:
        values = "/" + values.fill_null("").str.strip_prefix("/")
    if dialect.bare_path:  # A `#` was decoded, but `%41` is far likelier to be an escape.
        values = fix_matching(values, "#", lambda some: some.str.replace_all("#", "%23"))
    if not dialect.decoded_path:
        return _as_sent(values, _SENT_IN_PATH, dialect)
    if dialect.backslash_escapes:
        values = fix_matching(values, r"\\", lambda some: replace_each(some, _BACKSLASH_ESCAPES))
    if dialect.plus_for_space:
        values = fix_matching(values, "[+]", _with_spaces)
    return encode_file_paths(values)


def _with_spaces(paths: pl.Series) -> pl.Series:
    """IIS's paths with a space for each plus, but for those that seem to have real ones."""
    return paths.zip_with(paths.str.contains(_REAL_PLUS), paths.str.replace_all("[+]", " "))


_DECODERS: dict[str, Callable[[pl.Series, Dialect], pl.Series]] = {
    "agent": _agent,
    "client": _client,
    "host": _host,
    "path": _path,
    "query": _query,
    "referrer": _referrer,
    "status": lambda values, _: values.cast(pl.Int16),
    "user": _user,
}
