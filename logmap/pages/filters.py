"""Match URLs against the owner's wildcards and regexps."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import polars as pl

from logmap.config.entries import Filter
from logmap.config.settings import RuleSettings
from logmap.series import computed, either
from logmap.urls.normal_form import normalise_text
from logmap.urls.site import Site

SAMPLED_MATCHES = 500

_GLOB_PART = re.compile(r"(\*+|\?|\[!?[^\]\[]+\])")
_DIFFERS_IN_POLARS = re.compile(r"\{,|\[.*(\[[^:]|&&|--|~~).*\]|\\[<>]")


def first_match(cases: Sequence[tuple[str, bool]], text: pl.Expr) -> pl.Expr:
    """The verdict of the first regex that matches; False if none does."""
    all_compile = _compiles(either(regex for regex, _ in cases))

    def suits_polars(regex: str) -> bool:
        """Regexps are Python's. Polars lacks lookaround and backreferences, and joins no names."""
        is_alike = not (_DIFFERS_IN_POLARS.search(regex) or "(?P<" in regex)
        return is_alike and (all_compile or _compiles(regex))

    verdicts = []
    for (verdict, is_fast), run in groupby(cases, lambda case: (case[1], suits_polars(case[0]))):
        regexes = [regex for regex, _ in run]
        if is_fast:
            matches = text.str.contains(either(regexes))
        else:
            matches = _search_in_python(regexes, text)
        verdicts.append(pl.when(matches).then(verdict))
    return pl.coalesce(*verdicts, False)


@lru_cache(16)
def _compiles(regex: str) -> bool:
    try:
        pl.Series([""]).str.contains(regex)
    except pl.exceptions.ComputeError:
        return False
    return True


def _search_in_python(regexes: Sequence[str], text: pl.Expr) -> pl.Expr:
    searches = [re.compile(regex).search for regex in regexes]

    def matches(texts: pl.Series) -> pl.Series:
        return pl.Series(
            [any(search(each) for search in searches) for each in texts], dtype=pl.Boolean
        )

    return text.map_batches(matches, pl.Boolean, is_elementwise=True)


def _glob_regex(glob: str, origin: str) -> str:
    """A glob that starts with `/` is for the path after `origin`, with or without its query."""
    regex = ""
    for index, part in enumerate(_GLOB_PART.split(glob)):
        if index % 2 == 0:
            regex += pl.escape_regex(normalise_text(part))
        elif part.startswith("["):
            members = re.findall(r"(.)(?:-(.))?", part[1:-1].removeprefix("!") or "!")
            ranges = (f"{re.escape(min(a, b or a))}-{re.escape(max(a, b))}" for a, b in members)
            regex += f"[{'^' * part.startswith('[!')}{''.join(ranges)}]"
        else:
            regex += "." if part == "?" else ".*"
    if glob.startswith("/"):
        return rf"^{pl.escape_regex(origin)}{regex}(\?.*)?$"
    return f"^{regex}$"


def matches_any(globs: Sequence[str], site: Site, flags: str = "") -> pl.Expr:
    def matches(some: list[str], text: pl.Expr) -> pl.Expr:
        return first_match([(flags + _glob_regex(glob, ""), True) for glob in some], text)

    # Most are for paths, and so need no URL to be put together.
    of_paths = [glob for glob in globs if glob.startswith("/")]
    of_urls = [glob for glob in globs if not glob.startswith("/")]
    return matches(of_paths, pl.col("path")) | matches(of_urls, site.url_of(pl.col("path")))


def is_filtered_out(settings: RuleSettings, site: Site, ignore_case: bool) -> pl.Expr:
    flags = "(?i)" if ignore_case else ""

    def regex(filter: Filter) -> str:
        return (
            filter.pattern
            if filter.type == "regexp"
            else flags + _glob_regex(filter.pattern, site.origin)
        )

    cases = [(regex(filter), filter.action == "drop") for filter in settings.filter]
    dropped = first_match(cases, site.url_of(pl.col("path")))
    dropped |= matches_any(settings.exclude, site, flags)
    return dropped | ~matches_any(settings.only, site, flags) if settings.only else dropped


def idle_globs(globs: Sequence[str], paths: pl.Series, site: Site, ignore_case: bool) -> list[str]:
    """The globs that match none of a site's paths.

    One search finds what any of them matches. Each is tried alone only on a sample of that, and
    those that fail search again together.
    """
    flags, idle = "(?i)" if ignore_case else "", list(dict.fromkeys(globs))
    rows = paths.to_frame("path")

    def is_found(glob: str) -> pl.Expr:
        text = pl.col("path" if glob.startswith("/") else "url")
        return text.str.contains(flags + _glob_regex(glob, "")).any()

    while idle and len(rows := rows.filter(computed(rows, matches_any(idle, site, flags)))):
        step = len(rows) // SAMPLED_MATCHES + 1
        some = rows.gather_every(step).with_columns(url=site.url_of(pl.col("path")))
        found = some.select(is_found(glob).alias(str(n)) for n, glob in enumerate(idle)).row(0)
        idle = [glob for glob, has_match in zip(idle, found, strict=True) if not has_match]
        if step == 1:
            break
    return idle
