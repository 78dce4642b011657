"""Count the logs with the query parameters that a build would find to name pages.

A build's trial needs a table that no panel does. So it runs only if the profile's own count shows
a parameter that is common enough, and that no earlier trial has judged.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import polars as pl

from logmap.config.settings import RuleSettings
from logmap.evidence.parameters import MIN_SHARE_OF_REQUESTS, MIN_VALUES
from logmap.pages.platforms import PLATFORMS
from logmap.progress import Progress
from logmap.reading.hosts import real_hosts
from logmap.reading.logset import COUNTED_SAMPLE, LogSet
from logmap.reading.one_site import Selection
from logmap.report.assemble import profile_plan
from logmap.report.parameters import PARAMETERS
from logmap.report.tables import keeping_queries
from logmap.sources.logs.counting import Trials, due_for_trial, is_large
from logmap.state.facts import Facts
from logmap.traffic.counts import Counts

PAGES_AMONG_REQUESTS = 0.05
"""About the least share of a site's requests that are for pages."""
GROWTH_BEYOND_SAMPLE = 4
"""A parameter that is this many times as common as in the sample wasn't judged by it."""
SITES_TRIED = 50

Count = Callable[[Sequence[str]], Counts]
"""Counts the logs, with the values of some learned parameters."""


class Naming:
    """Learns which parameters name pages, besides those in `keep_query`."""

    def __init__(
        self, logs: LogSet, keep_query: Sequence[str], selection: Selection, progress: Progress
    ) -> None:
        self._logs, self._keep_query, self._selection = logs, keep_query, selection
        rules = [RuleSettings(keep_query=tuple(keep_query))]
        self._trials = Trials(logs, rules, selection, self._by_site, progress)
        self.learned: list[str] = []

    def count(self, count: Count, must_learn_first: bool) -> Counts:
        """Count logs that no state remembers."""
        logs = self._logs
        is_sampled = is_large(logs) or not logs.can_reread
        if must_learn_first and not is_sampled:
            self.learned = self._try_all()
            return count(self.learned)
        sampled = self._in_sample() if is_sampled else {}
        if sampled:
            self.learned = sorted(self._trials.on_sample(logs)[1])
        counts = count(self.learned)
        own = self._selection.own(counts)
        total = sum(own.tenants().values())
        untried = sorted(
            name
            for name, requests in _candidates(own, total).items()
            if requests
            > GROWTH_BEYOND_SAMPLE * sampled.get(name, 0) * max(1, total / COUNTED_SAMPLE)
        )
        if untried and not logs.can_reread:
            self._trials.note_untried(untried)
        elif untried and (learned := self._try_all()) != self.learned:
            self.learned = learned
            return count(learned)
        return counts

    def count_with_state(self, count: Count, facts: Facts) -> Counts:
        """Count what is new. A state gets a parameter's values only once they name pages."""
        self.learned = facts.page_parameters
        counts = count(self.learned)
        own = self._selection.own(counts)
        if not (due := due_for_trial(facts, _candidates(own, sum(own.tenants().values())))):
            return counts
        if self._trials.update(facts, due, set(self._try_all())):
            self.learned = facts.page_parameters
            return count(self.learned)
        return counts

    def _try_all(self) -> list[str]:
        return sorted(self._trials.learned(self._trials.count_once(self._logs.without_state())))

    def _in_sample(self) -> dict[str, int]:
        """The requests that each parameter has among the first lines."""
        plan = profile_plan(self._keep_query)
        # Alone, the table needn't have user agents classified.
        table = replace(PARAMETERS, context=("status",), classify=lambda it: it)
        plan = replace(plan, tables=(keeping_queries(table, self._keep_query),))
        return _candidates(self._logs.count_sample(plan, self._selection), 0)

    def _by_site(self, counts: Counts) -> Iterable[Counts]:
        """Each host's part of a count, since what names one site's pages is rare among all."""
        own = self._selection.own(counts)
        if len(hosts := real_hosts(own)) < 2:
            return [own]
        return map(own.split(lambda tenant: tenant.host), hosts[:SITES_TRIED])


def _candidates(counts: Counts, total: int) -> dict[str, int]:
    """The dropped parameters that a build might try, each with its requests."""
    requests, name = pl.col("requests"), pl.col("name")
    of_platforms = {it for each in PLATFORMS for it in each.page_parameters}
    enough = max(MIN_VALUES, MIN_SHARE_OF_REQUESTS * PAGES_AMONG_REQUESTS * total)
    named = counts.table(PARAMETERS.name).group_by(name).agg(requests.sum())
    return dict(named.filter((requests >= enough) | name.is_in(of_platforms)).rows())
