"""The report's two steps: plan what its panels need counted, and make them from the counts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from logmap.config.times import UTC_NAME
from logmap.errors import UsageError
from logmap.report.crawlers.tables import BOT_TARGETS, FALSE_ADDRESSES, FALSE_CLIENTS
from logmap.report.findings.errors import FAILED_ADDRESSES, FAILED_CLIENTS
from logmap.report.panel import Panel, Unit, text_in_zone
from logmap.report.panels import (
    archive,
    audience,
    audit,
    changes,
    content,
    crawlers,
    findings,
    moves,
    overview,
    places,
    problems,
)
from logmap.report.parameters import PARAMETERS, PARAMETERS_OF_URLS
from logmap.report.recipe import Recipe
from logmap.report.site import own_hosts, warnings_about_site
from logmap.report.tables import SERVED, URLS, keeping_queries
from logmap.report.view import Counts, ReportFacts, View
from logmap.traffic.plan import Finding, Plan, Served
from logmap.urls.queries import as_logged

_MODULES = changes, overview, content, problems, moves, audience, crawlers, places, audit, archive
RECIPES = [
    *findings.recipes.declared,
    *overview.headline.declared,
    *(recipe for module in _MODULES for recipe in module.recipes.declared),
]
EVERY_PANEL = "all"

_UNSTORED = FALSE_CLIENTS, BOT_TARGETS, places.ADDRESSES
"""The tables that only an option needs, and that no state may hold."""
_UNMASKED = {
    audience.CLIENTS: audience.CLIENT_ADDRESSES,
    audience.REFERRING_HOSTS: audience.REFERRING_ADDRESSES,
    problems.BROKEN_LINKS: problems.LINKS_FROM_ADDRESSES,
    FAILED_CLIENTS: FAILED_ADDRESSES,
    FALSE_CLIENTS: FALSE_ADDRESSES,
}
_FORM = Finding(4, "This release tells more bots and URLs apart")
"""Its value changes with the meaning of the stored rows."""
_LEARNED = "The logs show new parameters that name pages"


@dataclass(kw_only=True)
class Report:
    """The panels, and the totals that head them."""

    site: str = ""
    """The site's name, if the settings or the logs tell it."""
    counted: int = 0
    """The requests that the panels are about."""
    bytes: int = 0
    status: dict[str, int] = field(default_factory=dict)
    first: str | None = None
    last: str | None = None
    zone: str = UTC_NAME
    """The time zone of the report's times, days and hours."""
    panels: list[Panel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def chosen_recipes(ids: Sequence[str], options: Collection[str]) -> list[Recipe]:
    """Return the panels that `--panel` names, or else all that go with the given settings."""
    known = {recipe.id: recipe for recipe in RECIPES}
    named = [_plain_id(id) for id in ids if _plain_id(id) != EVERY_PANEL]
    for id in named:
        if id not in known:
            near = get_close_matches(id, known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"The panels are {', '.join(known)}."
            raise UsageError(f"There is no panel {id!r}.", hint)
        if (option := known[id].option) and option not in options:
            raise UsageError(f"The panel {id} needs --{option.replace('_', '-')}.")
    if named and len(named) == len(ids):
        return [recipe for recipe in RECIPES if recipe.id in named]
    return [recipe for recipe in RECIPES if not recipe.option or recipe.option in options]


def _plain_id(typed: str) -> str:
    return typed.lower().replace("-", "_")


def with_stored(
    recipes: Sequence[Recipe], unsliceable: Collection[str], flags: str, ids: Sequence[str]
) -> tuple[list[Recipe], list[str]]:
    """Return the panels that a state can slice, and a note on the others. Refuses any in `ids`."""
    lost = [it.id for it in recipes if any(table.name in unsliceable for table in it.vital_tables)]
    problem = f"A state doesn't keep what {flags} would need for"
    if refused := [id for id in lost if id in map(_plain_id, ids)]:
        raise UsageError(f"{problem} {', '.join(refused)}.", "Leave out the state.")
    notes = [f"{problem} these panels, which are left out: {', '.join(lost)}."] if lost else []
    return [recipe for recipe in recipes if recipe.id not in lost], notes


def profile_plan(
    keep_query: Sequence[str],
    learned: Sequence[str] = (),
    *,
    recipes: Sequence[Recipe] | None = None,
    names_pages: bool = False,
    masks_clients: bool = True,
    checks_crawlers: bool = False,
) -> Plan:
    """Return the plan that counts the tables of the totals and of some panels, or else a state's.

    Its first table counts each request once, as a state requires. With `names_pages` it counts
    parameters even if no panel shows a URL.
    """
    needed = [table for it in (RECIPES if recipes is None else recipes) for table in it.tables]
    if recipes is None:
        needed = [table for table in needed if table not in _UNSTORED]
    needed += crawlers.TABLES_FOR_RANGES * checks_crawlers
    tables = list(dict.fromkeys([overview.HOURS, overview.ANSWERS, overview.HOSTS, *needed]))
    if names_pages or any("path" in table.subjects for table in tables):
        tables.append(PARAMETERS_OF_URLS if URLS in tables else PARAMETERS)
    if URLS not in tables:  # It may yet be needed to tell real hosts from made-up ones.
        tables.append(replace(URLS, is_lazy=True))
    swapped = {} if masks_clients else _UNMASKED
    keep = (*keep_query, *learned)
    causes = {"form": _FORM} | ({"parameters": Finding(learned, _LEARNED)} if learned else {})
    return Plan(
        tables=tuple(keeping_queries(swapped.get(each, each), keep) for each in tables),
        query_values=as_logged(keep),
        served=Served(URLS.name, pl.col("outcome") == SERVED),
        recipe={"keep_query": sorted(set(keep_query))} | dict.fromkeys(causes),
        findings=causes,
    )


def make_report(
    counts: Counts,
    facts: ReportFacts,
    recipes: Sequence[Recipe],
    spill_folder: Path | None = None,
    earlier: Counts | None = None,
) -> Report:
    """Make some panels and the totals from the tables of `profile_plan`."""
    # Of many sites' reports, the one on them all has no sitemap.
    recipes = [each for each in recipes if each.option != "sitemap" or facts.listed is not None]
    digests = [digest for recipe in recipes for digest in recipe.digests]
    compared = [digest for it in recipes if it.option == "compare" for digest in it.digests]
    before = View(earlier, facts, compared, spill_folder) if earlier else None
    view = View(counts, facts, digests, spill_folder, before)
    if view.shared(overview.all_requests):
        report = _totals(view)
    else:
        report, recipes = Report(zone=facts.zone), [each for each in recipes if not each.tables]
    panels = (recipe.make(view) for recipe in recipes)
    report.panels = [panel.in_zone(facts.zone) for panel in panels if panel]
    if not (facts.has_sizes or report.bytes):
        report.panels = [panel.without(Unit.BYTES) for panel in report.panels]
        report.notes.append("The logs lack the size (%b, $body_bytes_sent or sc-bytes).")
    return report


def _totals(view: View) -> Report:
    sums, zone = view.shared(overview.sums), view.facts.zone
    ends = pl.lit(pl.Series([sums["first"], sums["last"]], dtype=pl.String))
    first, last = pl.select(ends if zone == UTC_NAME else text_in_zone(ends, zone)).to_series()
    return Report(
        site=next(iter(view.shared(own_hosts)), ""),
        counted=sums["requests"],
        bytes=sums["bytes"],
        status={str(code): count for code, count in view.shared(overview.statuses).items()},
        first=first,
        last=last,
        zone=zone,
        warnings=warnings_about_site(view),
    )
