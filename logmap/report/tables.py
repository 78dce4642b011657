"""What the profile's tables share: the keys that describe a request, and how a URL is spelled.

All the tables have one context, so a line's few-valued columns are interned only once. The
query is not among them: numbered pages would multiply the contexts by the user agents.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from logmap.logs.statuses import WITH_CONTENT
from logmap.series import fix_matching
from logmap.traffic.agents import describe_agents
from logmap.traffic.networks import mask_address
from logmap.traffic.plan import Table, merge_rows
from logmap.urls.normal_form import normalise_paths, normalise_text
from logmap.urls.queries import UNNAMED, classify_queries
from logmap.urls.secrets import carries_secret, without_session_ids

SERVED = 200
"""The `outcome` of any 2xx or 304. Another answer's outcome is its status."""

URL_SUBJECT = ("query", "path")
URL_KEYS = ("host", "ignores_case")
"""A table of URLs has this subject and these keys, and calls `spell_urls` in its `reduce`."""

_MAY_BE_RESPELLED = r"[^0-9A-Za-z/._~,+=@-]|/\."
"""Finds every path that `spell_paths` would change, and few others."""
_REQUEST_KEYS = (
    "status",
    "outcome",
    "method",
    "host",
    "ignores_case",
    "is_plain",
    "has_content",
    "agent",
    "kind",
    "crawler",
    "browser",
    "system",
)


def _classify(requests: pl.DataFrame) -> pl.DataFrame:
    """Return the keys that a table may choose from, for each distinct context.

    A request `is_plain` if it is a GET or HEAD, with no parameter but those that its URL keeps.
    The second half is judged later, by `keeping_queries`.
    """
    status = pl.col("status")
    return requests.with_columns(
        mask_address(pl.col("host")).cast(pl.Categorical),
        *describe_agents(requests["agent"]),
        outcome=pl.when((status // 100 == 2) | (status == 304)).then(SERVED).otherwise(status),
        is_plain=pl.col("method").fill_null("GET").is_in(["GET", "HEAD"]),
        has_content=status.is_in(WITH_CONTENT),
    )


@dataclass(frozen=True)
class OfQueries:
    """A `reduce` that has no use for the rows without a query, which are most."""

    reduce: Callable[[pl.DataFrame], pl.DataFrame]

    def __call__(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.reduce(rows)


def keeping_queries(table: Table, keep_query: Sequence[str]) -> Table:
    """Return the table with a step before its `reduce` that cuts `query` down to what is `kept`.

    `dropped` then names the other parameters that don't track. A `referrer` is cut likewise.
    """
    if "query" not in table.subjects:
        return table
    return replace(table, reduce=partial(_keep_queries, keep_query=keep_query, then=table.reduce))


def _keep_queries(
    rows: pl.DataFrame,
    keep_query: Sequence[str],
    then: Callable[[pl.DataFrame], pl.DataFrame] | None,
) -> pl.DataFrame:
    if isinstance(then, OfQueries):
        rows = rows.drop_nulls("query")
    places, ignore_case = rows["query"].is_not_null().arg_true(), bool(rows["ignores_case"].any())
    found = kept_queries(rows["query"].gather(places), keep_query, ignore_case)
    rows = rows.with_columns(
        kept=rows["query"].scatter(places, found["kept"]),
        dropped=rows["query"].scatter(places, found["parameters"]),
    ).drop("query")
    if "is_plain" in rows.columns:
        rows = rows.with_columns(rows["is_plain"].scatter(places.filter(found["removed"]), False))
    if "referrer" in rows.columns:
        cut = partial(_with_kept_queries, keep_query=keep_query, ignore_case=ignore_case)
        rows = rows.with_columns(referrer=fix_matching(rows["referrer"], "[#?]", cut))
    return then(rows) if then else rows


def _with_kept_queries(urls: pl.Series, keep_query: Sequence[str], ignore_case: bool) -> pl.Series:
    pages, queries = urls.str.replace("(?s)#.*", "").str.splitn("?", 2).struct.unnest()
    return pages + ("?" + kept_queries(queries, keep_query, ignore_case)["kept"]).fill_null("")


def kept_queries(queries: pl.Series, keep_query: Sequence[str], ignore_case: bool) -> pl.DataFrame:
    """Return the part of each query that is `kept` in its URL, and whether any was `removed`.

    For a server that ignores case, the names of parameters are put in lower case.
    """
    keep = [*map(normalise_text, keep_query)]
    found = classify_queries(queries, keep, ignore_case)
    # Where values without a name are one script's pages, they may be another's tokens.
    if UNNAMED in keep and len(places := carries_secret("?" + found["kept"]).arg_true()):
        named = [name for name in keep if name != UNNAMED]
        safe = classify_queries(queries.gather(places), named, ignore_case)
        found = pl.DataFrame([column.scatter(places, safe[column.name]) for column in found])
    if not ignore_case:
        return found
    name, value = pl.element().str.replace("=.*", ""), pl.element().str.replace("^[^=]*", "")
    parts = pl.col("kept").str.split("&").list.eval(name.str.to_lowercase() + value)
    return found.with_columns(parts.list.join("&"))


profile_table = partial(Table, context=("method", "host", "status", "agent"), classify=_classify)


def table_by_keys(name: str, keys: tuple[str, ...]) -> Table:
    """Declare a table of requests, bytes and the last time, by some of the keys of `_classify`.

    Such tables differ only in `reduce`, so they are all counted as one.
    """
    return profile_table(
        name,
        subject=(),
        measures=("bytes", "last"),
        reduce=partial(_merge_by, keys=keys),
        spill_by=keys[0],
    )


def _merge_by(rows: pl.DataFrame, keys: tuple[str, ...]) -> pl.DataFrame:
    # Keys that the plan has added, such as the day, stay.
    rows = rows.with_columns(pl.col("host").cast(pl.String))
    return merge_rows([rows.select(*keys, pl.exclude(_REQUEST_KEYS))])


def spell_paths(paths: pl.Series, ignore_case: bool) -> pl.Series:
    """Put paths in normal form, without session ids."""
    paths = fix_matching(
        paths.fill_null("-"),
        _MAY_BE_RESPELLED,
        lambda some: without_session_ids(normalise_paths(some)),
    )
    return paths.str.to_lowercase() if ignore_case else paths


def spell_urls(rows: pl.DataFrame) -> pl.DataFrame:
    """Spell each `path`, with the `kept` query after it."""
    paths = spell_paths(rows["path"], bool(rows["ignores_case"].any()))
    if rows["kept"].count():
        paths = paths + ("?" + rows["kept"]).fill_null("")
    return rows.with_columns(path=paths).drop("kept", "dropped", "has_content", strict=False)


def spell_urls_marking_queries(rows: pl.DataFrame) -> pl.DataFrame:
    """Spell the URLs, and note which of them `lost_query`: a parameter that may have mattered."""
    return spell_urls(rows.with_columns(lost_query=pl.col("dropped").is_not_null()))


def with_lost_query(path: pl.Expr) -> pl.Expr:
    """End a path with a sign that the URL had parameters which are not shown."""
    return path + pl.when(path.str.contains("?", literal=True)).then(pl.lit("&…")).otherwise(
        pl.lit("?…")
    )


URLS = profile_table(
    "urls",
    subject=URL_SUBJECT,
    keys=(*URL_KEYS, "outcome", "kind", "crawler", "is_plain", "has_content"),
    measures=("bytes", "first", "last"),
    reduce=spell_urls_marking_queries,
    spill_by="path",
)
