"""Recognise a maintenance page: for a short time, URLs all over the site had one size."""

from typing import NamedTuple

import polars as pl

from logmap.evidence.logged import Logged, is_near, is_probe, largest, size, url
from logmap.evidence.page_table import Answer, answered
from logmap.evidence.sizes import BAND
from logmap.evidence.twins import FEW, MIN_TWINS, Twins, has_insiders
from logmap.pages.answers import DAY
from logmap.traffic.measures import TIME_STEP, latest_size, time_of_smallest

LONGEST = 5 * DAY


class Maintenance(NamedTuple):
    start: int
    stop: int

    @property
    def holds_every_request(self) -> pl.Expr:
        return (pl.col("first") >= self.start) & (pl.col("last") <= self.stop)

    @property
    def holds_smallest_answer(self) -> pl.Expr:
        return time_of_smallest.is_between(self.start, self.stop)

    def overlaps(self, other: "Maintenance") -> bool:
        return self.start <= other.stop and other.start <= self.stop


def find_maintenance(twins: Twins, logged: Logged) -> Maintenance | None:
    """The time in which the twins had their size, if some had other answers before or after."""
    rows, time = twins.rows, time_of_smallest
    start, stop = rows.select(start=time.min(), stop=time.max()).row(0)
    if not twins.are_many or stop - start > LONGEST:
        return None
    if twins.variety < FEW and len(rows) * 2 <= len(twins.pages):
        return None
    still_bare = rows.filter(is_near(latest_size, size, BAND), pl.col("last") <= start + LONGEST)
    period = Maintenance(start, max([stop + TIME_STEP, *still_bare["last"]]))

    had_content = (largest > size * (1 + BAND)) & ~period.holds_every_request & ~has_insiders
    was_missing = url.is_in(logged.refusals.filter(answered(Answer.MISSING))["url"].implode())
    changed = rows.filter(had_content | is_probe & was_missing)
    meanwhile = twins.pages.filter(time.is_between(start + TIME_STEP, period.stop - 2 * TIME_STEP))
    others_meanwhile = len(meanwhile.join(rows, "row", "anti"))
    return period if len(changed) >= FEW and others_meanwhile * MIN_TWINS < len(rows) else None
