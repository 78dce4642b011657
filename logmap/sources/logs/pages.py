"""Pages from the tally of access logs."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from logmap.config.settings import RuleSettings
from logmap.evidence.logged import REFUSALS, Logged
from logmap.evidence.page_table import (
    PAGES,
    SERVED,
    TURNED_AWAY,
    Answer,
    answered,
    platforms_in,
    with_kept_queries,
)
from logmap.evidence.parameters import learn_parameters
from logmap.evidence.referrer_table import REFERRERS, referring_pages
from logmap.evidence.weigh import searched_in_weighing, weigh
from logmap.evidence.write_table import WRITES
from logmap.pages.choose import is_listed, searched_in_choosing
from logmap.pages.evidence import is_doubted
from logmap.pages.frame import Origin, is_single, page_frame
from logmap.pages.platforms import PLATFORMS, any_sign
from logmap.pages.screen import Screen, is_screened
from logmap.pages.server import Server
from logmap.pages.vocabulary import PAGE_PARTS, ending_in
from logmap.reading.one_site import SiteCounts
from logmap.series import (
    computed,
    fix_at,
    mask_of,
    may_repeat,
    rows_where,
    take_apart,
    with_computed,
    with_series,
)
from logmap.sources.found import Found, Precedence
from logmap.sources.logs.remarks import remarks
from logmap.traffic.counts import Counts
from logmap.traffic.seen import Seen, has_seen
from logmap.urls.normal_form import ABNORMAL_PATH, normalise_paths
from logmap.urls.parts import url_of_row
from logmap.urls.queries import name_of
from logmap.urls.site import Site

COMMON_PARAMETERS = 5
HOSTS_SHOWN = 3

host, scheme = pl.col("host"), pl.col("scheme")
requests = pl.col("requests")
_SIGNS = any_sign(*PLATFORMS)
_DENIALS = *TURNED_AWAY, Answer.CHALLENGED
# A colon marks a wiki's page about a file.
_is_stamped = (
    pl.when(answered(Answer.OTHER_QUERY))
    .then("url")
    .str.contains(f"(?i)^[^:%?]*{ending_in(PAGE_PARTS)}")
    .fill_null(False)
)
"""Whether a row is for a style, a script or an image with a query, as in `site.css?v=2`."""


def find_in_counts(
    counts: SiteCounts, site: Site, settings: RuleSettings, own_files: str
) -> Iterator[Found]:
    """The site's pages, and then other hosts', which only `--pages` and the summary show.

    `own_files` is a regex for the names of the sitemap's files.
    """
    other_hosts = counts.other_hosts and _other_hosts_pages(
        counts.other_hosts, site, settings.keep_query
    )
    if len(counts.own.table(PAGES)):
        searched = (
            *(ABNORMAL_PATH, _SIGNS),
            *searched_in_weighing(Server(site)),
            *searched_in_choosing(site, settings, own_files),
        )
        yield _own_pages(counts.own, site, settings, Screen(frozenset(searched)))
    if other_hosts:
        yield other_hosts


def _own_pages(counts: Counts, site: Site, settings: RuleSettings, screen: Screen) -> Found:
    keep_query = settings.keep_query
    learned = learn_parameters(counts.table(PAGES), keep_query)
    keep = [*keep_query, *learned]
    rows, screen = _spelled(counts.take(PAGES), keep, site, screen)
    # With the usual pages in one run, a filter that keeps them all needn't copy them.
    usual, rest = take_apart(rows, computed(rows, is_screened & is_single & answered(*SERVED)))
    rows = pl.concat([usual, rest])
    platforms = platforms_in(screen.rows(rows, "url", _SIGNS))
    server = Server(
        site, bool(rows["ignores_case"].any()), platforms, tuple(learned), screen=screen
    )
    logged = Logged.gather(rows, server)
    weighed = weigh(
        logged,
        counts.table(WRITES),
        lambda: referring_pages(counts.table(REFERRERS), server, keep),
        keep_query,
    )
    rest = with_computed(rest, is_stamped=False if settings.include_assets else _is_stamped)
    pages = _as_pages(rest, weighed.served, weighed.events.refusals)
    summary = {"parameters": _ignored_parameters(rest)}
    review = partial(_parameters_in_use, learned) if learned else None
    return Found(pages, Precedence.LOGGED, summary, *remarks(weighed, rows), server, review)


def _parameters_in_use(learned: Sequence[str], pages: pl.DataFrame) -> Found:
    """For the summary: the learned parameters that some listed URL has."""
    parts = pl.col("path").str.splitn("?", 2).struct[1].drop_nulls().str.split("&").explode()
    names = set(computed(rows_where(pages, is_listed), name_of(parts).str.to_lowercase().unique()))
    return Found(summary={"learned_parameters": [it for it in learned if it.lower() in names]})


def _other_hosts_pages(counts: Counts, site: Site, keep_query: Sequence[str]) -> Found:
    rows, _ = _spelled(counts.table(PAGES), keep_query, site, Screen())
    origin = pl.format("{}://{}", scheme.cast(pl.String).fill_null(site.scheme), host)
    pages = rows.lazy().select(path=origin + pl.col("url"), hits=_hits)
    hosts = _origins(rows)["host"].unique(maintain_order=True).head(HOSTS_SHOWN).to_list()
    return Found(page_frame(pages, Origin.LOG), Precedence.LOGGED, {"other_hosts": hosts})


def _spelled(
    rows: pl.DataFrame, keep: Sequence[str], site: Site, screen: Screen
) -> tuple[pl.DataFrame, Screen]:
    """The rows that have a path, with their `url` in normal form and what `Logged` needs to know.

    Also returns the part of the screen that the screened rows passed.
    """
    rows = with_kept_queries(rows, keep)
    if not (has_path := rows["path"].str.starts_with("/").fill_null(False)).all():
        rows = rows_where(rows, has_path)
    screen, has_passed = screen.sift(rows["path"].set(rows["query"].is_not_null(), None))
    rows = with_series(rows, is_screened=has_passed)
    abnormal = screen.places(rows, "path", ABNORMAL_PATH)
    paths = fix_at(rows["path"], abnormal, normalise_paths)
    # The screen saw these under their old spelling.
    rows = with_series(rows, path=paths, is_screened=has_passed & ~mask_of(abnormal, len(rows)))
    has_queries = rows["query"].null_count() < len(rows)
    urls = computed(rows, url_of_row) if has_queries else paths
    rows = with_series(rows, url=urls, is_single=~may_repeat(urls))
    return with_computed(rows, is_at_home=_is_at_home(rows, site)), screen


def _is_at_home(rows: pl.DataFrame, site: Site) -> pl.Expr:
    """Whether a row is for the site's own host and scheme, or for those that serve the most."""
    if rows["host"].null_count() == rows["scheme"].null_count() == len(rows):
        return pl.lit(True)
    serving = _origins(rows).filter(pl.col("hits") > 0).head(1)
    hosts, schemes = [site.host, *serving["host"]], [site.scheme, *serving["scheme"]]
    return (host.is_in(hosts) & scheme.is_in(schemes)).fill_null(True)


