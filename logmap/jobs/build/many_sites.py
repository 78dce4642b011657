"""Build the sitemaps of many sites, from one count of the logs."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from logmap.config.commands import BuildSettings
from logmap.config.option import SITE, for_site
from logmap.errors import LogmapError, SitesError, UsageError
from logmap.jobs.build.steps import SiteBuild
from logmap.progress import SILENT, Progress
from logmap.publishing import guards
from logmap.publishing.each_site import clashes_among, for_each_site
from logmap.publishing.output import Output, address_of
from logmap.publishing.pattern import Pattern
from logmap.publishing.publish import NoPagesError
from logmap.reading.guess import SiteGuess
from logmap.results import Summaries, Summary
from logmap.state.store import Store
from logmap.urls.site import Site

if TYPE_CHECKING:
    from logmap.reading.many_sites import LoggedSites


def build_many_sites(settings: BuildSettings, store: Store, progress: Progress) -> Summaries:
    """Raises SitesError if any site failed, once the others are published."""
    tables = {Site.parse(each.site.base_url or "").bare_host: each for each in settings.tables}
    sites = {host: for_site(each, host) for host, each in tables.items()}
    pattern = Pattern(address_of(settings.writing)) if SITE in settings.writing.output else None
    any_two = [for_site(settings, host) for host in ("a.invalid", "b.invalid")] if pattern else []
    guards.refuse_shared_outputs([*sites.values(), *any_two])

    result = Summaries(dry_run=settings.preview.dry_run)
    logged, failures = None, dict[str, LogmapError]()
    if settings.read.logs:
        logged, failures = _count(settings, sites, pattern, store, result, progress)
        # A site whose logs can't be read is in no count, and its failure must still be told.
        unread = failures.keys() - sites.keys()
        unread = {it for it in unread if pattern and (pattern.expects(it) or pattern.can_add(it))}
        sites |= {host: for_site(settings, host) for host in (*logged.discovered, *unread)}
    clashes = clashes_among({host: address_of(it.writing) for host, it in sites.items()}, tables)
    sites = {host: each for host, each in sites.items() if host not in clashes.aliases}
    failures |= clashes.errors
    result.notes += clashes.notes()
    if only := settings.site.base_url:
        if (host := Site.parse(only).bare_host) not in sites:
            raise UsageError(f"{only} is not among the sites.", f"They are {', '.join(sites)}.")
        sites = {host: sites[host]}
    guards.refuse_shared_outputs(each for host, each in sites.items() if host not in failures)
    guards.refuse_private_files_in_docroots(list(sites.values()))
    # Sites on one server must not be fetched at once, or its rate limit would not hold.
    is_fetching = any(each.fetching.is_on for each in sites.values())

    def build(host: str) -> Summary | None:
        if host in failures:
            raise failures[host]
        return _build(host, sites[host], logged, store, progress if is_fetching else SILENT)

    progress.start(f"Building {len(sites):,} sites")
    built, errors = for_each_site(build, sorted(sites), in_turn=is_fetching)
    for host, summary in built.items():
        result.add(host, summary)
    if errors:
        told = {error.message for error in errors.values()}
        result.warnings = [warning for warning in result.warnings if warning not in told]
        result.failures = {host: str(error) for host, error in errors.items()}
        raise SitesError(errors, result)
    if not result.sites:
        hint = " ".join([*result.notes, *result.warnings]) or "Name them in [[site]] tables."
        raise UsageError(f"The logs show no site for {settings.writing.output}.", hint)
    return result


def _count(
    settings: BuildSettings,
    stated: Collection[str],
    pattern: Pattern | None,
    store: Store,
    result: Summaries,
    progress: Progress,
) -> tuple["LoggedSites", dict[str, LogmapError]]:
    """The sites in the logs, and the error of each site whose own logs are missing or damaged."""
    from logmap.reading.finding import without_unreadable_sites
    from logmap.reading.logset import LogSet
    from logmap.reading.many_sites import LoggedSites
    from logmap.sources.logs.counting import PageCounter

    read, failures = without_unreadable_sites(settings.read)
    logs = LogSet(replace(read, skip_damaged=True), settings.nightly, store)
    logs.refuse_mixed_exports()
    sites_in = lru_cache(1)(lambda counts: LoggedSites(counts, logs.groups, read, stated, pattern))
    every = [settings, *settings.tables]
    counter = PageCounter(logs, every, logs.select(), lambda it: sites_in(it).each(), progress)
    logged = sites_in(counter.count(store.facts if settings.nightly.state else None))
    if not read.skip_damaged:
        failures |= logged.damage(logs.accounts)
    logs.report_to(result, settings.rules.no_bots)
    result.notes += logged.notes()
    result.warnings += logged.warnings()
    return logged, failures


def _build(
    host: str,
    settings: BuildSettings,
    logged: "LoggedSites | None",
    store: Store,
    progress: Progress,
) -> Summary | None:
    """One site's summary, or None if it was only a host in the logs, with no page to list."""
    guards.check_outputs(settings)
    with Output(settings.writing) as output:
        settled = _base_url(host, settings, logged, store, output)
        counts = partial(logged.site_counts, host) if logged else None
        try:
            return SiteBuild(settings, output, progress).run(
                settled.site, settled.why, store, counts
            )
        except NoPagesError:
            if settings.site.base_url or output.site():
                raise
            return None


def _base_url(
    host: str, settings: BuildSettings, logged: "LoggedSites | None", store: Store, output: Output
) -> SiteGuess:
    """A site's base URL. Once published, its scheme and its `www.` don't change by themselves."""
    if settings.site.base_url:
        return SiteGuess([Site.parse(settings.site.base_url)], settings.site.base_url_origin)
    if facts := store.facts.sites.get(host):
        return SiteGuess([Site.parse(facts.url)], "as in the last run")
    if (previous := output.site()) and previous.bare_host != host:
        hint = "Remove that file, or give the site a [[site]] table."
        raise UsageError(f"{output.address} lists {previous}, and not {host}.", hint)
    if previous:
        return SiteGuess([previous], f"the site of the existing {output.name}")
    assert logged
    return logged.base_url(host)
