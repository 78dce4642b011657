"""Learn from what crawlers miss. They follow only the links that strangers are shown.

A member at a new address passes for a stranger, and so does one who is shown a login form with a
200. But the pages that they saw then stand out: insiders were there, and no crawler was.
"""

from itertools import product
from math import comb

import polars as pl

from logmap.evidence.logged import (
    insiders,
    is_crawled,
    is_linked,
    is_recorded,
    is_uncrawled,
    strangers,
    visitor_count,
    visitors,
    visitors_of_rows,
)
from logmap.logs.scanner.adding import SAMPLE_SIZE
from logmap.series import may_repeat
from logmap.traffic.measures import SAMPLE_COLUMNS, SEEN
from logmap.traffic.seen import Seen, has_seen

MIN_CRAWLED = 10
MIN_STANDING_OUT = 3
MIN_PAGES_OF_A_CIRCLE = 3
PAGES_TO_ONE_SHARED = 12
MAX_SHARE_OF_A_CIRCLE = 0.5
SEVERAL_VISITORS = 3
TIMES_AS_MANY = 2.5
MAX_SHARE_LOST = 0.05
"""Of the crawled pages' number: how many public ones a mere suspicion may cost."""
MIN_SHARE_CRAWLED = 0.6
STANDARD_ERRORS = 2
MAX_CHANCE = 0.02
A_CROWD = 7
"""So many strangers in a sample show that a page is public, though its author is there too."""

level, crawled, missed, public = map(pl.col, ("level", "crawled", "missed", "public"))
_level = insiders.clip(0, 2).cast(pl.Int32).alias("level")
_are_half = (insiders >= pl.max_horizontal(2, strangers)).cast(pl.Int32).alias("level")
"""Levels for a site where most pages have had an insider."""
_sampled = insiders + strangers
_stands_out = (
    (level > 0)
    & (missed >= MIN_STANDING_OUT)
    & (missed >= TIMES_AS_MANY * public)
    # Odds that rest on a few pages must not cost the site most of its others.
    & (
        (missed <= MAX_SHARE_OF_A_CIRCLE * crawled.sum())
        | ((missed / public).log() >= STANDARD_ERRORS * pl.col("error"))
    )
)


def _is_read(sampled: pl.Expr) -> pl.Expr:
    return has_seen(Seen.PERSON) & (is_linked | (sampled > 1))


is_read = _is_read(visitor_count)


def standing_out(pages: pl.DataFrame) -> pl.DataFrame:
    """The uncrawled pages that insiders saw, if far fewer of them can be public."""
    # Crawlers miss many a page that one visitor strayed to, but few of those that several read.
    kinds, contested = _kinds(pages), _contested(pages.lazy().filter(insiders > 0))
    found = []
    for group, grade in product((pl.lit(True), _sampled >= SEVERAL_VISITORS), (_level, _are_half)):
        levels = _levels(kinds.filter(group), grade).filter(_stands_out)["level"]
        found.append(contested.filter(group, grade.is_in(levels.implode())))
    return pl.concat(found).unique("row")


def favoured_by_insiders(pages: pl.DataFrame) -> pl.DataFrame:
    """The uncrawled pages whose visitors are mostly insiders, and more so than by chance."""
    is_public = (_sampled >= SEVERAL_VISITORS) & (is_crawled | (strangers > insiders))
    read = pages.select(insiders, strangers, SEEN).filter(is_public)
    if len(read) < MIN_CRAWLED:
        return pages.clear()
    usual = read.select((insiders.sum() + 1) / _sampled.sum()).item()
    fewest = {count: _fewest_by_chance(count, usual) for count in range(SAMPLE_SIZE + 1)}
    is_unlikely = insiders >= _sampled.replace_strict(fewest)
    return pages.filter(is_uncrawled, strangers > 0, _are_half > 0, is_unlikely)


def _fewest_by_chance(count: int, share: float) -> int:
    """The fewest of `count` visitors that chance seldom makes insiders, if `share` of all are."""
    chances = [comb(count, k) * share**k * (1 - share) ** (count - k) for k in range(count + 1)]
    return next(k for k in range(count + 2) if sum(chances[k:]) <= MAX_CHANCE)


