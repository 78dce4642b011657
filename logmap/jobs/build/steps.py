"""The steps of one site's build: gather its pages, choose among them, and publish."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import polars as pl

from logmap.config.commands import BuildSettings
from logmap.config.settings import RuleSettings
from logmap.errors import LogmapError
from logmap.files.tables import write_table
from logmap.pages import explain
from logmap.pages.choose import choose, is_listed, rank
from logmap.pages.filters import idle_globs, is_filtered_out
from logmap.pages.frame import Origin, came_from, page_frame
from logmap.pages.server import Server
from logmap.progress import Progress
from logmap.publishing.guards import output_files
from logmap.publishing.output import Output
from logmap.publishing.publish import Publisher
from logmap.results import Summary
from logmap.series import rows_where
from logmap.sitemap.extensions import without_alternates_to
from logmap.sources import fetched
from logmap.sources.all import SOURCES
from logmap.sources.docroot import docroot_robots
from logmap.sources.found import Found, SiteRun
from logmap.sources.stated import read_stated
from logmap.sources.stated.entries import Entries
from logmap.state.site_state import SiteState
from logmap.state.store import Store
from logmap.urls.site import Site
from logmap.web.robots import CUT_SHORT, Robots

if TYPE_CHECKING:
    from logmap.reading.one_site import SiteCounts

ROBOTS = "robots"
"""The state's table of the last robots.txt that was fetched."""
GLOBS_SHOWN = 5
UNVERIFIED = "A log can't prove a page public, and none was fetched to see (--verify)."
UNPROVEN = "A log can't prove a page public, and no robots.txt was read (--robots, --verify)."


