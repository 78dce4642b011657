"""The panel of the redirects that `--redirects` proposes."""

import polars as pl

from logmap.report.panel import LAST_SEEN, REQUESTS, URL, Chart, Column, Group, Rows
from logmap.report.panels.problems import BROKEN_LINKS, without_echoes
from logmap.report.ranking import Order, ranked
from logmap.report.recipe import Recipes
from logmap.report.tables import URLS
from logmap.report.view import View

ID = "proposed_redirects"

recipes = Recipes(Group.PROBLEMS, option="redirects")


@recipes.panel(
    id=ID,
    title="Proposed redirects",
    chart=Chart.BARS,
    columns=[URL, REQUESTS, Column("target", "Redirect to"), Column("reason", "Why"), LAST_SEEN],
    reads=[URLS],
    may_read=[BROKEN_LINKS],
)
def proposed_redirects(view: View) -> Rows:
    from logmap.report.redirects.dead import dead_urls, histories, proposals

    pages = view.facts.live_pages
    assert pages is not None  # Without --redirects this panel is left out.
    links = (without_echoes(rows)["path"] for rows in view.partitions(BROKEN_LINKS))
    linked = pl.concat([pl.Series("path", dtype=pl.String), *links]).unique()
    history = pl.concat(map(histories, view.partitions(URLS)))
    dead = dead_urls(history, linked, pages)
    found = proposals(dead, history, pages)
    note = f"Dead URLs that no public page is like: {len(dead) - len(found):,}."
    return ranked(found, Order("url")).rows().noting(note * (len(dead) > len(found)))