def of_one_circle(pages: pl.DataFrame) -> pl.DataFrame:
    """The uncrawled pages that the very same few addresses clicked through, and nobody else.

    That is one person at home and at work, or a small team, who logged in before the logs begin.
    """
    few = pages.filter(is_uncrawled, is_linked, _sampled.is_between(2, A_CROWD, "left"))
    few = few.filter(may_repeat(few.select(SAMPLE_COLUMNS)))
    shared = few.with_columns(alike=pl.len().over(SAMPLE_COLUMNS))
    shared = shared.filter(pl.col("alike") >= MIN_PAGES_OF_A_CIRCLE)
    if not shared.is_empty():  # Busy visitors meet on some pages by chance.
        everyone = visitors_of_rows(pages)
        busy = everyone.filter(everyone.is_in(visitors_of_rows(shared).implode())).value_counts()
        members = shared.select("row", "alike", visitors).explode("visitors").join(busy, "visitors")
        by_chance = members.filter(pl.col("count") > PAGES_TO_ONE_SHARED * pl.col("alike"))
        shared = shared.join(by_chance, "row", "anti")
    shared = shared.drop("alike")
    # Scrapers that pose as browsers go together too, but through more of the site.
    is_cheap = len(shared) <= MAX_SHARE_OF_A_CIRCLE * pages.select(is_crawled.sum()).item()
    return shared if is_cheap else shared.clear()


def cheap_to_withhold(pages: pl.DataFrame, has_hidden_pages: bool) -> pl.DataFrame:
    """The uncrawled pages that stand out, or that it costs little to withhold.

    An insider among their visitors is one suspicion, and a site that is known to hide pages among
    its public ones is another.
    """
    allowance = (level > 0).cast(pl.Int32) + has_hidden_pages
    is_cheap = pl.min_horizontal(public, missed) < allowance * MAX_SHARE_LOST * crawled.sum()
    is_cheap &= pl.col("odds") < 1 / MIN_SHARE_CRAWLED - 1
    if not (levels := _levels(_kinds(pages), _level)).is_empty():
        levels = levels.filter(_stands_out | is_cheap)
        return _contested(pages.lazy().filter(_level.is_in(levels["level"].implode())))
    # Without crawlers, only a page's insiders tell.
    shared = _contested(pages.lazy().filter(_level > 1))
    count = pages.select((is_crawled | (strangers > 0)).sum()).item()
    return shared if len(shared) <= 2 * MAX_SHARE_LOST * count else shared.clear()


def _kinds(pages: pl.DataFrame) -> pl.DataFrame:
    """The `count` of the pages of each kind. There are few kinds, however many pages."""
    recorded = pl.when(is_recorded).then(True).alias("latest")
    return pages.lazy().group_by(SEEN, recorded, insiders, strangers).agg(count=pl.len()).collect()


def _levels(kinds: pl.DataFrame, grade: pl.Expr) -> pl.DataFrame:
    """Count the `crawled` and the `missed` pages with no insider, with one, and with more.

    Those with none give the `odds` that a public page is missed, and so how many are `public`.
    `error` is the standard error of the logarithm of `missed / public`.
    """
    read, count = kinds.filter(_is_read(_sampled), is_crawled | (strangers > 0)), pl.col("count")
    levels = read.group_by(grade).agg(
        crawled=(count * is_crawled).sum(), missed=(count * is_uncrawled).sum()
    )
    odds = (missed.filter(level == 0).sum() + 0.5) / (crawled.filter(level == 0).sum() + 0.5)
    variance = 1 / (crawled + 0.5) + 1 / (missed + 0.5)
    error = (variance + variance.filter(level == 0).sum()).sqrt()
    levels = levels.with_columns(odds=odds, public=crawled * odds, error=error)
    return levels.filter(crawled.sum() >= MIN_CRAWLED)


def _contested(pages: pl.LazyFrame) -> pl.DataFrame:
    """The uncrawled pages that have strangers, but no crowd."""
    return pages.filter(is_uncrawled, strangers.is_between(1, A_CROWD, "left")).collect()


def is_well_crawled(pages: pl.DataFrame) -> bool:
    """Whether crawlers have fetched most of those pages that people read."""
    read = pages.filter(is_read)
    count, share = read.select(is_crawled.sum(), share=is_crawled.mean()).row(0)
    return bool(count >= MIN_CRAWLED and share >= MIN_SHARE_CRAWLED)
