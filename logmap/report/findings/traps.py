"""Find crawl traps: endless URLs that crawlers spend their requests on, and people don't visit."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from logmap.config.findings import FindingKind
from logmap.report.findings.finding import (
    MAX_EXAMPLES,
    Finding,
    date,
    listing,
    percent,
    place,
    quoted,
)
from logmap.report.findings.rhythm import Hours
from logmap.report.panel import Row
from logmap.report.panels.content import is_asset_or_robots, with_urls
from logmap.report.ranking import busiest
from logmap.report.tables import URLS, OfQueries, spell_urls
from logmap.report.view import Gathered, Partition, View
from logmap.traffic.agents import Kind
from logmap.traffic.columns import section_of
from logmap.traffic.plan import merge_rows

MIN_REQUESTS = 300
MIN_SHARE = 0.1
"""Of all the requests of search and AI crawlers."""
MIN_URLS = 200
MAX_VISITED = 0.02
"""The share of a trap's URLs that people may have asked for."""
MAX_FETCHES_OF_EACH = 10
MIN_CRAWLS_A_VISIT = 3
MIN_VARIANTS = 50
"""A query's values are not counted, so a path's requests stand for its variants."""
MIN_DEPTH = 5
MAX_DEPTH = 7
"""Of a real page with a title. Deeper ones come from a relative link that repeats."""

requests, url, first, last, way = map(pl.col, ("requests", "url", "first", "last", "way"))
crawled, visited, visits = map(pl.col, ("crawled", "visited", "visits"))
_is_crawl = pl.col("kind").is_in([Kind.SEARCH, Kind.AI])
_is_visit = pl.col("kind") == Kind.PERSON.value
_is_served = pl.col("outcome") < 300

_ENDS_IN_TITLE = r"(?i)^[^?]*(/|\?[^=&]*=)[^/?&=]*[a-z]{2}([-_][a-z0-9%]+){2}[^/?&=]*/?$"
"""A person wrote such a name, so it is an archive's page however few people read it."""
_PAGE_NUMBER = "(?:page|paged|pg|seite|pagina)"
_ENDS_IN_PAGE_NUMBER = rf"(?i)[/?&_-]{_PAGE_NUMBER}[/=_-]?[0-9]{{1,4}}(/|\.html?)?$"
"""A list of older posts. One that runs to five digits most likely has no end."""
_IS_ARCHIVE = (
    pl.col("is_plain")
    & url.str.contains(f"{_ENDS_IN_TITLE}|{_ENDS_IN_PAGE_NUMBER}")
    & (url.str.count_matches("/", literal=True) < MAX_DEPTH)
)
_PARAMETERS, _BY_NAME = "parameters", "that differ by name"
_WAY = (
    pl.when(~pl.col("is_plain"))
    .then(pl.lit(_PARAMETERS))
    .when(url.str.contains("?", literal=True))
    .then(pl.lit("that differ by their query"))
    .when(url.str.contains(r"/[0-9][0-9/_-]*(\.html?)?$"))
    .then(pl.lit("that differ by a number"))
    .when(url.str.count_matches("/", literal=True) >= MIN_DEPTH)
    .then(pl.lit("that are deeply nested"))
    .otherwise(pl.lit(_BY_NAME))
)
"""How the URLs that a program makes up may vary."""


def _crawled_queries(rows: pl.DataFrame) -> pl.DataFrame:
    some = rows.filter(_is_crawl, _is_served, pl.col("dropped").is_not_null())
    named = some.with_columns(parameters="dropped")
    return merge_rows([spell_urls(named).drop("outcome", "crawler", "is_plain", "bytes")])


CRAWLED_QUERIES = replace(URLS, name="crawled_queries", reduce=OfQueries(_crawled_queries))
"""The names of the parameters that crawlers sent. It is counted as one with `URLS`."""


def _members(rows: pl.DataFrame, *conditions: pl.Expr) -> pl.LazyFrame:
    """Return those of some rows that a trap may hold, with their `way` and `section`."""
    some = rows.filter(_is_served, *conditions).lazy().filter(~_IS_ARCHIVE)
    return some.with_columns(way=_WAY, section=section_of(url))


def _families(partition: Partition) -> pl.DataFrame:
    pages = _members(partition.shared(with_urls), _is_crawl).filter(~is_asset_or_robots(url))
    return pages.group_by("way", "section").agg(requests.sum()).collect()


FAMILIES = Gathered(URLS, _families, spill_by="section")
"""The crawls of pages, by the way in which their URLs vary and their section."""


def _members_under(view: View, sections: list[str]) -> Iterator[pl.LazyFrame]:
    is_under = pl.any_horizontal(url.str.starts_with(each) for each in sections)
    for rows in view.partitions(URLS):
        yield _members(with_urls(Partition(rows, view)), _is_crawl | _is_visit, is_under)


