"""The table of the visitors whose forms a site accepted. Logins are among them."""

from dataclasses import replace

import polars as pl

from logmap.logs.cells import lines_with_length
from logmap.logs.fields import Field
from logmap.logs.reader import Block
from logmap.logs.scanner.machine import Integers
from logmap.traffic.plan import Table
from logmap.traffic.visitors import visitors_of

WRITES = "writes"

_WRITING_METHODS = ("POST", "PATCH", "DELETE")
_ACCEPTED, _LEADING_ON = (200, 201, 202, 204), (302, 303)
_CDN_ADDRESS = r"""(?x)^(
    162\.15[89]\. | 172\.(6[4-9]|7[01])\. | 104\.(1[6-9]|2[0-7])\. | 108\.162\.(19[2-9]|2\d\d)\.
    | 141\.101\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\. | 173\.245\.(4[89]|5\d|6[0-3])\.
    | 188\.114\.(9[6-9]|10\d|11[01])\. | 198\.41\.(12[89]|1[3-9]\d|2\d\d)\.
    | 2400:cb00: | 2606:4700: | 2a06:98c[0-7]:
)"""
"""Cloudflare's. A log of these changes a visitor's address from one request to the next."""


_status = pl.col("status")
leads_on = pl.when(
    pl.col("method").is_in(_WRITING_METHODS) & _status.is_in(_ACCEPTED + _LEADING_ON)
).then(_status.is_in(_LEADING_ON))
"""Whether a form's answer was a redirect, as a login's is. Null unless a form was accepted."""


def write_table(pages: Table) -> Table:
    """It shares the contexts of `pages`, whose classes must include `leads_on`."""
    return replace(
        pages,
        name=WRITES,
        subject=("path", "client"),
        keys=("host", "leads_on"),
        measures=(),
        lines=_all_but_gets,
        prepare=None,
        reduce=_as_visitors,
    )


def _all_but_gets(block: Block) -> Integers:
    return lines_with_length(block, Field.METHOD, least=len("POST"))


def _as_visitors(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.drop_nulls(["leads_on", "path"])
    is_from_cdn = pl.col("client").str.contains(_CDN_ADDRESS).fill_null(False)
    return rows.with_columns(visitors_of(rows["client"]), is_from_cdn=is_from_cdn).drop("client")
