"""Count the query parameters that pages were served with, and whose values the report drops."""

from dataclasses import replace

import polars as pl

from logmap.logs.fields import Field
from logmap.logs.reader import Block
from logmap.logs.scanner.machine import Integers
from logmap.logs.statuses import WITH_CONTENT, lines_answered
from logmap.pages.assets import is_asset
from logmap.report.tables import URL_SUBJECT, URLS, OfQueries, profile_table
from logmap.traffic.plan import merge_rows


def _served_with_query(block: Block) -> Integers:
    return lines_answered(block, WITH_CONTENT, having=Field.QUERY)


def _by_name(rows: pl.DataFrame) -> pl.DataFrame:
    pages = rows.drop_nulls("dropped").filter(~is_asset(pl.col("path")))
    named = pages.with_columns(pl.col("dropped").str.split("&")).explode("dropped")
    return merge_rows([named.drop("path", "kept", "ignores_case").rename({"dropped": "name"})])


def _from_urls(rows: pl.DataFrame) -> pl.DataFrame:
    unwanted = {*(URLS.keys or ()), *URLS.measures} - {"ignores_case"}
    return _by_name(rows.filter("has_content").drop(unwanted))


PARAMETERS = profile_table(
    "parameters",
    subject=URL_SUBJECT,
    keys=("ignores_case",),
    measures=(),
    lines=_served_with_query,
    reduce=_by_name,
)
"""It shows when it is worth trying whether some of them name pages."""
PARAMETERS_OF_URLS = replace(
    URLS, name=PARAMETERS.name, reduce=OfQueries(_from_urls), spill_by=None
)
"""The same rows, at no cost where `URLS` is counted."""
