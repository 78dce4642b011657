"""Count the logs for a profile, and make the report on any site's part of that count."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import polars as pl

from logmap.config.commands import ProfileSettings
from logmap.config.option import values_of
from logmap.errors import UsageError, output_errors
from logmap.jobs.profile.lookups import Lookups, open_lookups
from logmap.jobs.profile.naming import Naming
from logmap.logs.fields import Field
from logmap.progress import Progress
from logmap.reading.guess import MAX_CANDIDATES
from logmap.reading.hosts import real_hosts
from logmap.reading.logset import LogSet
from logmap.reading.one_site import Selection
from logmap.reading.samples import evidence_in, parsed
from logmap.report.assemble import Report, chosen_recipes, make_report, profile_plan, with_stored
from logmap.report.clock import MICROSECONDS_AN_HOUR, day_in, local
from logmap.report.comparison import Comparison, last_days
from logmap.report.findings.alarms import alarms
from logmap.report.panel import MAX_ROWS, Panel, Unit
from logmap.report.panels import findings, moves
from logmap.report.panels.overview import HOURS, without_strays
from logmap.report.parameters import PARAMETERS
from logmap.report.public import ANY_SITE
from logmap.report.referrers import mask_referrers
from logmap.report.slices import Slice
from logmap.report.view import ReportFacts
from logmap.report.wording import spell
from logmap.results import ReadSummary
from logmap.state.history import History
from logmap.state.store import Store, open_store
from logmap.traffic.counts import Counts
from logmap.traffic.plan import DAY, Plan, merge_rows
from logmap.traffic.tenants import group_of
from logmap.traffic.wildcards import needs_origin
from logmap.urls.queries import without_unkept_queries
from logmap.urls.site import Site

MAX_ROWS_FOR_PAGE = 100_000
"""Of each table. The page then takes as many as it has room for."""

_PANELS_BEHIND = {"fail_on": findings.ID, "redirects": moves.ID}
"""The panels that a setting needs made, whether or not they are shown."""

Part = Callable[[Counts], Counts]
"""Takes one report's tenants from a count."""


@dataclass(kw_only=True)
class Profile(Report, ReadSummary):
    """A report, and the account of the logs that it was made from."""

    filters: list[str] = field(default_factory=list)
    """A phrase for each filter that narrows the report."""
    written: str | None = None
    """The path of the HTML page."""
    redirects: str | None = None
    """The path of the proposed redirects."""
    alarms: list[str] = field(default_factory=list)
    """The findings that `fail_on` names, as sentences."""

    def panel(self, id: str) -> Panel:
        return {each.id: each for each in self.panels}[id]

    @property
    def period(self) -> str:
        if not self.first:
            return "The logs have no times" if self.counted else "No requests"
        return f"{spell(self.first, Unit.TIME)} to {spell(self.last, Unit.TIME)} {self.zone}"


@contextmanager
def open_profiler(settings: ProfileSettings) -> Iterator["Profiler"]:
    with output_errors("a temporary folder"):
        temporary = tempfile.TemporaryDirectory(prefix="logmap-")
    with (
        temporary as folder,
        open_lookups(settings.insights) as lookups,
        open_store(settings.nightly.state, "profile") as store,
    ):
        yield Profiler(settings, store, lookups, Path(folder))
        store.commit()  # Which site each group of logs is from may have been learned since.


