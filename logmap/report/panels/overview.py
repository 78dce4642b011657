"""Panels about all requests: how many, when, and how they were answered."""

from collections import Counter
from http import HTTPStatus

import polars as pl

from logmap.report.clock import (
    FIRST_MONDAY,
    MICROSECONDS_AN_HOUR,
    QUARTER,
    clock_hours,
    local,
    step_starts,
)
from logmap.report.panel import BYTES, REQUESTS, SHARE, Chart, Column, Group, Row, Rows, Unit
from logmap.report.ranking import Order, all_rows, busiest, ranked
from logmap.report.recipe import Recipes
from logmap.report.silences import find_gaps
from logmap.report.tables import URLS, profile_table, table_by_keys
from logmap.report.view import Need, View
from logmap.report.wording import spell_step
from logmap.traffic.agents import BOTS, Kind
from logmap.traffic.networks import is_cloudflare
from logmap.traffic.plan import merge_rows
from logmap.traffic.sketches import DISTINCT_ERROR, RarerClients, count_distinct, registers

MAX_POINTS = 200
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
BEHIND_CLOUDFLARE = (
    "Most addresses are Cloudflare's, so visitors and clients are its servers, not people. "
    "To count people, log the CF-Connecting-IP or X-Forwarded-For header."
)

_WEEK = 7 * 24
_STEPS = (1, 6, 24, _WEEK)
"""In hours."""
_PHRASES = {status.value: status.phrase for status in HTTPStatus}

headline, recipes = Recipes(Group.OVERVIEW), Recipes(Group.OVERVIEW)
requests, outcome, hour = pl.col("requests"), pl.col("outcome"), pl.col("hour")


