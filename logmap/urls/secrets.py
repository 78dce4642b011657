"""Spot URLs that carry something personal or secret, and take session ids out of paths."""

import polars as pl

from logmap.series import fix_matching

_CERTAIN = "|".join(
    [
        r"(?i)[;/?&](jsessionid|phpsessid|sessionid|session_id|sid|cftoken)=",
        r"/\(([a-z]\([a-z0-9_-]{16,}\))+\)",  # ASP.NET's cookieless session.
        r"[a-z0-9_+-](@|%40)[a-z][a-z0-9-]*(\.[a-z0-9-]+)*\.[a-z]{2,}",
        r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    ]
)
# Each is the least that one of the tests in `_examine` needs.
SUSPECT = "|".join(
    [
        "[a-z][A-Z][A-Za-z0-9_-]*[a-z][A-Z]",
        "([0-9][A-Za-z][A-Za-z0-9]*){3}",
        "([0-9][A-Fa-f][0-9A-Fa-f]*){2}",
        f"(?:{_CERTAIN})",
    ]
)

_WORD = r"[A-Z]?[a-z]{3,}"
_SHORT_WORDS = "^([A-Z]([aeiouy][a-z]+|[a-z][aeiouy][a-z]*)|[AEIOU][a-z]+)+$"
"""Each has a vowel, as in `NewTaxLawForAll`."""
MAX_SHARE_OF_WORDS = 0.5


def carries_secret(paths: pl.Series) -> pl.Series:
    """A session id, an e-mail address, or a token: a long run that doesn't read as words."""
    suspects = paths.str.contains(SUSPECT)
    places = suspects.arg_true()
    return suspects.scatter(places, _examine(paths.gather(places))) if len(places) else suspects


def without_session_ids(paths: pl.Series) -> pl.Series:
    """Remove what is a query value in all but place: `;jsessionid=…`, and ASP.NET's `/(S(…))`.

    A link that was escaped once too often holds its whole query in its path, and loses that too.
    """
    paths = fix_matching(
        paths, "%3[Ff]", lambda some: some.str.replace(r"(%3[Ff]).*(=|%3[Dd]).*", "$1")
    )
    paths = fix_matching(
        paths, r"/\(", lambda some: some.str.replace(r"/\(([A-Z]\([\w-]+\))+\)", "")
    )
    return fix_matching(paths, ";", lambda some: some.str.replace_all(r"(;[^/;=]*=)[^/;]*", "$1"))


def _examine(paths: pl.Series) -> pl.Series:
    run = pl.element()
    outside_words = run.str.replace_all(_WORD, "").str.len_bytes() / run.str.len_bytes()
    is_base64 = (
        (run.str.count_matches("[a-z][A-Z]") >= 2)
        & (outside_words > 1 - MAX_SHARE_OF_WORDS)
        & ~run.str.contains(_SHORT_WORDS)
    )
    is_base36 = run.str.count_matches("[0-9][A-Za-z]") >= 3
    is_hex = run.str.count_matches("[0-9][A-Fa-f]") >= 2
    text = pl.col("path").str.replace_all("%[0-9A-F]{2}", "/")
    return (
        pl.DataFrame({"path": paths})
        .select(
            pl.col("path").str.contains(_CERTAIN)
            | text.str.extract_all(r"[A-Za-z0-9_-]{16,}").list.eval(is_base64).list.any()
            | text.str.extract_all(r"[A-Za-z0-9]{16,}").list.eval(is_base36).list.any()
            | text.str.extract_all(r"[0-9A-Fa-f]{24,}").list.eval(is_hex).list.any()
        )
        .to_series()
    )