class SiteBuild:
    """One site's build. Making it reads the stated URLs, which may be what shows the site."""

    def __init__(self, settings: BuildSettings, output: Output, progress: Progress) -> None:
        self._settings, self._output, self._progress = settings, output, progress
        output.refuse_other_files()
        outputs = {*output.own_files(), *(path.resolve() for _, path in output_files(settings))}
        stated = read_stated(settings.sources, outputs, settings.fetching, output.is_served_as)
        self.stated: list[Entries] = stated.entries
        self.summary = Summary(
            dry_run=settings.preview.dry_run, skipped=stated.skipped, warnings=stated.warnings
        )
        self._found: list[Found] = []

    def run(
        self, site: Site, why: str, store: Store, counts: Callable[[], "SiteCounts"] | None
    ) -> Summary:
        """Build the sitemap of `site`, which is known for the reason `why`."""
        settings, summary = self._settings, self.summary
        summary.site, summary.site_reason = str(site), why
        if not summary.dry_run:
            self._output.lock()
        state = SiteState(store, site)
        served, obeyed = self._robots(site, state)
        if obeyed and obeyed.is_cut:
            summary.warnings.append(CUT_SHORT)
        run = SiteRun(
            site=site,
            settings=settings,
            output=self._output,
            state=state,
            progress=self._progress,
            stated=self.stated,
            counts=counts,
            server=partial(self._server, site),
            served_robots=served or Robots({}),
            obeyed_robots=obeyed or Robots({}),
        )
        for source in SOURCES:
            self._take(source(run))
        server = run.server()
        pages = self._final_pages(run, server)
        if counts and not (settings.fetching.verify or summary.verified_share):
            summary.notes.insert(0, UNVERIFIED if obeyed else UNPROVEN)

        if settings.preview.pages:
            write_table(explain.page_table(pages.lazy(), site), settings.preview.pages)
        self._take([each.review(pages) for each in self._found if each.review])
        listed = rows_where(pages, is_listed)
        self._describe(pages, listed, server)
        if settings.preview.explain is None:
            Publisher(site, settings, self._output, run.state, summary).publish(
                listed, pages, run.progress
            )
            summary.notes += _about_robots(obeyed, site, summary.written[0])
        return summary

    def _server(self, site: Site) -> Server:
        return reduce(or_, (each.server for each in self._found if each.server), Server(site))

    def _robots(self, site: Site, state: SiteState) -> tuple[Robots | None, Robots | None]:
        """The robots.txt that the site serves, if pages are fetched, and the one to obey.

        They come first, so that a site that is down costs no reading of logs.
        """
        given, served = self._settings.rules.robots, None
        if self._settings.fetching.is_on:
            self._progress.start("Fetching robots.txt")
            try:
                served = Robots.fetch(f"{site.origin}/robots.txt") or Robots({})
            except LogmapError as error:
                if not self._settings.fetching.crawl:
                    error.hint += " To build without fetching, pass --no-verify."
                raise
            state.stage(ROBOTS, pl.DataFrame({"content": [served.content]}))
        if given and "://" not in given:
            return served, Robots.read(Path(given))
        if given:
            if robots := Robots.fetch(given):
                return served, robots
            self.summary.warnings.append(
                f"There is no robots.txt at {given}, so it forbids nothing."
            )
        obeyed = served or docroot_robots(self._settings.sources, site)
        if not obeyed and (last := state.read(ROBOTS)) is not None:
            obeyed = Robots.of_bytes(last.item())
        return served, obeyed

    def _take(self, found: Iterable[Found]) -> None:
        summary = self.summary
        for each in found:
            self._found.append(each)
            summary.notes += each.notes
            summary.warnings += each.warnings
            for name, value in each.summary.items():
                before = getattr(summary, name)
                setattr(summary, name, before + value if isinstance(before, int) else value)

    def _final_pages(self, run: SiteRun, server: Server) -> pl.DataFrame:
        """Every URL that was found, verified if need be, with its verdict and its priority."""
        pages, found = fetched.settle(run, partial(self._choose, run, server))
        self._take(found)
        is_filtered = is_filtered_out(run.settings.rules, run.site, server.ignores_case)
        pages = without_alternates_to(pages, run.site, is_filtered)
        return rank(pages) if pages.select(came_from(Origin.LOG).any()).item() else pages

    def _choose(self, run: SiteRun, server: Server, more: Sequence[Found]) -> pl.DataFrame:
        run.progress.start("Choosing pages")
        in_order = sorted([*more, *self._found], key=lambda each: each.precedence)
        frames: Sequence[pl.DataFrame] = [each.pages for each in in_order if each.pages is not None]
        frames = frames or [page_frame(pl.LazyFrame(schema={"path": pl.String}), Origin.URL)]
        forbidden = run.obeyed_robots.hides_from_search(server.ignores_case)
        return choose(frames, server, run.settings.rules, run.output.url_regex, forbidden)

    def _describe(self, pages: pl.DataFrame, listed: pl.DataFrame, server: Server) -> None:
        summary, asked = self.summary, self._settings.preview.explain
        summary.urls = len(listed)
        summary.left_out = explain.left_out(pages)
        summary.top_pages = explain.top_pages(listed, server.site)
        summary.notes += _about_idle_globs(self._settings.rules, pages, server)
        if self._settings.printing.verbose:
            summary.extensions = explain.extensions(listed)
        if asked is not None:
            summary.explanation = explain.explain(pages, server, asked)


def _about_idle_globs(rules: RuleSettings, pages: pl.DataFrame, server: Server) -> Iterator[str]:
    """Name the globs that match nothing, since a mistyped one publishes what it was to hide."""
    for flag, globs in ("--exclude", rules.exclude), ("--only", rules.only):
        if not globs:
            continue
        paths = pages["path"].filter(pages["path"].str.starts_with("/"))
        if idle := idle_globs(globs, paths, server.site, server.ignores_case):
            named = ", ".join(f"'{glob}'" for glob in idle[:GLOBS_SHOWN])
            more = f" and {len(idle) - GLOBS_SHOWN:,} more" if idle[GLOBS_SHOWN:] else ""
            yield f"No URL matches {flag} {named}{more}. A glob must match a whole path or URL."


def _about_robots(robots: Robots | None, site: Site, sitemap: str) -> list[str]:
    address = f"{site}{quote(Path(sitemap).name)}"
    if not robots or address in robots.sitemaps:
        return []
    return [f"For Google to find it, add to robots.txt: Sitemap: {address}"]
