"""From the sources' rows to a verdict and a priority for every URL."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import polars as pl

from logmap.config.settings import RuleSettings
from logmap.pages.answers import with_current_answers
from logmap.pages.evidence import Evidence
from logmap.pages.frame import NO_DATE, RARE_COLUMNS, Origin, is_stated, merge_pages, page_frame
from logmap.pages.listings import with_listings
from logmap.pages.looks import regexes_of_looks, with_looks
from logmap.pages.rules import REASON, RULES, Given, Rule, Stage
from logmap.pages.server import Server
from logmap.pages.spelling import one_spelling, respelled_regex, shared_keys
from logmap.series import computed, rows_where, sparing_nulls, with_computed
from logmap.threads import aside
from logmap.urls.site import Site

is_listed = pl.col("reason").is_null()

_RESULT = (
    "path",
    "sources",
    "hits",
    "lastmod",
    "changefreq",
    "priority",
    "extensions",
    "answer",
    "evidence",
)
_no_reason = pl.lit(None, REASON)


def choose(
    sources: Sequence[pl.DataFrame],
    server: Server,
    settings: RuleSettings,
    own_files: str,
    forbidden: pl.Expr,
) -> pl.DataFrame:
    """Every page in directory order, with the `reason` that it is left out, or null.

    Where `sources` disagree on a field, the earlier one wins. `own_files` is a regex for the names
    of the sitemap's files, and `forbidden` is what robots.txt forbids.
    """
    given = Given(server, settings, forbidden)
    pages = with_computed(merge_pages(sources), reason=_no_reason)
    if "fetched_at" in pages.columns:  # A remembered visit doesn't list a page by itself.
        pages = with_current_answers(pages.filter(pl.col("sources") != 0))
    columns = [*_RESULT, *(name for name in RARE_COLUMNS if name in pages.columns), "reason"]
    pages = _apply(Stage.SCOPE, pages, given)
    # Some rules go by what is usual on the site, so they must not see other sites' pages.
    is_foreign = ~pages["path"].str.starts_with("/")
    foreign = rows_where(pages, is_foreign)
    pages = rows_where(pages, ~is_foreign) if len(foreign) else pages
    if computed(pages, (~is_stated).any()).item():
        keys = aside(partial(shared_keys, pages, server, settings.index_files))
        pages = _apply(Stage.PRESENCE, with_looks(pages, server, own_files), given)
        pages = _apply(Stage.SPELLING, one_spelling(pages, keys.result()), given)
        pages = _apply(Stage.PUBLICATION, _described(pages, server), given)
    pages = _apply(Stage.FINAL, pages, given)
    result = pl.concat(each.lazy().select(columns) for each in (pages, foreign))
    lastmod = pl.col("lastmod")
    result = result.with_columns(pl.when(lastmod != NO_DATE).then(lastmod))
    return sparing_nulls(result.collect(), lambda rows: rows.lazy().sort("path").collect())


def searched_in_choosing(site: Site, settings: RuleSettings, own_files: str) -> tuple[str, ...]:
    """The regexes that `choose` looks for in every path, whatever the site's platforms."""
    return *regexes_of_looks(Server(site), own_files), respelled_regex(settings.index_files)


def judge_by_url(
    server: Server, settings: RuleSettings, own_files: str, forbidden: pl.Expr, evidence: Evidence
) -> Callable[[pl.Series], pl.Series]:
    """A function that gives the reason that each path would be left out if served, or null."""
    given = Given(server, settings, forbidden)
    verdict = pl.coalesce(
        _verdict(stage, given) for stage in (Stage.SCOPE, Stage.PUBLICATION, Stage.FINAL)
    )

    def judge(paths: pl.Series) -> pl.Series:
        rows = pl.LazyFrame({"path": paths}).with_columns(
            evidence.of(), served=True, served_to_strangers=True
        )
        pages = _described(with_looks(page_frame(rows, Origin.CRAWL), server, own_files), server)
        return pages.lazy().with_columns(reason=verdict).collect()["reason"]

    return judge


def _described(pages: pl.DataFrame, server: Server) -> pl.DataFrame:
    """Add the columns that the rules of publication read, besides the looks."""
    if "canonical" not in pages.columns:
        pages = with_computed(pages, canonical="path")
    return with_listings(pages, server)


def _verdict(stage: Stage, given: Given, rules: Iterable[Rule] = RULES) -> pl.Expr:
    verdict = pl.coalesce(
        pl.when(rule.matches(given)).then(pl.lit(rule.name, REASON))
        for rule in rules
        if rule.stage == stage
    )
    is_for_all = stage in (Stage.SCOPE, Stage.FINAL)
    return verdict if is_for_all else pl.when(~is_stated).then(verdict)


def _apply(stage: Stage, pages: pl.DataFrame, given: Given) -> pl.DataFrame:
    of_stage = (rule for rule in RULES if rule.stage == stage)
    rules = (it for it in of_stage if it.needs is None or computed(pages, it.needs).any())
    return with_computed(pages, reason=pl.coalesce("reason", _verdict(stage, given, rules)))


def rank(pages: pl.DataFrame) -> pl.DataFrame:
    """Where no priority is stated, spread the dense ranks of the hits evenly from 0.1 to 1."""
    counts = computed(pages, pl.col("hits").filter(is_listed).unique()).sort()
    steps = len(counts) - 1
    priorities = [round(0.1 + 0.9 * step / steps, 4) if steps else 0.5 for step in range(steps + 1)]
    ranked = pl.col("hits").replace_strict(
        counts, priorities, default=None, return_dtype=pl.Float64
    )
    return with_computed(pages, priority=pl.coalesce("priority", pl.when(is_listed).then(ranked)))
