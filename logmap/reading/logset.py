"""The one door to the logs: every command finds, samples, counts and scans them through it."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from functools import cache, partial, reduce

import polars as pl

from logmap.config.settings import NightlySettings, ReadSettings
from logmap.errors import UsageError
from logmap.logs.account import Account
from logmap.logs.bystanders import about_unreadable
from logmap.logs.fields import REQUEST_SCHEMA, Field
from logmap.logs.pieces import text_bytes
from logmap.logs.survey import Log
from logmap.progress import SILENT, Progress
from logmap.reading import nightly
from logmap.reading.finding import find_logs
from logmap.reading.groups import LogGroups
from logmap.reading.hosts import HOSTS_PLAN
from logmap.reading.one_site import Selection
from logmap.reading.passes import Pass, Task, count_logs
from logmap.reading.period import QUICKLY_READ_BYTES, outside_period
from logmap.reading.samples import SAMPLE_SIZES, sample, tally_sample
from logmap.results import BadLine, LogSummary, ReadSummary, Summary
from logmap.state import bookmarks
from logmap.state.bookmarks import Bookmarks
from logmap.state.history import History
from logmap.state.store import Store
from logmap.traffic.counts import Counts
from logmap.traffic.plan import Plan
from logmap.traffic.tally import Tally
from logmap.urls.site import Site

BAD_LINES_SHOWN = 3
TOLERATED_BAD_LINES = 0.05
"""For each request. A sound log has a few, from scanners and crashes."""
COUNTED_SAMPLE = 100_000


class LogSet:
    """The logs of one run, and the account of what has been read of them."""

    def __init__(
        self,
        settings: ReadSettings,
        night: NightlySettings | None = None,
        store: Store | None = None,
    ) -> None:
        """Find the logs. Only a set that is given `night` may presume, and so only be counted."""
        self.settings = settings
        self._night, self._store = night or NightlySettings(), store or Store()
        if self._night.state:
            marks = Bookmarks(self._store.read(bookmarks.TABLE))
            self._found = nightly.find_unfinished_logs(settings, marks)
        else:
            self._found = find_logs(settings.logs, settings.log_format, may_presume=bool(night))
        self.logs = self._found.logs
        """With a state, finished archives are not among them."""
        self.groups = LogGroups(self.logs, settings, self._store.facts.groups)
        self.accounts: dict[Log, Account] = {}
        """Of each log that has been read to its end."""
        self.selected = 0
        """How many rows `requests` has given."""
        self.days: int | None = None
        """With a window, how many of its days have requests."""
        self.notes: list[str] = []
        self._skipped, self._warnings = self._found.skipped, list[str]()

    @property
    def can_reread(self) -> bool:
        return all(log.source.can_reread for log in self.logs)

    @property
    def are_exports(self) -> bool:
        """Whether all are Parquet files on this machine, which Polars can scan by itself."""
        return all(not (log.format.is_text or log.source.is_remote) for log in self.logs)

    def without_state(self) -> "LogSet":
        """All the logs on disk, for a count that is not stored."""
        return LogSet(self.settings, NightlySettings())

    def commit(self) -> None:
        self._store.commit()

    def select(self, site: Site | None = None, is_strict: bool = True) -> Selection:
        """One site's requests, or all. For `is_strict`, see `LogGroups.others_than`."""
        return Selection(site, self.groups, self.settings, is_strict)

    def select_named(self, host: str | None) -> Selection:
        """The requests of the site that `--site` names, or all, for `requests` to give."""
        selection = self.select(Site.named(host) if host else None)
        if selection.may_doubt(self.logs):
            self._warnings += selection.doubt_hostless(self._hosts(selection), self.logs)
        return selection

    def _hosts(self, selection: Selection) -> Counts:
        """What each host was served. Of large logs, a sample will do if all its lines name one."""
        is_large = sum(map(text_bytes, self.logs)) > QUICKLY_READ_BYTES
        if is_large or not self.can_reread:
            sampled = self.count_sample(
                replace(HOSTS_PLAN, tables=HOSTS_PLAN.tables[1:]), selection
            )
            if not self.can_reread or all(it.host or it.iis_site for it in sampled.tenants()):
                return sampled
        return copy(self).count(HOSTS_PLAN, SILENT, selection)  # The copy takes the accounts.

    def sample(
        self, columns: Sequence[str], selection: Selection, size: int = SAMPLE_SIZES[-1]
    ) -> pl.DataFrame:
        """The selected requests among about `size` of the first lines. Nothing is counted."""
        logs = [log for log in selection.of_logs(self.logs) if not log.is_empty]
        if (is_selected := selection.of_lines()) is None:
            return sample(logs, columns, size)
        needed = list(dict.fromkeys([*columns, *is_selected.meta.root_names()]))
        return sample(logs, needed, size).filter(is_selected).select(columns)

    def count_sample(self, plan: Plan, selection: Selection, share: float = 1) -> Counts:
        """Count a plan's first table in a `share` of the usual sample. A pipe stays whole."""
        logs = [log for log in self.logs if not (log.is_empty or selection.why_skip(log))]
        tally = tally_sample(logs, replace(plan, tables=(plan.main,)), int(share * COUNTED_SAMPLE))
        return Counts(plan, lambda name: _unless_none(tally.table(name)))

    def count(
        self, plan: Plan, progress: Progress = SILENT, selection: Selection | None = None
    ) -> Counts:
        """Count a plan's tables for every tenant, in the logs that `selection` doesn't skip."""
        task = Task(plan, self.settings, (selection or self.select()).why_skip, progress)
        if not (window := self._night.window_days):
            return self._count_all(task)
        history = History(self._store if self._night.state else Store(), plan)
        if self._night.state:
            last_pass, notes, self._warnings = nightly.update(self._store, task, window)
            self.notes += notes
        else:
            last_pass = count_logs(self._found, task._replace(plan=plan.by_day()))
            history.add(last_pass.tally)
        self._account_for(last_pass)
        days = history.days(window, self.settings.period)
        self.days = len(days)
        whole = None if self.settings.period else window
        table = cache(partial(history.table, days=days, window=whole))
        return Counts(plan, lambda name: _unless_none(table(name)))

    def _count_all(self, task: Task) -> Counts:
        plan = task.plan
        eager = tuple(table for table in plan.tables if not (table.is_lazy and self.can_reread))
        first = count_logs(self._found, task._replace(plan=replace(plan, tables=eager)))
        self._account_for(first)
        self._found = first.found
        tallies = {table.name: first.tally for table in eager}

        def tally_with(name: str) -> Tally:
            if name not in tallies:
                alone = task._replace(plan=replace(plan, tables=(plan.table(name),)))
                tallies[name] = count_logs(self._found, alone).tally
            return tallies[name]

        def frames(name: str) -> Iterable[pl.DataFrame]:
            tally = tally_with(name)
            if plan.table(name).spill_by:
                return tally.partitions(name)
            return _unless_none(tally.table(name))

        return Counts(plan, frames, forget=lambda name: tallies.pop(name).forget(name))

    def _account_for(self, counted: Pass) -> None:
        self.accounts, self._skipped = dict(counted.accounts), counted.skipped

    def requests(
        self,
        selection: Selection,
        progress: Progress = SILENT,
        on_log_read: Callable[[Log, Account], None] | None = None,
        schema: pl.Schema = REQUEST_SCHEMA,
    ) -> pl.LazyFrame:
        """One row for each selected request. The logs are read each time that it is collected.

        `schema` has any columns of `FULL_SCHEMA`.
        """
        from logmap.reading.exports import exported
        from logmap.reading.requests import requests_in

        logs = selection.of_logs(self.logs)
        others = {log.source.name: why for log in self.logs if (why := selection.why_skip(log))}
        others |= outside_period(logs, self.settings.period)
        self._skipped = self._skipped | others
        logs = [log for log in logs if log.source.name not in others]
        progress.start("Reading logs", sum(log.source.size for log in logs) or None)
        on_log_read = on_log_read or self.accounts.__setitem__
        is_selected = selection.of_lines()
        if self.are_exports:
            period = self.settings.period
            return exported(logs, schema, period, is_selected, on_log_read, self._note_rows)
        return requests_in(
            logs, schema, self.settings, is_selected, on_log_read, progress, self._note_rows
        )

    def collecting(self) -> AbstractContextManager[None]:
        """Collect `requests` within this, so that a damaged export is named."""
        from logmap.reading.exports import naming_damage

        return naming_damage(self.logs if self.are_exports else [])

    def count_selected(self, plan: Plan, selection: Selection, progress: Progress) -> pl.DataFrame:
        """The main table of a plan, for the requests that `requests` would give.

        Several rows may have the same keys.
        """
        tests = [test for test in (selection.of_lines(), plan.where) if test is not None]
        plan = replace(plan, where=reduce(operator.and_, tests) if tests else None)
        counted = count_logs(self._found, Task(plan, self.settings, selection.why_skip, progress))
        self._account_for(counted)
        name = plan.main.name
        rows = pl.concat(list(counted.tally.partitions(name)) or [plan.empty_tables[name]])
        self.selected += int(rows["requests"].sum())
        return rows

    def about_absent_site(self, host: str | None) -> list[str]:
        """A warning if `requests` gave no row for the site that `--site` names."""
        return [f"The logs have no requests for {host}."] if host and not self.selected else []

    def warnings(self) -> list[str]:
        """Those that are about no one log's lines, such as for the files that can't be read."""
        return [*about_unreadable(self._skipped), *self._warnings]

    def _note_rows(self, count: int) -> None:
        self.selected += count

    def refuse_mixed_exports(self) -> None:
        for log in self.logs:
            if sites := log.format.mixed_sites:
                message = f"{log.source.name} mixes the requests of several sites: {sites}."
                raise UsageError(message, "Export one site's logs, or build from the logs.")

    def hostless_sites(self) -> list[str]:
        """The IIS sites or hosts of the logs whose lines name no host, as far as a sample shows."""
        groups = [logs for group, logs in self.groups.logs.items() if group]
        logs = [log for group in groups for log in group]
        names = {log.iis_site.upper() for log in logs if log.iis_site}
        if named := [log for log in logs if log.format.has(Field.SITE) and not log.iis_site]:
            logged = sample(named, ["site"], SAMPLE_SIZES[-1])["site"]
            names.update(logged.drop_nulls().str.to_uppercase().unique())
        if len(names) < 2 and len(groups) > 1:
            names = {sites[0].bare_host for sites in self.groups.shown.values()}
        return sorted(names)

    def summary(self) -> ReadSummary:
        """What became of the logs that have been read, and of their lines."""
        summary = ReadSummary(skipped=dict(self._skipped))
        for log, account in self.accounts.items():
            name = log.source.name
            counts = account.lines, account.requests, account.bad_lines
            format = log.format.name if account.requests else "empty"
            summary.files.append(LogSummary(name, format, log.source.compression, *counts))
            summary.lines += account.lines
            summary.requests += account.requests
            summary.bad_lines += account.bad_lines
            summary.outside_period += account.outside_period
            summary.first_bad_lines += [BadLine(name, *line) for line in account.first_bad]
            summary.warnings += _warnings_about(name, account)
        del summary.first_bad_lines[BAD_LINES_SHOWN:]
        summary.blank_and_header_lines = summary.lines - summary.requests - summary.bad_lines
        summary.warnings += self.warnings()
        return summary

    def report_to(self, summary: Summary, no_bots: bool) -> None:
        """Add the account of the count to a build's summary."""
        read = self.summary()
        read.skipped, read.warnings = (
            summary.skipped | read.skipped,
            summary.warnings + read.warnings,
        )
        vars(summary).update(vars(read), days=self.days, notes=summary.notes + self.notes)
        counted = [log for log, account in self.accounts.items() if account.requests]
        if any(log.format.dialect.rewritten_path for log in counted):
            summary.notes.append(
                "$uri is the path after rewrites, which may not be one that visitors ask for. "
                "Log $request_uri instead."
            )
        if repeats := sum(
            account.lines - account.requests - account.bad_lines
            for log, account in self.accounts.items()
            if log.has_repeats
        ):
            summary.notes.append(
                f"Plesk logs a static file twice, so {repeats:,} of Apache's lines are left out."
            )
        if no_bots and (
            log := next((it for it in counted if not it.format.has(Field.AGENT)), None)
        ):
            problem = f"--no-bots can't tell bots in {log.source.name}: it has no user agents."
            summary.warnings.append(problem)


def _unless_none(rows: pl.DataFrame | None) -> list[pl.DataFrame]:
    return [] if rows is None else [rows]


def _warnings_about(name: str, account: Account) -> Iterator[str]:
    if account.damage:
        yield account.damage
    elif account.bad_lines > max(account.requests * TOLERATED_BAD_LINES, BAD_LINES_SHOWN):
        counted = f"{account.bad_lines:,} of its {account.lines:,} lines"
        yield f"{name} may be misread: {counted} are not requests."
