"""Narrow a report to some requests: as tests of lines, or of the rows that a state has stored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import and_

import polars as pl

from logmap.config.profile_settings import SliceSettings
from logmap.pages.filters import matches_any
from logmap.report.tables import kept_queries, spell_paths
from logmap.series import either
from logmap.traffic.agents import BOTS
from logmap.traffic.plan import Plan
from logmap.traffic.sieve import UrlTest
from logmap.traffic.wildcards import wildcards
from logmap.urls.queries import NUMBERED_PAGES, ROUTE_START, UNNAMED
from logmap.urls.site import Site, bare_host

_PLAIN_PREFIX = r"/[^*?\[]*\**"
"""Whether such a glob matches never depends on the query."""


@dataclass(frozen=True)
class Slice:
    """The requests that `--only`, `--exclude`, `--no-bots` and `--where` leave."""

    settings: SliceSettings
    site: Site
    """What a glob for the whole URL sees before the path, unless a line names another host."""
    ignores_case: bool
    has_hosts: bool
    """Whether lines name their host."""

    @property
    def reads_query(self) -> bool:
        """Whether the parameters that name pages must be known before a line can be tested."""
        return not all(re.fullmatch(_PLAIN_PREFIX, glob) for glob in self.settings.globs)

    def of_urls(self, keep_query: Sequence[str]) -> UrlTest | None:
        """Return the test that the globs make, if there are any."""
        if not (settings := self.settings).globs:
            return None
        reads_host = settings.reads_host and self.has_hosts
        columns = ["path", *["query"] * self.reads_query, *["host"] * reads_host]
        test = partial(self._has_wanted_url, keep_query=keep_query)
        origin = None if reads_host else self.site.origin
        return UrlTest(
            pl.struct(columns).map_batches(test, pl.Boolean, is_elementwise=True),
            wildcards(settings.only, settings.exclude, origin, self.ignores_case),
            _may_be_kept(keep_query) if self.reads_query else None,
        )

    def of_lines(self, zone: str) -> pl.Expr | None:
        """Return the other tests of the request columns, or None if every request passes."""
        tests, settings = [], self.settings
        if settings.no_bots:
            tests.append(~pl.col("is_bot"))
        if settings.where:
            from logmap.reading.sql import where_test

            tests.append(where_test(settings.where, zone))
        return reduce(and_, tests) if tests else None

    def of_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return a stored table's rows that pass those tests for which it has the columns."""
        if self.settings.globs and "path" in rows.columns:
            rows = rows.filter(self._wanted(rows))
        if self.settings.no_bots and "kind" in rows.columns:
            rows = rows.filter(~pl.col("kind").is_in(BOTS))
        return rows

    def of_listed(self, listed: pl.DataFrame) -> pl.DataFrame:
        """Return the URLs of a sitemap that the globs leave."""
        if not self.settings.globs:
            return listed
        return listed.filter(self._wanted(listed.select(path="target", host="listed_host")))

    def unsliceable(self, plan: Plan) -> frozenset[str]:
        """Return the names of the tables that lack a column which `of_rows` needs."""
        needed = {*["path"] * bool(self.settings.globs), *["kind"] * self.settings.no_bots}
        tables = plan.empty_tables.items() if needed else ()
        return frozenset(name for name, rows in tables if needed - set(rows.columns))

    def _has_wanted_url(self, requests: pl.Series, keep_query: Sequence[str]) -> pl.Series:
        """It may be called for every block, so only queries that may be kept are examined."""
        rows = requests.struct.unnest()
        paths = spell_paths(rows["path"], self.ignores_case)
        if self.reads_query:
            places = rows.select(_may_be_kept(keep_query)).to_series().arg_true()
            if len(places):
                found = kept_queries(rows["query"].gather(places), keep_query, self.ignores_case)
                paths.scatter(places, paths.gather(places) + ("?" + found["kept"]).fill_null(""))
        return self._wanted(rows.with_columns(paths))

    def _wanted(self, rows: pl.DataFrame) -> pl.Series:
        """Whether the globs leave each row, by its `path` as the report spells it."""
        (only, exclude), (only_urls, exclude_urls) = self._tests
        found = rows.lazy().with_columns(only=only, exclude=exclude)
        if self.settings.reads_host and "host" in rows.columns:
            host = pl.col("host").cast(pl.String)
            is_elsewhere = bare_host(host) != self.site.bare_host
            origin = pl.when(is_elsewhere).then(f"{self.site.scheme}://" + host).fill_null("")
            found = found.with_columns(path=origin + pl.col("path"))
        is_in = pl.col("only") | only_urls | (not self.settings.only)
        wanted = found.select(is_in & ~(pl.col("exclude") | exclude_urls))
        return wanted.collect(engine="in-memory").to_series()

    @cached_property
    def _tests(self) -> list[list[pl.Expr]]:
        """Those of `only` and `exclude`: first by their globs for paths, then by the others."""
        flags = "(?i)" * self.ignores_case
        return [
            [
                matches_any(
                    [it for it in globs if it.startswith("/") == of_paths], self.site, flags
                )
                for globs in (self.settings.only, self.settings.exclude)
            ]
            for of_paths in (True, False)
        ]


def _may_be_kept(keep_query: Sequence[str]) -> pl.Expr:
    """Whether a query has a kept name or value, a path, or an escape in any name."""
    names = "|".join(map(pl.escape_regex, (*keep_query, *NUMBERED_PAGES)))
    starts = [ROUTE_START, "[^=&]*%", *["[^=&]+(&|$)"] * (UNNAMED in keep_query)]
    return pl.col("query").str.contains(
        rf"(?i)(^|[&;])({names})([=&]|$)|(^|&)(amp;)?({either(starts)})"
    )
