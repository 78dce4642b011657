"""The panel that comes first: what went wrong in the period, in sentences."""

from collections import Counter

import polars as pl

from logmap.config.findings import FindingKind
from logmap.report.findings.broken import FAILING, broken_pages
from logmap.report.findings.drops import drops
from logmap.report.findings.errors import FAILED_CLIENTS, FAILED_URLS
from logmap.report.findings.finding import MAX_OF_A_KIND, Finding
from logmap.report.findings.impostors import false_crawlers
from logmap.report.findings.outages import outages
from logmap.report.findings.spikes import error_spikes
from logmap.report.findings.traps import CRAWLED_QUERIES, FAMILIES, crawl_traps
from logmap.report.findings.uncrawled import CRAWLED_SECTIONS, SILENT_PAGES, stopped_crawls
from logmap.report.panel import REQUESTS, Chart, Column, Group, Row, Rows, Unit
from logmap.report.panels.overview import HOURS, TIME, plausible_hours
from logmap.report.ranking import all_rows
from logmap.report.recipe import Recipes
from logmap.report.view import View

ID = "findings"
_WEIGHTS = {
    FindingKind.OUTAGE: 1,
    FindingKind.SERVER_ERRORS: 2,
    FindingKind.BROKEN_PAGES: 3,
    FindingKind.DROP: 0.5,
    FindingKind.CRAWL_STOPPED: 1,
    FindingKind.CRAWL_TRAP: 0.1,
    FindingKind.CLIENT_ERRORS: 0.05,
    FindingKind.FALSE_CRAWLERS: 0.05,
}
"""How much one of a finding's requests matters. What is still broken matters most."""

recipes = Recipes(Group.OVERVIEW)


def _all_findings(view: View) -> list[Finding]:
    silent, spikes = list(outages(view)), list(error_spikes(view))
    failing = [each for each in spikes if each.kind == FindingKind.SERVER_ERRORS]
    found = [*silent, *broken_pages(view, spikes), *drops(view, [*silent, *failing])]
    found += false_crawlers(view) if view.facts.checked_crawlers else ()
    return [*found, *crawl_traps(view), *stopped_crawls(view)]


@recipes.panel(
    id=ID,
    title="Findings",
    chart=Chart.TABLE,
    columns=[
        Column("kind", "Kind"),
        Column("finding", "Finding"),
        Column("start", "From", Unit.TIME),
        Column("end", "To", Unit.TIME),
        REQUESTS,
        Column("urls", "URLs"),
        Column("networks", "Networks"),
        Column("also", "Also of kind"),
    ],
    reads=[
        HOURS,
        FAILED_URLS,
        FAILED_CLIENTS,
        FAILING,
        CRAWLED_SECTIONS,
        SILENT_PAGES,
        FAMILIES,
        CRAWLED_QUERIES,
    ],
    needs=TIME,
)
def findings(view: View) -> Rows:
    if view.shared(plausible_hours).is_empty():
        return Rows([], 0)
    found = sorted(_all_findings(view), key=lambda it: (-it.requests * _WEIGHTS[it.kind], it[:2]))
    latest = {each.kind: each for each in sorted(found, key=lambda it: it.end)}
    seen, shown = Counter[FindingKind](), []
    for each in found:
        seen[each.kind] += 1
        if seen[each.kind] <= MAX_OF_A_KIND or each is latest[each.kind]:
            shown.append(each)
    cut = ", ".join(dict.fromkeys(each.kind for each in found if each not in shown))
    rows = all_rows(pl.DataFrame(map(_as_row, shown))) if shown else Rows([], 0)
    return rows.noting(f"There are smaller ones of these kinds: {cut}." if cut else "")


def _as_row(finding: Finding) -> Row:
    return finding._asdict() | {
        "kind": finding.kind.value,
        "also": finding.also and finding.also.value,
        "finding": finding.sentence,
        "urls": " ".join(finding.urls) or None,
        "networks": " ".join(finding.networks) or None,
    }
