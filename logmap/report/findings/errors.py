"""The tables of errors by hour, which trace a finding to its URLs and networks."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from logmap.logs.statuses import failed_lines
from logmap.report.clock import HOUR
from logmap.report.panels.audience import CLIENT_NETWORK, CLIENTS
from logmap.report.panels.content import with_urls
from logmap.report.tables import URL_KEYS, URL_SUBJECT, profile_table, spell_urls
from logmap.report.view import Partition, View

FAILED_URLS = profile_table(
    "failed_urls",
    subject=(*URL_SUBJECT, HOUR),
    keys=(*URL_KEYS, "outcome", "kind", "is_plain"),
    measures=("first",),
    among=failed_lines,
    reduce=spell_urls,
    spill_by="path",
)
FAILED_ADDRESSES = profile_table(
    "failed_clients",
    subject=("client", HOUR),
    keys=("outcome", "kind"),
    measures=(),
    among=failed_lines,
    spill_by="client",
)
"""Counted in place of `FAILED_CLIENTS` when clients are not masked."""
FAILED_CLIENTS = replace(FAILED_ADDRESSES, subject=(CLIENT_NETWORK, HOUR), reduce=CLIENTS.reduce)


def failed_urls(view: View, *conditions: pl.Expr) -> Iterator[pl.DataFrame]:
    """Yield the rows of `FAILED_URLS` that meet some conditions, each with its `url`."""
    for rows in view.partitions(FAILED_URLS):
        yield with_urls(Partition(rows.filter(conditions), view))
