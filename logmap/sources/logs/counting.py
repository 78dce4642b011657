"""Learn which query parameters name pages, and count the logs for a build with their values."""

from collections.abc import Callable, Collection, Iterable, Sequence

import polars as pl

from logmap.config.commands import BuildSettings
from logmap.config.settings import RuleSettings
from logmap.evidence.page_table import PAGES, page_plan, with_kept_queries
from logmap.evidence.parameters import MAX_NOMINEES, candidates, learn_parameters, nominees
from logmap.logs.pieces import text_bytes
from logmap.progress import Progress
from logmap.reading.logset import LogSet
from logmap.reading.one_site import Selection
from logmap.state.facts import Facts
from logmap.traffic.counts import Counts
from logmap.traffic.plan import Plan
from logmap.urls.queries import NUMBERED_PAGES

SAMPLED_BYTES = 64 << 20
"""Of logs with more text, a sample tells whose values to keep, so that they are seldom reread."""
LARGE_BYTES = 256 << 20
"""In logs that store more, a sample also settles the parameters that are common in it."""
FIRST_SAMPLE_SHARE = 0.4
RARE_SHARE, MAX_RARE = 0.03, 64
"""The parameters that together have no more of a sample's requests cost little to keep."""
MANY_REQUESTS = 1_000_000
GROWTH_BEFORE_RETRY = 1.1
"""Of a rejected parameter's requests, in a state that has many."""


class Trials:
    """Tries which parameters name the pages of sites with these rules.

    `by_site` cuts a count into each site's part.
    """

    def __init__(
        self,
        logs: LogSet,
        rules: Sequence[RuleSettings],
        selection: Selection,
        by_site: Callable[[Counts], Iterable[Counts]],
        progress: Progress,
    ) -> None:
        self._logs, self._selection, self._by_site = logs, selection, by_site
        self._progress, self._rules = progress, rules
        self._kept_by_all = set.intersection(*(set(rules.keep_query) for rules in self._rules))

    def count_once(self, logs: LogSet) -> Counts:
        """Count logs that no state remembers, with the values of all that may name pages."""
        kept, rejected = set[str](), set[str]()
        if sum(map(text_bytes, logs.logs)) > SAMPLED_BYTES or not logs.can_reread:
            kept, rejected = self._worth_keeping(logs)
        counts = self._count(logs, kept)
        if not (untried := self._nominees(counts).keys() - kept - rejected):
            return counts
        if logs.can_reread:
            return self._count(logs, kept | untried)
        self.note_untried(untried)
        return counts

    def _worth_keeping(self, logs: LogSet) -> tuple[set[str], set[str]]:
        """By a sample, the parameters whose values a count should keep, and those it needn't."""
        rare, likely = set[str](), set[str]()
        # What this sample misses costs only a second reading, unless there can be none.
        share = FIRST_SAMPLE_SHARE if logs.can_reread else 1
        for rows in self._tables(logs.count_sample(self._plan(()), self._selection, share)):
            found = candidates(with_kept_queries(rows, self._kept_by_all))
            total = int(rows["requests"].sum())
            are_rare = found["requests"].cum_sum(reverse=True) <= RARE_SHARE * total
            rare.update(found["name"].filter(are_rare).head(MAX_RARE))
            # The scanner keeps these values anyway. A platform that the sample misses may use them.
            rare.update(set(NUMBERED_PAGES) - set(found["name"]))
            likely.update(found.filter("is_likely")["name"].head(MAX_NOMINEES))
        if likely <= rare or (logs.can_reread and not is_large(logs)):
            return rare | likely, set()
        tried, learned = self.on_sample(logs, likely)
        return rare | likely - (tried - learned), tried - learned

    def note_untried(self, names: Collection[str]) -> None:
        self._logs.notes.append(
            f"A pipe can't be read again to learn which of these name pages: "
            f"{', '.join(sorted(names))}. Name the files, or pass --keep-query."
        )

    def update(self, facts: Facts, tried: dict[str, int], learned: set[str]) -> bool:
        """Store a trial's outcome. Returns whether the logs must be counted again."""
        facts.rejected_parameters |= {name: tried[name] for name in tried.keys() - learned}
        if learned <= set(facts.page_parameters):
            self._logs.commit()
            return False
        facts.page_parameters = sorted({*facts.page_parameters, *learned})
        return True

    def on_sample(self, logs: LogSet, names: Collection[str] = ()) -> tuple[set[str], set[str]]:
        """The parameters that a sample nominates, among any `names`, and those that name pages."""
        names = names or self._nominees(logs.count_sample(self._plan(()), self._selection))
        if not names:
            return set(), set()
        trial = logs.count_sample(self._plan(names), self._selection)
        learned = self.learned(trial)
        return self._nominees(trial).keys() & set(names) | learned, learned

    def _plan(self, names: Collection[str]) -> Plan:
        keep_query = {name for rules in self._rules for name in rules.keep_query}
        return page_plan(sorted(keep_query), self._rules[0].no_bots, sorted(names))

    def _count(self, logs: LogSet, names: Collection[str]) -> Counts:
        return logs.count(self._plan(names), self._progress, self._selection)

    def _tables(self, counts: Counts) -> Iterable[pl.DataFrame]:
        return (site.table(PAGES) for site in self._by_site(counts))

    def _nominees(self, counts: Counts) -> dict[str, int]:
        found: dict[str, int] = {}
        for rows in self._tables(counts):
            for name, requests in nominees(with_kept_queries(rows, self._kept_by_all)).items():
                found[name] = found.get(name, 0) + requests
        return found

    def learned(self, counts: Counts) -> set[str]:
        """The parameters that name pages, of those whose values a count has."""
        tables = self._tables(counts)
        return {name for rows in tables for name in learn_parameters(rows, self._kept_by_all)}


class PageCounter(Trials):
    """Counts for sites with these settings. Each site drops the values that it doesn't keep."""

    def __init__(
        self,
        logs: LogSet,
        sites: Sequence[BuildSettings],
        selection: Selection,
        by_site: Callable[[Counts], Iterable[Counts]],
        progress: Progress,
    ) -> None:
        super().__init__(logs, [site.rules for site in sites], selection, by_site, progress)

    def count(self, facts: Facts | None) -> Counts:
        """The counts. `facts` are the state's, if there is one."""
        return self._count_with_state(facts) if facts else self.count_once(self._logs)

    def _count_with_state(self, facts: Facts) -> Counts:
        """A state gets a parameter's values only once a trial shows that they name pages."""
        counts = self._count(self._logs, facts.page_parameters)
        due = due_for_trial(facts, self._nominees(counts))
        if due and self.update(facts, due, self._try_on_disk(facts.page_parameters, due)):
            return self._count(self._logs, facts.page_parameters)
        return counts

    def _try_on_disk(self, known: Collection[str], names: Collection[str]) -> set[str]:
        logs = self._logs.without_state()
        if is_large(logs):
            decided, learned = self.on_sample(logs)
            if decided.issuperset(names):
                return learned
        return self.learned(self._count(logs, {*known, *names}))


def due_for_trial(facts: Facts, requests_by_name: dict[str, int]) -> dict[str, int]:
    """The parameters that a state has never tried, or that have grown since it did."""
    growth = GROWTH_BEFORE_RETRY if sum(facts.requests_by_day.values()) > MANY_REQUESTS else 1
    return {
        name: requests
        for name, requests in requests_by_name.items()
        if name not in facts.page_parameters
        and requests > growth * facts.rejected_parameters.get(name, 0)
    }


def is_large(logs: LogSet) -> bool:
    return sum(log.source.size for log in logs.logs) > LARGE_BYTES
