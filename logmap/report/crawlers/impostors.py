"""Count a request that only claims to be a crawler's as another bot's, in every table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import polars as pl

from logmap.errors import InputError
from logmap.logs.fields import Field
from logmap.logs.frames import to_frames
from logmap.logs.reader import Block
from logmap.logs.scanner.machine import Integers
from logmap.report.crawlers.ranges import Ranges
from logmap.report.crawlers.tables import FALSE, FALSE_CLIENTS
from logmap.report.panels.audience import AGENTS, CLIENTS
from logmap.report.view import Counts
from logmap.traffic.agents import KIND, Kind, describe_agents
from logmap.traffic.plan import Bucket, Plan

PROXY_SHARE, MAX_PROXIES, MIN_PROXIED = 0.5, 200, 100
"""A few clients that also send this share of people's requests, and so many, are a proxy."""

_IS_FALSE = "is_false"

Reduce = Callable[[pl.DataFrame], pl.DataFrame]


def unmasking(plan: Plan, ranges: tuple[Ranges, ...]) -> Plan:
    """Return the plan with each impostor's `kind` and `crawler` changed in every table."""
    bucket = Bucket(_IS_FALSE, partial(_false_lines, ranges=ranges))
    tables = (
        replace(
            table,
            buckets=(*table.buckets, bucket),
            also_reads=(*table.also_reads, "client"),
            reduce=partial(_renamed, then=table.reduce),
        )
        for table in plan.tables
    )
    return replace(plan, tables=tuple(tables))


def _renamed(rows: pl.DataFrame, then: Reduce | None) -> pl.DataFrame:
    is_false = pl.col(_IS_FALSE) == 1
    changes = {"kind": pl.lit(Kind.BOT.value, KIND), "crawler": pl.col("crawler") + FALSE}
    rows = rows.with_columns(
        pl.when(is_false).then(new).otherwise(name).alias(name)
        for name, new in changes.items()
        if name in rows.columns
    ).drop(_IS_FALSE)
    return then(rows) if then else rows


def _false_lines(block: Block, ranges: tuple[Ranges, ...]) -> Integers:
    """Return 1 for each line that claims to be a crawler, from an address that it doesn't have."""
    verdicts = np.zeros(block.size, np.int64)
    [agents] = to_frames([block], ["agent"])
    names = [each.name for each in ranges]
    lines = agents["agent"].str.contains_any(names, ascii_case_insensitive=True).arg_true()
    if lines.is_empty():
        return verdicts
    places = lines.to_numpy()
    [claims] = to_frames([block.some(places, (Field.AGENT, Field.CLIENT))], ["agent", "client"])
    crawlers = {agent: _crawler_of(agent) for agent in claims["agent"].unique()}
    is_claimed, is_real = np.zeros((2, len(places)), np.bool_)
    for each in ranges:
        if own := [agent for agent, crawler in crawlers.items() if each.covers(crawler)]:
            claims_it = claims["agent"].is_in(own).to_numpy()
            is_claimed |= claims_it
            is_real |= claims_it & ~each.disowns(claims["client"]).to_numpy()
    verdicts[places] = is_claimed & ~is_real
    return verdicts


@lru_cache(4096)
def _crawler_of(agent: str) -> str:
    return describe_agents(pl.Series([agent]))["crawler"].item() or ""


def about_ranges(counts: Counts, ranges: Sequence[Ranges]) -> Iterator[str]:
    """Yield a warning for each list that fits no request. Refuses a proxy's addresses."""
    seen = {it for rows in counts.partitions(AGENTS.name) for it in rows["crawler"].drop_nulls()}
    for each in ranges:
        claims = [name for name in seen if each.covers(name.removesuffix(FALSE))]
        if not claims:
            yield f"No request claims to be {each.name}. Name a crawler as the report does."
        elif all(name.endswith(FALSE) for name in claims):
            _refuse_proxy(counts, each.name, claims)
            yield (
                f"No request came from the addresses given for {each.name}. Check that they are "
                "its own, and that the logs have clients' addresses and not a CDN's."
            )


def _refuse_proxy(counts: Counts, name: str, claims: list[str]) -> None:
    false = pl.concat(counts.partitions(FALSE_CLIENTS.name)).filter(pl.col("crawler").is_in(claims))
    requests, is_shared = pl.col("requests"), pl.col("client").is_in(false["client"].implode())
    people = (rows.filter(kind=Kind.PERSON.value) for rows in counts.partitions(CLIENTS.name))
    sums = (rows.select(requests.sum(), shared=requests.filter(is_shared).sum()) for rows in people)
    total, shared = pl.concat(sums).sum().row(0)
    if (
        shared >= max(PROXY_SHARE * total, MIN_PROXIED)
        and false["client"].n_unique() <= MAX_PROXIES
    ):
        message = f"The logs have a proxy's addresses, so they can't show who is really {name}."
        raise InputError(message, "Log the forwarded address, or leave out --crawler-ranges.")