def _as_registers(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.drop_nulls("client")
    uncounted = pl.lit(0, pl.Int64).alias("requests")  # Most lines were left out.
    rows = rows.with_columns(
        *registers(rows["client"]), uncounted, is_cloudflare=is_cloudflare(pl.col("client"))
    )
    return merge_rows([rows.drop("client")])


def _with_hours(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(hour=pl.col("quarter") // 4)


HOURS = profile_table(
    "hours",
    subject=(QUARTER,),
    keys=("outcome", "kind"),
    measures=("bytes", "first", "last"),
    reduce=_with_hours,
)
"""It has a row for each quarter of an hour, which shows short outages and suits every zone."""
ANSWERS = table_by_keys("answers", keys=("method", "status"))
HOSTS = table_by_keys("hosts", keys=("host",))
VISITORS = profile_table(
    "visitors",
    subject="client",
    keys=("kind",),
    measures=(),
    sift=RarerClients,
    reduce=_as_registers,
)

TIME = Need("the time (%t, $time_local, or date and time)", [HOURS], pl.col("last") != 0)
METHOD = Need("the method (%r, $request or cs-method)", [ANSWERS], pl.col("method").is_not_null())
HOST = Need("the host (%v, $host or cs-host)", [HOSTS], pl.col("host").is_not_null())
AGENT = Need(
    "the user agent (%{User-Agent}i, $http_user_agent or cs(User-Agent))",
    [HOURS],
    pl.col("kind") != Kind.UNKNOWN.value,
)


def sums(view: View) -> Row:
    """Return the exact figures of the whole period."""
    rows = view.table(HOURS) if view.can_slice(HOURS) else view.table(URLS)
    figures = rows.select(
        pl.sum("requests", "bytes"),
        bot_share=(requests.filter(pl.col("kind").is_in(BOTS)).sum() / requests.sum())
        .round(6)
        .fill_nan(None),
        error_share=(requests.filter(outcome >= 400).sum() / requests.sum())
        .round(6)
        .fill_nan(None),
        first=pl.col("first").filter(pl.col("first") != 0).min(),
        last=pl.max("last"),
    )
    return all_rows(figures).first[0]


def all_requests(view: View) -> int:
    return int(view.shared(sums)["requests"])


def statuses(view: View) -> dict[int, int]:
    """Return the number of requests for each status, in order of status."""
    counts: Counter[int] = Counter()
    for rows in view.partitions(ANSWERS) if view.can_slice(ANSWERS) else ():
        counts.update(dict(rows.drop_nulls("status").group_by("status").agg(requests.sum()).rows()))
    return dict(sorted(counts.items()))


def hosted_requests(view: View) -> int:
    """Return the number of requests in the table of hosts, which a state can't slice."""
    return sum(int(rows["requests"].sum()) for rows in view.partitions(HOSTS))


def busiest_hosts(view: View) -> Rows:
    found = busiest(view.partitions(HOSTS), "host", limit=view.facts.max_rows)
    return found.rows(share_of=view.shared(hosted_requests))


def dated_hours(view: View) -> pl.DataFrame:
    """Return the rows of `HOURS` that have a time."""
    return view.table(HOURS).filter(pl.col("last") != 0)


def plausible_hours(view: View) -> pl.DataFrame:
    return without_strays(dated_hours(view))


def silences(view: View) -> pl.DataFrame:
    return find_gaps(view.shared(plausible_hours))


def without_strays(hours: pl.DataFrame) -> pl.DataFrame:
    """Return dated hours, less any few that are a year or more from the rest.

    One line from a wrong clock would squeeze all the others into one bar.
    """
    era = (hour.diff() > 365 * 24).fill_null(False).cum_sum()
    eras = hours.sort("hour").with_columns(era=era)
    return eras.filter(requests.sum().over("era") * 100 >= requests.sum()).drop("era")


@headline.panel(
    id="totals",
    title="Totals",
    chart=Chart.FIGURES,
    columns=[
        REQUESTS,
        Column("bytes", "Data sent", Unit.BYTES),
        Column("visitors", "Visitors", Unit.COUNT, DISTINCT_ERROR),
        Column("clients", "Client addresses", Unit.COUNT, DISTINCT_ERROR),
        Column("bot_share", "From bots", Unit.SHARE),
        Column("error_share", "Errors", Unit.SHARE),
        Column("first", "First request", Unit.TIME),
        Column("last", "Last request", Unit.TIME),
    ],
    may_read=[HOURS, VISITORS],
    note="A visitor is an address that a browser used. Errors are 4xx and 5xx.",
)
def totals(view: View) -> Rows:
    before = _figures(view.earlier) if view.earlier else None
    caveat = f" {BEHIND_CLOUDFLARE}" if _is_behind_cloudflare(view) else ""
    return Rows([_figures(view)], 1, f"Times are {view.facts.zone}.{caveat}", before=before)


def _is_behind_cloudflare(view: View) -> bool:
    """Whether most addresses are Cloudflare's. Those that top a register are a fair sample."""
    if not (view.can_slice(VISITORS) and len(sketch := view.table(VISITORS))):
        return False
    if not sketch["is_cloudflare"].any():
        return False
    rank = pl.col("rank")
    known = sketch.filter(~pl.col("kind").is_in(BOTS), pl.col("is_cloudflare").is_not_null())
    tops = known.filter(rank == rank.max().over("register"))
    return 2 * int(tops["is_cloudflare"].sum()) > len(tops)


def _figures(view: View) -> Row:
    row = view.shared(sums) | {"clients": None, "visitors": None}
    if view.can_slice(VISITORS) and len(sketch := view.table(VISITORS)):
        row["clients"] = count_distinct(sketch)
        row["visitors"] = count_distinct(sketch.filter(kind=Kind.PERSON.value))
    if not view.has(AGENT):
        row |= {"visitors": None, "bot_share": None}
    return row


def _in_steps(view: View, step: int) -> pl.DataFrame:
    """Return the sums of every `step` hours on the report's clock, from each one's `start`."""
    hours, kind = view.shared(plausible_hours), pl.col("kind")
    first, last = hours.select(pl.min("first"), pl.max("last")).row(0)
    starts = step_starts(first, last, step, view.facts.zone)

    def start_of(times: pl.Expr) -> pl.Expr:
        return pl.lit(starts).gather(pl.lit(starts).search_sorted(times, "right") - 1)

    steps = (
        hours.with_columns(start=start_of(pl.col("first")))
        .group_by("start")
        .agg(
            pl.sum("requests", "bytes"),
            people=requests.filter(kind == Kind.PERSON.value).sum(),
            search_crawlers=requests.filter(kind == Kind.SEARCH.value).sum(),
            other_bots=requests.filter(kind.is_in([Kind.AI.value, Kind.BOT.value])).sum(),
            client_errors=requests.filter(outcome // 100 == 4).sum(),
            server_errors=requests.filter(outcome // 100 == 5).sum(),
        )
    )
    silent = view.shared(silences).select(hour=pl.int_ranges("after", "until")).explode("hour")
    silent = silent.drop_nulls().select(start=start_of(hour * MICROSECONDS_AN_HOUR))
    both = steps.join(silent.group_by("start").len("silent_hours"), "start", "full", coalesce=True)
    return starts.to_frame().join(both, "start", "left").fill_null(0).sort("start")


def _about_strays(view: View) -> str:
    strays = int(dated_hours(view)["requests"].sum()) - int(
        view.shared(plausible_hours)["requests"].sum()
    )
    return f"Requests left out, as a year or more from the rest: {strays:,}." if strays else ""


_ERRORS = [
    Column("client_errors", "4xx errors", Unit.COUNT),
    Column("server_errors", "5xx errors", Unit.COUNT),
]


@recipes.panel(
    id="timeline",
    title="Over time",
    chart=Chart.TIMELINE,
    columns=[
        Column("start", "From", Unit.TIME),
        REQUESTS,
        BYTES,
        *_ERRORS,
        Column("silent_hours", "Silent hours", Unit.COUNT),
    ],
    reads=[HOURS],
    needs=TIME,
)
def timeline(view: View) -> Rows:
    hours = view.shared(plausible_hours)
    if hours.is_empty():
        return Rows([], 0)
    span = hours.select(hour.max() - hour.min()).item()
    fitting = (step for step in _STEPS if span < step * MAX_POINTS)
    step = next(fitting, _WEEK * (span // (_WEEK * MAX_POINTS) + 1))
    rows = all_rows(_in_steps(view, step)).noting(f"By {spell_step(step)}. {_about_strays(view)}")
    return rows if len(view.shared(silences)) else rows._replace(idle=("silent_hours",))


_BY_AGENT = [
    Column("people", "People", Unit.COUNT),
    Column("search_crawlers", "Search", Unit.COUNT),
    Column("other_bots", "Other bots", Unit.COUNT),
]


@recipes.panel(
    id="days",
    title="Days",
    chart=Chart.TABLE,
    columns=[Column("day", "Day"), REQUESTS, BYTES, *_BY_AGENT, *_ERRORS],
    reads=[HOURS],
    needs=TIME,
)
def days(view: View) -> Rows:
    if view.shared(plausible_hours).is_empty():
        return Rows([], 0)
    day = local(pl.col("start"), view.facts.zone).dt.strftime("%Y-%m-%d")
    rows = all_rows(_in_steps(view, 24).with_columns(day=day)).noting(_about_strays(view))
    return rows if view.has(AGENT) else rows._replace(idle=tuple(each.key for each in _BY_AGENT))


@recipes.panel(
    id="week",
    title="Hour by weekday",
    chart=Chart.HEATMAP,
    columns=[
        Column("weekday", "Day"),
        *(Column(f"{each:02}", f"{each:02}", Unit.COUNT) for each in range(24)),
    ],
    reads=[HOURS],
    needs=TIME,
)
def week(view: View) -> Rows:
    shown = clock_hours(pl.col("first"), view.facts.zone)
    by_hour = dated_hours(view).group_by((shown - FIRST_MONDAY) % _WEEK).agg(requests.sum())
    counts = dict(by_hour.rows())
    rows = [
        {"weekday": name} | {f"{each:02}": counts.get(24 * day + each, 0) for each in range(24)}
        for day, name in enumerate(WEEKDAYS)
    ]
    return Rows(rows, len(rows), f"Requests, by the hour in {view.facts.zone}.")


@recipes.panel(
    id="status",
    title="Status",
    chart=Chart.SHARES,
    columns=[Column("status", "Status"), REQUESTS, SHARE],
    reads=[ANSWERS],
)
def status(view: View) -> Rows:
    counts = view.shared(statuses).items()
    named = [(f"{code} {_PHRASES.get(code, '')}".strip(), count) for code, count in counts]
    rows = pl.DataFrame(named, {"status": pl.String(), "requests": pl.Int64()}, orient="row")
    return ranked(rows, Order("status")).rows(share_of=all_requests(view))


@recipes.panel(
    id="methods",
    title="Methods",
    chart=Chart.BARS,
    columns=[Column("method", "Method"), REQUESTS, SHARE, BYTES],
    reads=[ANSWERS],
    needs=METHOD,
)
def methods(view: View) -> Rows:
    return busiest(view.partitions(ANSWERS), "method").rows(share_of=all_requests(view))


@recipes.panel(
    id="hosts",
    title="Hosts",
    chart=Chart.BARS,
    columns=[Column("host", "Host"), REQUESTS, SHARE, BYTES],
    reads=[HOSTS],
    needs=HOST,
)
def hosts(view: View) -> Rows:
    return view.shared(busiest_hosts)
