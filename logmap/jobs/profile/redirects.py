"""Find the pages that a redirect may lead to, as a build would, and write the proposals."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from logmap.config.commands import BuildSettings, ProfileSettings
from logmap.config.resolve import resolve
from logmap.config.settings import RuleSettings
from logmap.errors import UsageError, input_errors, output_errors
from logmap.files.permissions import PRIVATE
from logmap.files.publish import Drafts
from logmap.pages.choose import choose, is_listed
from logmap.progress import Progress
from logmap.reading.logset import LogSet
from logmap.reading.one_site import Selection, SiteCounts
from logmap.report.panel import Panel
from logmap.report.public import NO_FILE
from logmap.report.redirects.rules import COLUMNS, as_text, is_ours, rules_in
from logmap.sources.logs.counting import Trials
from logmap.sources.logs.pages import find_in_counts
from logmap.urls.site import Site
from logmap.web.robots import Robots

_ABSENT = ("gone", "moved", "site_moved", "not_served")
"""The rules of a build that say that a URL is not served now."""
_PAGES = {"path": pl.String, "hits": pl.Int64, "is_public": pl.Boolean}
_MAX_OLD_BYTES = 256 << 20


def live_pages(
    settings: ProfileSettings,
    logs: LogSet,
    selection: Selection,
    site: Site,
    robots: Robots | None,
    progress: Progress,
) -> pl.DataFrame:
    """Each `path` that is served, with its `hits`, and whether it `is_public`: fit for a sitemap.

    That takes a build's evidence, so the logs on disk are read again, whole.
    """
    rules, logs = _rules_of_build(settings, site), logs.without_state()
    trials = Trials(logs, [rules], selection, lambda whole: [selection.own(whole)], progress)
    counts = SiteCounts(selection.of_counts(trials.count_once(logs)).own)
    for found in find_in_counts(counts, site, rules, NO_FILE):
        assert found.pages is not None and found.server
        forbidden = (robots or Robots({})).hides_from_search(found.server.ignores_case)
        pages = choose([found.pages], found.server, rules, NO_FILE, forbidden)
        served = pages.filter(is_listed | ~pl.col("reason").is_in(_ABSENT))
        return served.select("path", "hits", is_public=is_listed)
    return pl.DataFrame(schema=_PAGES)


def _rules_of_build(settings: ProfileSettings, site: Site) -> RuleSettings:
    """The config's rules for the site, so that what its owner withholds is no target."""
    build = resolve(BuildSettings, {"config": settings.config})
    own = (
        it for it in build.tables if Site.parse(it.site.base_url or "").bare_host == site.bare_host
    )
    return replace(next(own, build).rules, include_assets=False)


def check_redirects_file(path: Path) -> None:
    """Refuse to replace a file that holds anything but earlier proposals."""
    if (old := _text_of(path)).strip() and not is_ours(old):
        hint = "Remove it, or choose another name."
        raise UsageError(f"{path} exists, and logmap didn't write it.", hint)


def write_redirects(panel: Panel | None, path: Path, format: str) -> None:
    rows = (
        panel.frame
        if panel and panel.rows
        else pl.DataFrame(schema=dict.fromkeys(COLUMNS, pl.String))
    )
    text = as_text(rows.select(COLUMNS), format)
    # Once a rule is in use its URL is no longer dead, and would not be proposed again.
    if format != "csv" and (lost := rules_in(_text_of(path)) - rules_in(text)):
        message = f"{path} may be in use, and has rules that this run doesn't propose: {len(lost)}."
        raise UsageError(message, "Remove it, or choose another name.")
    with output_errors(path), Drafts(path, PRIVATE) as drafts:
        drafts.add(path, text.encode())
        drafts.commit()


def _text_of(path: Path) -> str:
    if not path.exists():
        return ""
    with input_errors(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MAX_OLD_BYTES)