class Profiler:
    """Counts the logs once, and makes reports of any part of that count."""

    def __init__(
        self, settings: ProfileSettings, store: Store, lookups: Lookups, spill_folder: Path
    ) -> None:
        self._settings, self._store, self._spill_folder = settings, store, spill_folder
        self._has_state, self._zone = bool(settings.nightly.state), settings.read.zone
        options = {key.name for key, _ in values_of(settings)}
        self._lookups, self._shown = lookups, chosen_recipes(settings.report.panel, options)
        needed = [id for option, id in _PANELS_BEHIND.items() if option in options]
        self._recipes = chosen_recipes([*(it.id for it in self._shown), *needed], options)
        self.logs = logs = LogSet(settings.read, settings.nightly, store)
        if settings.insights.redirects and not logs.can_reread:
            raise UsageError(
                "--redirects reads the logs twice, which a pipe can't do.", "Name the files."
            )
        self._live_pages: pl.DataFrame | None = None
        ignores_case = any(log.format.dialect.ignores_case for log in logs.logs)
        has_hosts = any(log.format.has(Field.HOST) for log in logs.logs)
        self._slice = Slice(settings.slice, self._site_for_globs(), ignores_case, has_hosts)
        self._keep_query, self._unsliceable = settings.report.keep_query, frozenset[str]()
        if self._has_state:
            self._unsliceable = self._slice.unsliceable(profile_plan(()))
            self._recipes, notes = with_stored(
                self._recipes,
                self._unsliceable,
                settings.slice.flags,
                [*settings.report.panel, *needed],
            )
            logs.notes += notes

    def _site_for_globs(self) -> Site:
        """The site whose URLs a glob such as `https://www.example.com/*` is matched with."""
        settings, nowhere = self._settings, Site("https", "", "", "/")
        if not any(map(needs_origin, settings.slice.globs)):
            return nowhere
        named = [Site.named(settings.selection.site)] if settings.selection.site else []
        given = [Site.parse(settings.site.base_url)] if settings.site.base_url else []
        guess = evidence_in([log for log in self.logs.logs if not log.is_empty], ())
        origins = ("/".join(glob.split("/")[:3]) for glob in settings.slice.globs)
        typed = [site for origin in origins if "*" not in origin and (site := parsed(origin))]
        sites = [*given, *(guess.candidates if guess else ()), *typed, *named]
        return next(
            (it for it in sites if not named or it.bare_host == named[0].bare_host), nowhere
        )

    def count(self, selection: Selection | None, progress: Progress) -> Counts:
        """Count every tenant. With a state, the slice is not yet taken."""
        logs = self.logs
        naming = Naming(logs, self._keep_query, selection or logs.select(), progress)

        def count(learned: Sequence[str]) -> Counts:
            return logs.count(self._plan(learned), progress, selection)

        if self._has_state:
            counts = naming.count_with_state(count, self._store.facts)
            logs.notes.append(f"Days that the state adds up: {logs.days}. Lines are this run's.")
            self._refuse_zone_within_hours(counts)
        elif any(table.name == PARAMETERS.name for table in self._plan(()).tables):
            counts = naming.count(count, must_learn_first=self._slice.reads_query)
        else:
            counts = count(())
        self._keep_query = (*self._keep_query, *naming.learned)
        if naming.learned:
            logs.notes.append(f"Parameters that name pages: {', '.join(naming.learned)}.")
        progress.start("Making the report")
        return counts

    def find_live_pages(self, selection: Selection, site: Site | None, progress: Progress) -> None:
        """Learn which pages a redirect may lead to."""
        from logmap.jobs.profile.redirects import live_pages

        site, robots = site or _likely_site(self.logs), self._lookups.robots
        self._live_pages = live_pages(self._settings, self.logs, selection, site, robots, progress)

    def _plan(self, learned: Sequence[str]) -> Plan:
        report = self._settings.report
        if self._has_state:  # It stores everything, whatever this run shows.
            return profile_plan(report.keep_query, learned)
        plan = profile_plan(
            report.keep_query,
            learned,
            recipes=self._recipes,
            names_pages=self._slice.reads_query,
            masks_clients=not report.show_clients,
            checks_crawlers=bool(self._lookups.ranges),
        )
        plan = self._lookups.applied_to(plan)
        buckets = (day_in(self._zone),) if report.compare else ()
        return replace(
            plan,
            tables=tuple(replace(it, buckets=(*it.buckets, *buckets)) for it in plan.tables),
            where=self._slice.of_lines(self._zone),
            urls=self._slice.of_urls((*report.keep_query, *learned)),
            spill_folder=None if self._settings.nightly.window_days else self._spill_folder,
        )

    def _refuse_zone_within_hours(self, counts: Counts) -> None:
        starts = local(
            pl.col("hour").filter(pl.col("last") != 0) * MICROSECONDS_AN_HOUR, self._zone
        )
        if counts.table(HOURS.name).select((starts.dt.minute() != 0).any()).item():
            message = f"A state keeps whole UTC hours, so it can't show --tz {self._zone}."
            raise UsageError(message, "Leave out --tz, or the state.")

    def report(
        self, everyones: Counts, part: Part, host: str | None, listed: pl.DataFrame | None
    ) -> Profile:
        """The report on a part of the count. `host` is its site, if that is known."""
        logs, read, counts = self.logs, self.logs.summary(), part(everyones)
        if not self._settings.printing.verbose:  # A bad line has an address and query values too.
            read.first_bad_lines = [replace(bad, text="") for bad in read.first_bad_lines]
        facts, earlier = self._facts(counts, read, host, listed), None
        sites = [] if host else self._sites_in(counts)
        has_several_sites = len(sites) > 1
        if has_several_sites and (flags := self._settings.insights.flags_for_one_site):
            raise UsageError(
                f"The logs are of several sites, but {flags} can be for only one.",
                f"Name it with --site. They show {', '.join(sites[:MAX_CANDIDATES])}.",
            )
        if comparison := self._comparison(counts):
            counts = part(self._on_days(everyones, comparison.later))
            earlier = self._as_asked(part(self._on_days(everyones, comparison.earlier)))
        report = make_report(
            self._as_asked(counts), facts, self._recipes, self._spill_folder, earlier
        )
        if comparison:
            report.notes.insert(0, comparison.note)
            report.warnings += comparison.warnings
        report.notes[:0] = logs.notes
        report.warnings[:0] = [*read.warnings, *self._about_slice(report, listed)]
        if has_several_sites:
            report.site = ""
        report.warnings += self._lookups.about(everyones)
        return self._acted_on(
            Profile(**vars(read) | vars(report), filters=self._settings.slice.phrases)
        )

    def _acted_on(self, result: Profile) -> Profile:
        """Raise the alarms and write the redirects, and drop the panels made only for those."""
        insights, panels = self._settings.insights, {each.id: each for each in result.panels}
        if insights.fail_on:
            result.alarms = alarms(insights.fail_on, panels.get(findings.ID), result.last)
        if insights.redirects and insights.redirect_format:
            from logmap.jobs.profile.redirects import write_redirects

            write_redirects(panels.get(moves.ID), insights.redirects, insights.redirect_format)
            result.redirects = str(insights.redirects)
        result.panels = [panels[each.id] for each in self._shown if each.id in panels]
        return result

    def _facts(
        self, counts: Counts, read: ReadSummary, host: str | None, listed: pl.DataFrame | None
    ) -> ReportFacts:
        logs, report = self.logs, self._settings.report
        groups = {tenant.group for tenant in counts.tenants()}
        names = {log.source.name for log in logs.accounts if not host or group_of(log) in groups}
        facts = ReportFacts(
            files=[asdict(file) for file in read.files if file.path in names],
            own_hosts=[host] if host else [],
            guess_hosts=lambda: logs.groups.hosts_of(counts.tenants()),
            listed=None if listed is None else self._slice.of_listed(listed),
            keep_query=self._keep_query,
            masks_clients=not report.show_clients,
            has_sizes=not logs.logs or any(log.format.has(Field.BYTES) for log in logs.logs),
            max_rows=None if report.panel else MAX_ROWS_FOR_PAGE if report.html else MAX_ROWS,
            zone=self._zone,
            is_filtered=bool(self._settings.slice.flags),
            unsliceable=self._unsliceable,
            is_stored=self._has_state,
            live_pages=self._live_pages,
        )
        return self._lookups.added_to(facts)

    def _as_asked(self, counts: Counts) -> Counts:
        """Narrow what a state has stored. Any other count was narrowed as it was made."""
        if not self._has_state:
            return counts
        named = counts.changed(partial(without_unkept_queries, keep=self._keep_query))
        # Earlier releases stored referrers whole.
        return named.changed(mask_referrers).changed(self._slice.of_rows)

    def _comparison(self, counts: Counts) -> Comparison | None:
        read, days = self._settings.read, self._settings.report.compared_days
        if not days or (hours := counts.table(HOURS.name)).is_empty():
            return None
        if (dated := hours.filter(pl.col("last") != 0)).is_empty():
            raise UsageError("The logs have no times, which --compare needs.")
        until = read.period.stop if read.period and read.until else None
        return last_days(without_strays(dated), days, self._zone, until)

    def _on_days(self, counts: Counts, days: range) -> Counts:
        if not self._has_state:
            return counts.changed(partial(_rows_on, days=days))
        history, window = History(self._store, counts.plan), self._settings.nightly.window_days
        stored = [it for it in history.days(window or 0, self._settings.read.period) if it in days]
        table = cache(partial(history.table, days=stored))
        return Counts(counts.plan, lambda name: [] if (rows := table(name)) is None else [rows])

    def _sites_in(self, counts: Counts) -> list[str]:
        """The hosts of a count that has several tenants."""
        if len(tenants := counts.tenants()) <= 1:
            return []
        return sorted({*real_hosts(counts), *self.logs.groups.hosts_of(tenants)})

    def _about_slice(self, report: Report, listed: pl.DataFrame | None) -> Iterator[str]:
        """Warnings that the period or the filters can't give what was meant."""
        settings = self._settings
        limits = [*["is in the period"] * bool(settings.read.period or settings.report.compare)]
        limits += [f"passes {settings.slice.flags}"] * bool(settings.slice.flags)
        if limits and not report.counted:
            yield f"No request {' and '.join(limits)}."
        if settings.slice.no_bots:
            counted = (log for log, account in self.logs.accounts.items() if account.requests)
            if log := next((it for it in counted if not it.format.has(Field.AGENT)), None):
                yield f"--no-bots can't tell bots in {log.source.name}: it has no user agents."
            if listed is not None:
                yield "--no-bots leaves out the crawlers, so the audit shows no crawl."

    def about_window(self, counts: Counts) -> list[str]:
        is_short = sum(counts.tenants().values()) < self.logs.summary().requests
        if is_short and self._has_state and not self._settings.read.period:
            return ["Some of the new requests are outside the window (--window)."]
        return []


def _likely_site(logs: LogSet) -> Site:
    guess = logs.groups.evidence()
    return guess.candidates[0] if guess and guess.candidates else ANY_SITE


def _rows_on(rows: pl.DataFrame, days: range) -> pl.DataFrame:
    rows = rows.filter(pl.col(DAY.name).is_between(days[0], days[-1])).drop(DAY.name)
    return rows if "path" in rows.columns else merge_rows([rows])  # Digests merge those anyway.
