"""The table of the visitors whose forms a site accepted. Logins are among them."""

from dataclasses import replace

import polars as pl

from logmap.logs.cells import lines_with_length
from logmap.logs.fields import Field
from logmap.logs.reader import Block
from logmap.logs.scanner.machine import Integers
from logmap.traffic.networks import is_cloudflare
from logmap.traffic.plan import Table
from logmap.traffic.visitors import visitors_of

WRITES = "writes"

_WRITING_METHODS = ("POST", "PATCH", "DELETE")
_ACCEPTED, _LEADING_ON = (200, 201, 202, 204), (302, 303)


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
        will_be_sorted=False,
        reduce=_as_visitors,
    )


def _all_but_gets(block: Block) -> Integers:
    return lines_with_length(block, Field.METHOD, least=len("POST"))


def _as_visitors(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.drop_nulls(["leads_on", "path"])
    is_from_cdn = is_cloudflare(pl.col("client"))
    return rows.with_columns(visitors_of(rows["client"]), is_from_cdn=is_from_cdn).drop("client")