def _count(*answers: Answer) -> pl.Expr:
    return requests * answered(*answers)


def _time(column: str, *answers: Answer) -> pl.Expr:
    return pl.when(answered(*answers)).then(column)


_hits = _count(Answer.HIT, Answer.LOGGED_IN_HIT)


def _origins(rows: pl.DataFrame) -> pl.DataFrame:
    """Each `host` and `scheme` with its `hits`, the busiest first."""
    origins = rows.lazy().group_by(host, scheme).agg(hits=_hits.sum()).collect()
    return origins.cast({pl.Categorical: pl.String}).sort("hits", host, scheme, descending=True)


def _as_pages(rows: pl.DataFrame, served: pl.DataFrame, refusals: pl.DataFrame) -> pl.DataFrame:
    """A page frame of a site's rows. A URL may have several, which merge later."""
    for_pages = served.lazy().select(
        "hits",
        "evidence",
        is_screened,
        is_single,
        path="url",
        served="is_counted",
        served_to_strangers="is_anonymous",
        served_to_bots=~pl.col("is_counted"),
        last_served="last",
        last_public=pl.when(~pl.col("has_insiders") & ~is_doubted, "is_anonymous").then("last"),
    )
    against = refusals.lazy().select(
        is_screened,
        path="url",
        first_missing=_time("first", Answer.MISSING),
        last_missing=_time("last", Answer.MISSING),
        moves=_count(Answer.MOVED),
        first_moved=_time("first", Answer.MOVED),
        last_moved=_time("last", Answer.MOVED),
        denials=_count(*_DENIALS),
        first_denied=_time("first", *_DENIALS),
        last_denied=_time("last", *_DENIALS),
        refused_a_reader=answered(*_DENIALS) & has_seen(Seen.PERSON | Seen.SEARCH_CRAWLER),
        challenged=answered(Answer.CHALLENGED),
    )
    others = (
        rows.lazy()
        .filter(~answered(*SERVED), ~(answered(*REFUSALS) & pl.col("is_at_home")))
        .select(
            is_screened,
            path="url",
            served="is_stamped",
            served_with_query=answered(Answer.OTHER_QUERY, Answer.SORTED_LISTING),
            sorted_as_listing=_count(Answer.SORTED_LISTING),
        )
    )
    return pl.concat(page_frame(each, Origin.LOG) for each in (for_pages, against, others))


def _ignored_parameters(rows: pl.DataFrame) -> dict[str, int]:
    """The commonest parameters that kept requests from counting."""
    first_name = pl.col("parameter").cast(pl.String).str.replace("&.*", "")
    totals = rows.lazy().filter(~pl.col("is_stamped")).drop_nulls("parameter")
    totals = totals.group_by(first_name).agg(requests.sum())
    return dict(totals.sort(-requests, "parameter").head(COMMON_PARAMETERS).collect().rows())
