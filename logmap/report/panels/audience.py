"""Panels about who asked: people, bots, their networks, and the sites that sent them."""

from dataclasses import replace

import polars as pl

from logmap.logs.scanner.endings import BEFORE_LAST_NUMBER, before
from logmap.report.panel import (
    BOT_SHARE,
    BYTES,
    LAST_SEEN,
    REQUESTS,
    SHARE,
    Chart,
    Column,
    Group,
    Rows,
)
from logmap.report.panels.overview import AGENT, all_requests
from logmap.report.ranking import FROM_BOTS, busiest
from logmap.report.recipe import Recipes
from logmap.report.referrers import mask_referrers, masked_hosts
from logmap.report.site import own_hosts
from logmap.report.tables import profile_table, table_by_keys
from logmap.report.view import Need, ReportFacts, View
from logmap.traffic.agents import Kind
from logmap.traffic.networks import networks
from logmap.traffic.plan import Part, merge_rows
from logmap.urls.parts import host_of
from logmap.urls.site import bare_host

KIND_TITLES = {
    Kind.PERSON: "People",
    Kind.SEARCH: "Search crawlers",
    Kind.AI: "AI crawlers",
    Kind.BOT: "Other bots",
    Kind.UNKNOWN: "No user agent",
}

_OF_PEOPLE = "Of the requests from people."

recipes = Recipes(Group.AUDIENCE)


def _as_hosts(rows: pl.DataFrame) -> pl.DataFrame:
    host = bare_host(host_of(pl.col("referrer")))
    return rows.with_columns(referring_host=host).drop("referrer").drop_nulls("referring_host")


def _as_masked_hosts(rows: pl.DataFrame) -> pl.DataFrame:
    return mask_referrers(_as_hosts(rows))


def _as_networks(rows: pl.DataFrame) -> pl.DataFrame:
    masked = rows.with_columns(client=networks(rows["client"]))
    were_networks = rows["client"].str.ends_with(".").all()  # The scanner cut the last numbers.
    return masked if were_networks else merge_rows([masked])


AGENTS = table_by_keys("agents", keys=("agent", "kind", "crawler", "browser", "system"))
REFERRING_ADDRESSES = profile_table(
    "referrer_sites",
    subject=(Part("referrer", before(b"/", skip=len("https://"))),),
    keys=("kind",),
    measures=(),
    reduce=_as_hosts,
    spill_by="referring_host",
)
"""Counted in place of `REFERRING_HOSTS` when clients are not masked."""
REFERRING_HOSTS = replace(REFERRING_ADDRESSES, reduce=_as_masked_hosts)
CLIENT_NETWORK = Part("client", BEFORE_LAST_NUMBER)
CLIENT_ADDRESSES = profile_table(
    "clients", subject="client", keys=("kind",), measures=("bytes",), spill_by="client"
)
"""Counted in place of `CLIENTS` when clients are not masked."""
CLIENTS = replace(CLIENT_ADDRESSES, subject=(CLIENT_NETWORK,), reduce=_as_networks)

REFERRER = Need("the referrer (%{Referer}i, $http_referer or cs(Referer))", [REFERRING_HOSTS])
CLIENT = Need("the client (%h, $remote_addr or c-ip)", [CLIENTS], pl.col("client").is_not_null())


def named_agents(view: View) -> pl.DataFrame:
    """Return the requests by kind, crawler, browser and system, which have few values."""
    return pl.concat(merge_rows([rows.drop("agent")]) for rows in view.partitions(AGENTS))


def _shares_of_people(view: View, name: str) -> Rows:
    people = view.shared(named_agents).filter(kind=Kind.PERSON.value)
    return busiest([people], name).rows(share_of=int(people["requests"].sum()))