def _suspects(view: View, enough: float) -> list[Row]:
    """Return the families that are crawled enough, and far more than they are visited."""
    keys = ["way", "section"]
    sums = (rows.group_by(keys).agg(requests.sum()) for rows in view.partitions(FAMILIES))
    if not (large := [it for rows in sums for it in rows.filter(requests >= enough).to_dicts()]):
        return []
    families = pl.DataFrame(large).select(keys)
    counts = pl.concat(
        rows.join(families.lazy(), keys)
        .group_by(keys)
        .agg((requests * _is_crawl).sum(), visits=(requests * _is_visit).sum())
        .collect()
        for rows in _members_under(view, families["section"].to_list())
    )
    totals = counts.group_by(keys).agg(pl.sum("requests", "visits"))
    return totals.filter(requests >= MIN_CRAWLS_A_VISIT * visits).select(keys).to_dicts()


def crawl_traps(view: View) -> Iterator[Finding]:
    crawls = int(view.shared(Hours).rows.filter(_is_crawl)["requests"].sum())
    enough = max(MIN_REQUESTS, MIN_SHARE * crawls)
    is_endless = (
        pl.when(way == _PARAMETERS)
        .then(pl.col("most") >= MIN_VARIANTS)
        .when(way == _BY_NAME)  # So do the pages of an old archive, which people seldom read.
        .then((crawled >= 5 * MIN_URLS) & (visited <= MAX_VISITED / 10 * crawled))
        .otherwise((crawled >= MIN_URLS) & (visited <= MAX_VISITED * crawled))
    ) & ((way == _PARAMETERS) | (requests <= MAX_FETCHES_OF_EACH * crawled))
    for family in _suspects(view, enough):
        members = pl.concat(
            rows.filter(~is_asset_or_robots(url), **family)
            .select(url, "kind", "crawler", requests, first, last)
            .collect()
            for rows in _members_under(view, [family["section"]])
        )
        sums = _sums(members).with_columns(way=pl.lit(family["way"]))
        for trap in sums.filter(requests >= enough, is_endless).to_dicts():
            names = _parameters(view, family["section"]) if trap["way"] == _PARAMETERS else []
            if not names or not all(re.fullmatch(_PAGE_NUMBER, it.lower()) for it in names):
                yield _finding(view, trap | family, members.filter(_is_crawl), crawls, names)


def _sums(members: pl.DataFrame) -> pl.DataFrame:
    pages = members.group_by(url).agg(
        (requests * _is_crawl).sum(),
        pl.when(_is_crawl).then(first).min(),
        pl.when(_is_crawl).then(last).max(),
        visits=(requests * _is_visit).sum(),
    )
    return pages.select(
        pl.sum("requests", "visits"),
        first.min(),
        last.max(),
        most=requests.max(),
        crawled=(requests > 0).sum(),
        visited=((visits > 0) & (requests > 0)).sum(),
    )


def _finding(view: View, trap: Row, rows: pl.DataFrame, crawls: int, names: list[str]) -> Finding:
    urls = [row["url"] for row in busiest([rows], "url", requests.sum()).rows().first]
    leaders = busiest([rows], "crawler", requests.sum(), limit=1).rows().first
    where = place(trap["section"])
    if trap["way"] == _PARAMETERS:
        what = f"{trap['crawled']:,} pages {where}" if len(urls) > 1 else quoted(urls[0])
        what += f" with a query ({listing(names)})" if names else " with a query"
        interest = (
            f"People sent {trap['visits']:,} such." if trap["visits"] else "People sent none."
        )
    else:
        what = f"{trap['crawled']:,} URLs {where} {trap['way']}"
        interest = f"People asked for {trap['visited'] or 'none'} of them."
    who = "Crawlers"
    if leaders and (leader := leaders[0])["requests"] > trap["requests"] / 2:
        is_alone = leader["requests"] == trap["requests"]
        who = f"Crawlers ({'only' if is_alone else 'mostly'} {quoted(leader['crawler'])})"
    days = " to ".join(dict.fromkeys(date(view, trap[end]) for end in ("first", "last")))
    text = (
        f"{who} spent {trap['requests']:,} requests, {percent(trap['requests'] / crawls)} of all "
        f"crawling, on {what}, {'from' if ' ' in days else 'on'} {days}. {interest} "
        "That may be a crawl trap."
    )
    span = trap["first"], trap["last"]
    return Finding(FindingKind.CRAWL_TRAP, text, *span, trap["requests"], urls[:MAX_EXAMPLES])


def _parameters(view: View, section: str) -> list[str]:
    """Return the parameters that crawlers sent most in a section."""
    name, found = pl.col("parameters").str.split("&").alias("name"), []
    for rows in view.partitions(CRAWLED_QUERIES):
        some = with_urls(Partition(rows, view)).filter(section_of(url) == section)
        found.append(some.select(name, requests).explode("name"))
    ranked = busiest([pl.concat(found)] if found else [], "name", requests.sum()).rows().first
    return [row["name"] for row in ranked[:4] if row["requests"] * 10 >= ranked[0]["requests"]]
