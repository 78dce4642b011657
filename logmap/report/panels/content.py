"""Panels about what was served: pages, assets and sections."""

import polars as pl

from logmap.pages.assets import is_asset
from logmap.report.panel import BOT_SHARE, BYTES, REQUESTS, URL, Chart, Column, Group, Rows, Unit
from logmap.report.panels.overview import busiest_hosts, hosted_requests
from logmap.report.ranking import FROM_BOTS, TOTALS, Order, busiest
from logmap.report.recipe import Recipes
from logmap.report.tables import SERVED, URLS, with_lost_query
from logmap.report.view import Gathered, Partition, View, top
from logmap.traffic.columns import section_of

_SERVED_ONLY = "Requests answered 2xx or 304."

recipes = Recipes(Group.CONTENT)
url = pl.col("url")


def with_urls(partition: Partition) -> pl.DataFrame:
    """Return the rows with a `url`: the path, after its host if the logs name several."""
    path, hosts = pl.col("path"), partition.view.shared(busiest_hosts).first
    if any(host["requests"] < partition.view.shared(hosted_requests) for host in hosts):
        path = pl.col("host").cast(pl.String).fill_null("") + path
    return partition.rows.with_columns(url=path)


def with_fault_paths(rows: pl.DataFrame, name: str = "path") -> pl.DataFrame:
    """Mark the URLs whose fault may lie in a parameter that is not shown.

    That `/?author=7` is missing says nothing about `/`. The mark is left off if nothing speaks
    for the URL itself, or if it got the same answer.
    """
    path, outcome, lost = pl.col("path"), pl.col("outcome"), pl.col("lost_query").fill_null(False)
    doubted = rows.filter(lost, outcome != SERVED)["path"]
    if doubted.is_empty():
        return rows
    own = rows.filter(path.is_in(doubted.implode()))
    answer = pl.concat_str(
        pl.col("host").cast(pl.String), path, outcome, separator=" ", ignore_nulls=True
    )
    is_marked = (
        lost
        & (outcome != SERVED)
        & (path.is_in(own.filter(outcome=SERVED)["path"].implode()) | (path == "/"))
    )
    places = rows.select(pl.arg_where(is_marked)).to_series()
    exact = own.filter(~lost).select(answer).to_series().implode()
    marked = pl.when(answer.is_in(exact)).then(name).otherwise(with_lost_query(pl.col(name)))
    return rows.with_columns(rows[name].scatter(places, rows[places].select(marked).to_series()))


def is_asset_or_robots(url: pl.Expr) -> pl.Expr:
    return is_asset(url, r"/robots\.txt")


def _served_urls(partition: Partition) -> pl.DataFrame:
    return (
        partition.shared(with_urls)
        .lazy()
        .filter(outcome=SERVED)
        .group_by("url")
        .agg(*TOTALS, FROM_BOTS)
        .with_columns(is_asset=is_asset_or_robots(url))
        .collect()
    )


@recipes.panel(
    id="pages",
    title="Top pages",
    chart=Chart.BARS,
    columns=[URL, REQUESTS, BYTES, BOT_SHARE],
    note=_SERVED_ONLY,
)
@top(URLS, Order("url"))
def pages(partition: Partition) -> pl.DataFrame:
    return partition.shared(_served_urls).filter(~pl.col("is_asset"))


@recipes.panel(
    id="assets",
    title="Top assets",
    chart=Chart.BARS,
    columns=[URL, REQUESTS, BYTES, BOT_SHARE],
    note=_SERVED_ONLY,
)
@top(URLS, Order("url"))
def assets(partition: Partition) -> pl.DataFrame:
    return partition.shared(_served_urls).filter("is_asset")


def _by_section(partition: Partition) -> pl.DataFrame:
    by_section = partition.shared(_served_urls).lazy().group_by(section=section_of(url))
    return by_section.agg(*TOTALS, urls=pl.len().cast(pl.Int64)).collect()


_SECTIONS = Gathered(URLS, _by_section, spill_by="section")


@recipes.panel(
    id="sections",
    title="Sections",
    chart=Chart.BARS,
    columns=[Column("section", "Section"), REQUESTS, BYTES, Column("urls", "URLs", Unit.COUNT)],
    reads=[_SECTIONS],
    note=_SERVED_ONLY,
)
def sections(view: View) -> Rows:
    sums, limit = (*TOTALS, pl.sum("urls")), view.facts.max_rows
    return busiest(view.partitions(_SECTIONS), "section", *sums, limit=limit).rows()