@recipes.panel(
    id="people_and_bots",
    title="People and bots",
    chart=Chart.SHARES,
    columns=[Column("kind", "Who"), REQUESTS, SHARE],
    reads=[AGENTS],
    needs=AGENT,
    note="A bot that poses as a browser counts as a person.",
)
def people_and_bots(view: View) -> Rows:
    titles = pl.col("kind").cast(pl.String).replace_strict(KIND_TITLES)
    titled = view.shared(named_agents).with_columns(titles)
    return busiest([titled], "kind").rows(share_of=all_requests(view))


@recipes.panel(
    id="browsers",
    title="Browsers",
    chart=Chart.SHARES,
    columns=[Column("browser", "Browser"), REQUESTS, SHARE],
    reads=[AGENTS],
    needs=AGENT,
    note=_OF_PEOPLE,
)
def browsers(view: View) -> Rows:
    return _shares_of_people(view, "browser")


@recipes.panel(
    id="systems",
    title="Systems",
    chart=Chart.SHARES,
    columns=[Column("system", "System"), REQUESTS, SHARE],
    reads=[AGENTS],
    needs=AGENT,
    note=_OF_PEOPLE,
)
def systems(view: View) -> Rows:
    return _shares_of_people(view, "system")


def about_fakes(view: View) -> str:
    """Return the note on how far the names of crawlers can be trusted."""
    named = "named by their user agent, which anyone can fake."
    if checked := view.facts.checked_crawlers:
        return f"Checked by address: {', '.join(checked)}. Others are {named}"
    return f"Crawlers are {named}"


def _declare_bots(id: str, kind: Kind) -> None:
    @recipes.panel(
        id=id,
        title=KIND_TITLES[kind],
        chart=Chart.BARS,
        columns=[Column("crawler", "Name"), REQUESTS, BYTES, LAST_SEEN],
        reads=[AGENTS],
        needs=AGENT,
    )
    def bots(view: View) -> Rows:
        return (
            busiest([view.shared(named_agents).filter(kind=kind.value)], "crawler")
            .rows()
            .noting(about_fakes(view))
        )


_declare_bots("search_crawlers", Kind.SEARCH)
_declare_bots("ai_crawlers", Kind.AI)
_declare_bots("other_bots", Kind.BOT)


@recipes.panel(
    id="agents",
    title="User agents",
    chart=Chart.BARS,
    columns=[Column("agent", "User agent"), REQUESTS, SHARE],
    reads=[AGENTS],
    needs=AGENT,
)
def agents(view: View) -> Rows:
    found = busiest(view.partitions(AGENTS), "agent", limit=view.facts.max_rows)
    return found.rows(share_of=all_requests(view))


@recipes.panel(
    id="referrers",
    title="Referrer sites",
    chart=Chart.BARS,
    columns=[Column("site", "Site"), REQUESTS, BOT_SHARE],
    reads=[REFERRING_HOSTS],
    needs=REFERRER,
)
def referrers(view: View) -> Rows:
    own, host = view.shared(own_hosts), pl.col("referring_host")
    if view.facts.masks_clients:
        own = masked_hosts(pl.Series(own, dtype=pl.String)).to_list()
    others = (
        rows.filter(~host.is_in(own)).with_columns(site=host)
        for rows in view.partitions(REFERRING_HOSTS)
    )
    found = busiest(others, "site", pl.sum("requests"), FROM_BOTS, limit=view.facts.max_rows).rows()
    return found.noting("Links within the site are left out.") if own else found


def client_column(facts: ReportFacts) -> Column:
    return Column("client", "Network" if facts.masks_clients else "Address")


@recipes.panel(
    id="clients",
    title="Clients",
    chart=Chart.BARS,
    columns=lambda facts: [client_column(facts), REQUESTS, BYTES, BOT_SHARE],
    reads=[CLIENTS],
    needs=CLIENT,
)
def clients(view: View) -> Rows:
    sums = pl.sum("requests", "bytes"), FROM_BOTS
    found = busiest(view.partitions(CLIENTS), "client", *sums, limit=view.facts.max_rows)
    note = "Addresses are masked to their networks." if view.facts.masks_clients else ""
    return found.rows().noting(note)
