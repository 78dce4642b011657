"""Note for each row what kinds of request it has had: from a crawler, from a person, by a link."""

from enum import IntFlag
from functools import cached_property

import numpy as np
import polars as pl

from logmap.logs.decode import decode
from logmap.logs.fields import Field
from logmap.logs.layout import Dialect
from logmap.logs.reader import MAX_ROWS, Block
from logmap.logs.scanner import adding
from logmap.logs.scanner.dictionary import Dictionary
from logmap.logs.scanner.machine import Bytes, Integers
from logmap.traffic.agents import is_bot, is_crawler, is_search_crawler
from logmap.traffic.measures import SEEN

PENDING_LINES = 1 << 16
"""Classifying agents has a fixed cost, so it waits for this many lines."""
MEMO_WORDS = 1 << 12

_READ = Field.REFERRER, Field.PATH, Field.QUERY, Field.AGENT


class Seen(IntFlag):
    """The bits of the `seen` column."""

    LINK = adding.LINK
    """The referrer was some other page, and not just a site's name."""
    PERSON = 2
    CRAWLER = 4
    """A known crawler, which has no cookies. Not a tool, which may."""
    SEARCH_CRAWLER = 8


EVERY_KIND = int(~Seen(0))


def has_seen(kinds: Seen) -> pl.Expr:
    return pl.col(SEEN) & kinds.value != 0


class Sightings:
    """The kind of each user agent, and the lines that wait for theirs to be classified."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._agents = Dictionary()
        self._kind_of_agent = np.zeros(1, np.int64)
        self._queue = np.zeros(1 + PENDING_LINES + MAX_ROWS, np.int64)
        """Its first word is its length."""
        self._memo = np.zeros(MEMO_WORDS, np.int64)
        self._lacking = np.zeros(adding.LACKING_AT_ONCE, np.int64)

    @property
    def is_due(self) -> bool:
        """Whether it must be drained before the next block."""
        return bool(self._queue[0] >= PENDING_LINES)

    @property
    def nbytes(self) -> int:
        return self._agents.nbytes

    def agents(self, block: Block, lines: Integers | slice) -> adding.Agents:
        """What a kernel needs to set the bits for these lines."""
        return self._arguments(block.data, tuple(block.cells[field, lines] for field in _READ))

    @cached_property
    def no_agents(self) -> adding.Agents:
        """The same for no lines, which a table without `seen` passes."""
        return self._arguments(np.zeros(0, np.uint8), (np.zeros(0, np.int64),) * len(_READ))

    def _arguments(self, data: Bytes, cells: tuple[Integers, ...]) -> adding.Agents:
        table, kinds = self._agents.with_room(len(cells[0]), data), self._kind_of_agent
        return cells, table, kinds, EVERY_KIND, self._queue, self._memo, self._lacking

    def drain(self, seen: Integers) -> None:
        """Classify the new agents, and set the waiting lines' bits in `seen`."""
        if (known := len(self._kind_of_agent)) < len(self._agents):
            raw = {Field.AGENT: self._agents.recall(codes=slice(known, None))[0]}
            new = _kinds(decode("agent", raw, self._dialect))
            self._kind_of_agent = np.concatenate([self._kind_of_agent, new])
            adding.set_bits(seen, self._queue[1 : 1 + self._queue[0]], self._kind_of_agent)
        self._queue[0] = 0


def _kinds(agents: pl.Series) -> Integers:
    agent = pl.first()
    kinds: Integers = agents.is_not_null().to_numpy() * Seen.PERSON.value
    bots = agents.to_frame().select(is_bot(agent)).to_series().arg_true()  # Few of the distinct.
    of_bots = (
        is_crawler(agent).cast(pl.Int64) * Seen.CRAWLER.value
        + is_search_crawler(agent).cast(pl.Int64) * Seen.SEARCH_CRAWLER.value
    )
    kinds[bots.to_numpy()] = agents[bots].to_frame().select(of_bots).to_series().to_numpy()
    return kinds
