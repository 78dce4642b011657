"""Tell which pages a stranger was served: a crawler, or a visitor who is no insider."""

from typing import NamedTuple

import polars as pl

from logmap.evidence.areas import judge_areas
from logmap.evidence.closures import has_closed
from logmap.evidence.coverage import (
    cheap_to_withhold,
    favoured_by_insiders,
    of_one_circle,
    standing_out,
)
from logmap.evidence.insiders import Insiders
from logmap.evidence.logged import (
    Logged,
    hits,
    insiders,
    is_among,
    is_crawled,
    is_recorded,
    is_uncrawled,
    strangers,
    url,
    visitor_count,
    visitors_among,
    visitors_of_rows,
)
from logmap.evidence.page_table import TURNED_AWAY, answered
from logmap.evidence.receipts import receipts
from logmap.pages.answers import MIN_SHARE_DENIED
from logmap.pages.evidence import MANY_VISITORS, Evidence
from logmap.pages.vocabulary import PRIVATE_AREAS, any_of
from logmap.series import computed, rows_where, with_computed, with_series
from logmap.traffic.measures import latest_visitor
from logmap.traffic.seen import Seen, has_seen

MANY_PAGES = 30
MIN_SHARE_WELL_VISITED = 0.6

_ABOUT_INSIDERS = "has_insiders", "most_are_insiders", "insider_was_last"
_PRIVATE_BY_NAME = f"(?i)^/{any_of(PRIVATE_AREAS)}(/|$)"

_BY_AGENT = pl.coalesce(
    pl.when(has_seen(Seen.SEARCH_CRAWLER)).then(Evidence.SEARCH_CRAWLER.of()),
    pl.when(is_crawled).then(Evidence.CRAWLER.of()),
    pl.when(is_recorded).then(Evidence.NO_LOGINS.of()),
    Evidence.UNRECORDED.of(),
)


class _Counter:
    """Adds to rows of `served` how many of their visitors are `insiders` and how many `strangers`.

    The circle of insiders seldom widens, so it remembers the counts for each.
    """

    def __init__(self, served: pl.DataFrame) -> None:
        self._served, self._visitors = served, computed(served, visitor_count)
        self._insiders: dict[bytes, pl.Series] = {}

    def __call__(self, rows: pl.DataFrame, known: pl.Series) -> pl.DataFrame:
        if (circle := known.sort().to_numpy().tobytes()) not in self._insiders:
            self._insiders[circle] = computed(self._served, visitors_among(known))
        inside, everyone = self._insiders[circle][rows["row"]], self._visitors[rows["row"]]
        return with_series(rows, insiders=inside, strangers=everyone - inside)


class _Inside(NamedTuple):
    visitors: pl.Series
    """The known insiders, and those whom their pages give away."""
    facts: list[pl.Expr]
    """The columns `closed`, `is_near_closed`, `stands_out`, `is_receipt` and `is_missed`."""
    is_well_visited: bool


def witnessed(logged: Logged, known: Insiders, made_up: pl.Series) -> pl.DataFrame:
    """The served URLs, with `evidence` of who saw them, and the facts of `_ABOUT_INSIDERS`.

    The rows `made_up` are no pages, so they don't show what is usual for one.
    """
    count = None if known.suspects.is_empty() else _Counter(logged.served)
    if not count or not (inside := _find_inside(logged, known, made_up, count)):
        return with_computed(logged.served, _BY_AGENT, **dict.fromkeys(_ABOUT_INSIDERS, False))
    rows = count(logged.served, inside.visitors)
    rows = rows.with_columns(
        *inside.facts,
        has_insiders=insiders > 0,
        most_are_insiders=(insiders > 1) & (insiders >= strangers),
        insider_was_last=latest_visitor.is_in(inside.visitors.implode()).fill_null(False),
    )
    can_tell, is_open_home = not known.are_hidden, _is_open_home(logged)
    are_few = ((strangers <= insiders) | pl.col("is_near_closed")) & (strangers < MANY_VISITORS)
    is_outnumbered = (strangers == 1) & (insiders >= MANY_VISITORS)
    cases = (
        (is_open_home & ~is_uncrawled.fill_null(False), _BY_AGENT),
        (is_open_home, Evidence.HOME.of()),
        (pl.col("stands_out") & can_tell, Evidence.UNCRAWLED.of()),
        (is_uncrawled & (strangers == 0) & can_tell, Evidence.INSIDERS.of(insiders)),
        (pl.col("closed") > 0, Evidence.CLOSED_AREA.of(pl.col("closed"))),
        (has_closed(logged, rows, can_tell), Evidence.CLOSED_SINCE.of()),
        (~is_uncrawled.fill_null(False), _BY_AGENT),
        (pl.lit(known.are_hidden), Evidence.SHARED_ADDRESS.of()),
        (are_few & inside.is_well_visited | is_outnumbered, Evidence.FEW_STRANGERS.of(strangers)),
        (pl.col("is_missed"), Evidence.UNCRAWLED.of()),
        (pl.col("is_receipt"), Evidence.RECEIPT.of()),
    )
    verdicts = (pl.when(case).then(evidence) for case, evidence in cases)
    rows = rows.with_columns(pl.coalesce(*verdicts, Evidence.STRANGERS.of(strangers)))
    return rows.select(*logged.served.columns, "evidence", *_ABOUT_INSIDERS)


