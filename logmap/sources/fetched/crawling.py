"""Crawl a site from its base URL."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from logmap.crawl import spider
from logmap.crawl.pace import Pace
from logmap.crawl.screen import LinkScreen
from logmap.errors import InputError
from logmap.pages.frame import Origin
from logmap.sources.fetched import CRAWLED
from logmap.sources.fetched.memory import now, replace_crawl, was_asked
from logmap.sources.fetched.pages import about_problems, extras_for, found_in
from logmap.sources.fetched.review import review
from logmap.sources.found import Found, SiteRun
from logmap.urls.site import Site
from logmap.web.html import AGENT

PARAMETERS_SHOWN = 5


def crawl(run: SiteRun) -> Iterator[Found]:
    settings, robots = run.settings, run.served_robots
    pace = Pace(settings.fetching, robots.crawl_delay)
    screen = LinkScreen(run.server(), settings, robots, run.obeyed_robots)
    previous, began = run.state.read(CRAWLED), pl.lit(now(), pl.Int64)
    visits = spider.crawl(run.site, screen, pace, extras_for(settings), previous, run.progress)
    _refuse_bad_start(visits, run.site)
    replace_crawl(run, visits.with_columns(fetched_at=began, logged_until=began))
    visits = visits.drop("fetched_at", "logged_until")  # No log line overrules tonight's answer.

    notes = []
    if common := screen.parameters.most_common(PARAMETERS_SHOWN):
        names = ", ".join(f"{name} ({total:,})" for name, total in common)
        notes.append(f"Links ignored for a parameter (--keep-query): {names}")
    if closed := len(visits.filter(robots.forbids(AGENT), skipped="robots")):
        notes.append(
            f"Links that robots.txt forbids {AGENT} to fetch, even with --allow: {closed:,}. "
            f"A group for 'User-agent: {AGENT}' can open them."
        )
    yield Found(
        summary={"crawled": len(visits.filter(was_asked))},
        notes=notes,
        warnings=[f"The crawl was cut short: {pace.stopped}."] if pace.stopped else [],
        review=partial(review, run, visits, pace.stopped),
    )
    yield Found(warnings=list(about_problems(visits, run.site)))
    yield from found_in(visits, run, Origin.CRAWL)


def _refuse_bad_start(visits: pl.DataFrame, site: Site) -> None:
    """Refuse a crawl unless the base URL, or where it redirects to, was served."""
    visit, seen = visits.row(0, named=True), {site.path}
    while (target := visit["leads_to"] or "").startswith(site.path) and target not in seen:
        seen.add(target)
        visit = visits.row(by_predicate=pl.col("path") == target, named=True)
    hint = "Check the base URL and the server."
    if visit["skipped"] == "robots":
        cause = "robots.txt forbids it"
        hint = f"To let logmap in, add the lines 'User-agent: {AGENT}' and 'Allow: /'."
    elif visit["skipped"]:
        cause = f"it redirects to {visit['path'].partition('?')[0]}, which is withheld"
    elif target in seen:
        cause = "it redirects to itself, or to the other scheme, or with or without www"
    elif target:
        cause = f"it redirects to {target}"
    elif visit["status"] != 200 and visit["answer"]:
        cause = visit["problem"] or f"the server answered {visit['status']}"
    else:
        return
    raise InputError(f"Can't crawl {site}: {cause}.", hint)
