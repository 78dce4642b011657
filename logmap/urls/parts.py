"""Split columns of URLs into their parts. Nothing here decodes or normalises a path."""

import polars as pl

_HTTP = "(?i-u:https?)"
_HOST = r"\[[0-9A-Fa-f:.]+\]|[^/?#@:\[\]]+"
_CREDENTIALS = "(?:[^/?#]*@)?"

# No character could belong to two parts, so the regex engine needs just one pass.
_PARTS = (
    f"(?s)^(?:(?<scheme>{_HTTP})://(?<host>{_HOST})(?::(?<port>[0-9]+))?)?"
    r"(?<path>/[^?#]*)?(?:\?(?<query>[^#]*))?(?:#(?<fragment>.*))?$"
)

url_of_row = pl.concat_str("path", "query", separator="?", ignore_nulls=True).alias("url")
"""A row's `path` with its `query`, if it has one."""


def split_url(url: pl.Expr) -> pl.Expr:
    """A struct of `scheme`, `host`, `port`, `path`, `query` and `fragment`, less their delimiters.

    `url` is an http or https URL, or a link such as `/a?b` that has no scheme and no host. A part
    that it lacks is null. For any other text, and for a URL with a user name, all parts are null.
    The scheme and the host are in lower case.
    """
    parts = url.str.extract_groups(_PARTS)
    return parts.struct.with_fields(pl.field(["scheme", "host"]).str.to_lowercase())


def host_of(url: pl.Expr) -> pl.Expr:
    """The host of a URL of any scheme, such as `android-app:`, in lower case. Null if none."""
    return url.str.extract(
        f"^(?i-u:[a-z][a-z0-9+.-]*)://{_CREDENTIALS}({_HOST})"
    ).str.to_lowercase()


def origin_of(url: pl.Expr) -> pl.Expr:
    """All that precedes the path of an http or https URL, as it is written. Null for other text."""
    return url.str.extract(rf"^\s*({_HTTP}://[^/?#\s]+)")


def is_http_url(url: pl.Expr) -> pl.Expr:
    """Whether the text is a whole http or https URL, with a well-formed host and port."""
    return url.str.contains(f"^{_HTTP}://(?:[^/?#@]*@)?(?:{_HOST})(?::[0-9]{{1,5}})?(?:[/?#]|$)")