def _find_inside(
    logged: Logged, known: Insiders, made_up: pl.Series, count: _Counter
) -> _Inside | None:
    """Widen the circle of insiders, or return None if the logs show none.

    Whoever else was served a page for insiders logged in from another address, or before the logs.
    """
    refuses = url.is_in(_denials(logged)["url"].implode())
    pages = with_computed(logged.pages, refuses=refuses)
    real = rows_where(pages, ~is_among(made_up))
    # Many suspects who are innocent would hide what the few insiders show.
    groups = [known.suspects] + [known.visitors] * (0 < len(known.visitors) < len(known.suspects))
    counted = [count(real, group) for group in groups]
    hidden, personal = pl.concat(map(standing_out, counted)), receipts(counted[0])
    if known.visitors.is_empty() and hidden.is_empty() and personal.is_empty():
        return None

    by_known, of_real = count(pages, known.visitors), count(real, known.visitors)
    is_well_visited = _is_well_visited(by_known)
    guarded = by_known.filter("refuses", insiders > 0, (insiders >= strangers) | is_well_visited)
    circles = of_one_circle(of_real if is_well_visited else of_real.clear())
    favoured = favoured_by_insiders(of_real)
    wider = _with_visitors_of(pl.concat([guarded, hidden, circles, favoured]), known.visitors)

    areas = judge_areas(count(pages, wider), is_well_visited)
    widest = _with_visitors_of(logged.served[areas.filter(pl.col("closed") > 0)["row"]], wider)

    hides_pages = not hidden["url"].str.contains(_PRIVATE_BY_NAME).all()
    missed = cheap_to_withhold(count(real, widest), hides_pages)
    closed = pl.zeros(len(logged.served), pl.UInt32, eager=True).scatter(
        areas["row"], areas["closed"]
    )
    facts = [
        pl.lit(closed).alias("closed"),
        is_among(areas.filter("is_near_closed")["row"]).alias("is_near_closed"),
        is_among(hidden["row"]).alias("stands_out"),
        is_among(personal["row"]).alias("is_receipt"),
        is_among(missed["row"]).alias("is_missed"),
    ]
    return _Inside(widest, facts, is_well_visited)


def _denials(logged: Logged) -> pl.DataFrame:
    return logged.refusals.filter(answered(*TURNED_AWAY))


def _is_open_home(logged: Logged) -> pl.Expr:
    """Whether a row is the home page, unless that turns crawlers away and serves insiders."""
    denied = _denials(logged).filter(url == logged.home, is_crawled)["requests"].sum()
    turns_crawlers_away = is_uncrawled & (denied >= MIN_SHARE_DENIED * hits) & (denied > 1)
    return (url == logged.home) & ~(turns_crawlers_away & (insiders > strangers))


def _with_visitors_of(pages: pl.DataFrame, known: pl.Series) -> pl.Series:
    others = visitors_of_rows(pages.filter(is_uncrawled))
    return pl.concat([known, others]).unique()


def _is_well_visited(pages: pl.DataFrame) -> bool:
    """Whether public pages usually have a crawler or many strangers, so that fewer are telling."""
    is_public = is_crawled | (strangers > insiders)
    is_busy = is_public & (is_crawled | (strangers >= MANY_VISITORS))
    public, count = pages.select(public=is_public.sum(), count=is_busy.sum()).row(0)
    return bool(count >= min(MANY_PAGES, max(MANY_VISITORS, MIN_SHARE_WELL_VISITED * public)))
