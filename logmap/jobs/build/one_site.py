"""Build the sitemap of one site, which is given or else guessed."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from logmap.config.commands import BuildSettings
from logmap.jobs.build.steps import SiteBuild
from logmap.progress import Progress
from logmap.publishing.output import Output
from logmap.reading.guess import Ask, SiteGuess, UnknownSiteError, settle_site, several_sites
from logmap.results import Summary
from logmap.sources.stated import stated_evidence
from logmap.sources.stated.entries import Entries
from logmap.state.site_state import claim, remembered_sites
from logmap.state.store import Store
from logmap.urls.site import Site

if TYPE_CHECKING:
    from logmap.reading.logset import LogSet
    from logmap.reading.one_site import SiteCounts


def build_one_site(
    settings: BuildSettings,
    store: Store,
    progress: Progress,
    ask: Ask | None,
    given: Sequence[Entries],
) -> Summary:
    with Output(settings.writing) as output:
        build = SiteBuild(settings, output, progress)
        build.stated[:0] = given
        logs = _find_logs(settings, store) if settings.read.logs else None

        def gather() -> SiteGuess | None:
            if len(sites := remembered_sites(store)) > 1:
                problem = "The state serves several sites. For a sitemap of each, put {site} in -o."
                raise UnknownSiteError(problem, sites)
            if sites:  # One night's lines may show nothing, or mislead.
                return SiteGuess(sites, "as in the last run")
            return (logs.groups.evidence() if logs else None) or stated_evidence(build.stated)

        settled = settle_site(settings, gather, output, ask)
        claim(store, settled.site, settings.publishing.force)
        counts = None
        if logs:
            counts = partial(_count, logs, settled, settings, store, build.summary, progress)
        return build.run(settled.site, settled.why, store, counts)


def _find_logs(settings: BuildSettings, store: Store) -> "LogSet":
    from logmap.reading.logset import LogSet

    logs = LogSet(settings.read, settings.nightly, store)
    logs.refuse_mixed_exports()
    logs.select().refuse_mixed_iis_folders()
    return logs


def _count(
    logs: "LogSet",
    settled: SiteGuess,
    settings: BuildSettings,
    store: Store,
    summary: Summary,
    progress: Progress,
) -> "SiteCounts":
    from logmap.reading.hosts import served_hosts
    from logmap.sources.logs.counting import PageCounter

    site = settled.site
    selection = logs.select(site, is_strict=False)
    counter = PageCounter(logs, [settings], selection, lambda it: [selection.own(it)], progress)
    counts = selection.of_counts(counter.count(store.facts if settings.nightly.state else None))
    logs.report_to(summary, settings.rules.no_bots)
    summary.warnings += counts.warnings
    progress.start("Choosing pages")
    if counts.other_hosts and settled.is_from_hosts:  # The sample may have missed a site.
        is_only_home = not served_hosts(counts.own, beyond_home=True)
        others = list(served_hosts(counts.other_hosts, beyond_home=not is_only_home))
        if others and not is_only_home:
            from logmap.reading.rivals import rivals_in_count

            others = rivals_in_count(site.bare_host, others, counts.own, counts.other_hosts)
        if others:
            raise several_sites("logs", [site, *(Site(site.scheme, it, "", "/") for it in others)])
    return counts
