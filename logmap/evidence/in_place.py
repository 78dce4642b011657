"""Find pages that refuse in place: a 200 with the site's template around a login form or a notice.

That answer is smaller than any content, but in a heavy template only a little. What gives it away
is that the same URL had more for someone else, on a site whose pages keep their size.
"""

import polars as pl

from logmap.evidence.logged import (
    Logged,
    found,
    hits,
    is_among,
    is_near,
    is_uncrawled,
    largest,
    shape,
    size,
    url,
)
from logmap.evidence.sizes import BAND, MAX_PAGE_BYTES, WIDE_BAND, count_near, histogram, uncrowded
from logmap.evidence.toolbars import has_toolbar
from logmap.pages.evidence import Evidence, is_doubted
from logmap.traffic.measures import latest_size

MIN_STEADY_PAGES = 10
MAX_SHARE_GROWN = 0.35
"""Where more pages have several sizes, compression or changing content is the cause."""
MAX_SHARE_CHANGED = 0.25
SMALL, SMALLEST = 0.1, 0.02
"""Quantiles of the sizes of content."""
MARGIN = 1.25
TIMES_A_TOOLBAR = 1.5
MIN_COMPRESSION = 2
MIN_CROWD = 3
TIMES_A_GATE, USUAL_TIMES_A_GATE = 1.5, 2
"""How much larger each page behind a gate is, and how much half of them are."""
GATE_BAND = 2 * WIDE_BAND
MIN_SHARE_WITH_SIGNS = 0.33
MIN_CORRELATED, MIN_CORRELATION = 20, 0.5
MIN_SHARE_OF_A_PEAK = 0.5
SAME = 0.002
"""One answer's size varies by this share, if it echoes nothing."""
ECHOED = 0.003
"""And by this share, if it names the page."""
TIMES_THE_KNOWN = 3
TIMES_AS_BY_CHANCE = 5
MAX_ALIKE = 30

_OF_A_GATE = "row", "url", "size", "largest", "latest_whole", "has_insiders", "evidence"
_has_changed = largest > size * (1 + 2 * BAND)
_has_grown = largest > size * (1 + WIDE_BAND)
_had_more = _has_grown & ~has_toolbar
_has_insiders, _is_favoured = pl.col("has_insiders"), pl.col("most_are_insiders")


def judge_refusals_in_place(logged: Logged, witnessed: pl.LazyFrame) -> pl.DataFrame:
    """The evidence against those of the `witnessed` pages that show strangers a bare template."""
    pages, home = witnessed.filter(hits > 1, size.is_not_null()), logged.home
    refusing = (
        _smallest_for_strangers(pages),
        _among_steady(_as_if_compressed(pages), home),
        _like_known_refusals(witnessed),
        _gates(witnessed, home),
        _far_below_siblings(witnessed, logged.sample["row"]),
    )
    return pl.concat(found(rows, Evidence.BARE.of()) for rows in refusing)


def _gates(witnessed: pl.LazyFrame, home: str) -> pl.DataFrame:
    """The smallest pages, if several of about one size had far more for some, as no others had.

    A gate that shows each page's title varies in size. Those that nobody opened go with the rest.
    """
    is_far_larger = largest > size * TIMES_A_GATE
    # Compression affects large pages too.
    count, share_of_large = (
        witnessed.select(is_far_larger.sum(), share=is_far_larger.filter(size > size.mean()).mean())
        .collect()
        .row(0)
    )
    if count < MIN_CROWD or (share_of_large or 0) > SMALL:
        return witnessed.clear().collect()
    # Some gates hide as much as each other by chance, which looks like a toolbar.
    toolbar = (largest - size).filter(_has_changed).quantile(1 / 4)
    is_no_toolbar = ~has_toolbar | (largest - size > TIMES_A_TOOLBAR * toolbar)
    rows = (
        witnessed.drop_nulls("size")
        .select(*_OF_A_GATE, opens=is_far_larger & is_no_toolbar)
        .collect()
    )
    opens, is_crowded = pl.col("opens"), pl.col("is_crowded")
    opened, everything = (_count_alike(rows, test, GATE_BAND) for test in (opens, pl.lit(True)))
    rows = rows.with_columns(
        is_crowded=(opened >= MIN_CROWD) & (opened >= MIN_SHARE_WITH_SIGNS * everything)
    )
    content = size.filter(~is_doubted & ~opens & ~is_crowded)
    is_small = size * MARGIN < content.quantile(SMALL, "higher")
    is_telling = (content.len() >= MIN_STEADY_PAGES) & (opens.filter(~is_small).mean() <= SMALL)
    rows = rows.filter(is_small & is_telling)
    # What the home page got too may be an error page.
    gates = rows.filter(opens, is_crowded, _count_alike(rows, (url == home) & opens) == 0)
    gates = gates.filter(~_only_lacked_compression(gates["size"]))
    gates = gates.filter((largest / size).filter(~is_doubted).median() >= USUAL_TIMES_A_GATE)
    gates = gates.filter(
        _count_crowd(gates, is_near(latest_size, size, BAND), GATE_BAND) >= MIN_CROWD
    )
    return rows.filter(count_near(gates["size"], size, WIDE_BAND / 2) > 0)


def _only_lacked_compression(sizes: pl.Series) -> pl.Expr:
    """Whether a page is among many of all sizes, of which the larger had the larger answers.

    A cache for strangers may be all that compresses. A gate among those pages still stands out.
    """
    rise_together = pl.corr(size, largest, method="spearman").fill_nan(0) > MIN_CORRELATION
    alike, around = (count_near(sizes, size, band) for band in (WIDE_BAND / 2, 2 * GATE_BAND))
    return (len(sizes) >= MIN_CORRELATED) & rise_together & (alike < MIN_SHARE_OF_A_PEAK * around)


def _far_below_siblings(witnessed: pl.LazyFrame, sample: pl.Series) -> pl.DataFrame:
    """The pages that last had far fewer bytes than any public sibling has ever had.

    They used to have as many, or have about the size of their closed siblings' refusal.
    """
    floor, is_content = pl.col("floor"), latest_size >= largest / MARGIN
    siblings = witnessed.filter(is_among(sample), ~is_doubted).group_by(shape)
    is_steady = (largest > size * MIN_COMPRESSION).mean() <= SMALL
    floors = siblings.agg(
        floor=size.filter(is_content).quantile(SMALL),
        is_telling=is_steady & (is_content.sum() >= MIN_STEADY_PAGES),
    )
    known = floors.filter("is_telling").collect()
    highest = known.select(floor.max()).item() or 0

    def far_below(test: pl.Expr) -> pl.DataFrame:
        rows = witnessed.filter(test, size * MARGIN < highest).select(_OF_A_GATE).collect()
        return rows.with_columns(shape).join(known, "shape").filter(size * MARGIN < floor)

    is_closed = _is_small_now(WIDE_BAND / 2, floor / MARGIN) | is_doubted & _has_insiders
    rows = far_below(largest > size * MARGIN).filter(is_closed, largest * MARGIN > floor)
    if len(refusals := rows.filter(is_doubted)["size"]) > 1:
        rows = pl.concat([rows, far_below(count_near(refusals, size, WIDE_BAND / 2) > 1)])
    return rows.filter(~is_doubted)


def _like_known_refusals(pages: pl.LazyFrame) -> pl.DataFrame:
    """The pages whose smallest answer two siblings had too, which opened for insiders.

    This finds a closed page that only strangers have asked for.
    """
    opened = pages.filter(is_uncrawled, _has_insiders, _had_more).select("row", size).collect()
    if len(opened) > 1:
        # Where many pages have a size, twins tell whether it is a refusal.
        counts = histogram(pages.filter(size < MAX_PAGE_BYTES).select(size).collect()["size"])
        rare = pl.Series(uncrowded(counts, ECHOED, MAX_ALIKE))
        opened = opened.filter(size.is_in(rare.implode()))
        opened = opened.filter(count_near(opened["size"], size, SAME) > 1)
    if len(opened) <= 1:
        return opened.clear()
    near = pages.filter(count_near(opened["size"], size, ECHOED) > 0).collect()
    is_known = is_among(opened["row"])
    # Each run of sizes without a gap is one answer.
    answer = (size.diff() > ECHOED * size).fill_null(False).cum_sum().over("shape")
    rows = near.with_columns(shape).sort(size).with_columns(answer=answer)
    is_refusal = (is_known.sum() > 1) & (pl.len() <= TIMES_THE_KNOWN * is_known.sum())
    is_refusal &= largest.filter(is_known).max() > largest.filter(is_known).min() * (1 + WIDE_BAND)
    rows = rows.filter(is_refusal.over("shape", "answer")).select(opened.columns)
    return pl.concat([rows, _refused_alike(pages, rows).select(opened.columns)])


def _refused_alike(pages: pl.LazyFrame, refusals: pl.DataFrame) -> pl.DataFrame:
    """The other pages that had the size of these refusals, if far more did than by chance.

    One form serves all kinds of page. It may be larger than what it hides.
    """
    if refusals.is_empty():
        return refusals

    def had_one(band: float) -> pl.Expr:
        counts = (count_near(refusals["size"], each, band) for each in (size, latest_size))
        return pl.max_horizontal(counts) > 1

    around = pages.filter(~is_among(refusals["row"]), had_one(WIDE_BAND)).collect()
    alike = around.filter(had_one(ECHOED))
    by_chance = (len(around) - len(alike)) * ECHOED / WIDE_BAND
    return alike.filter(len(alike) >= max(MIN_CROWD, TIMES_AS_BY_CHANCE * by_chance))


def _smallest_for_strangers(pages: pl.LazyFrame) -> pl.DataFrame:
    """The pages that insiders favour and that were once the site's smallest by far, and their like.

    This needs no page to keep its size.
    """
    rows = pages.filter(_has_insiders, _has_grown, ~has_toolbar, ~is_doubted).collect()
    if not rows["most_are_insiders"].any():
        return rows.clear()
    others = pages.filter(~_is_favoured, ~is_doubted).select(size).collect()["size"].sort()
    no_larger = pl.lit(others).search_sorted((size * (1 + WIDE_BAND)).cast(others.dtype), "right")
    smaller = no_larger - _count_alike(rows, ~_is_favoured)
    is_smallest = (smaller < SMALLEST * len(others)) & (len(others) >= MIN_STEADY_PAGES)
    # A passing error page strikes favoured pages and others alike.
    return rows.filter(
        is_smallest, _count_alike(rows, _is_favoured) >= _count_alike(rows, ~_is_favoured)
    )


def _among_steady(pages: pl.LazyFrame, home: str) -> pl.DataFrame:
    """The small pages that had more for some, if the site's other pages keep their size."""
    content = size.filter(~is_doubted & ~_had_more)
    is_above = ~is_doubted & (size > content.quantile(SMALL))
    (
        steady,
        share_grown,
        share_varied,
        share_changed,
        usual_growth,
        toolbar,
        smallest,
        small,
        middle,
        most,
    ) = (
        pages.select(
            steady=content.len(),
            share_grown=_had_more.filter(~is_doubted).mean(),
            share_varied=_has_grown.filter(~is_doubted).mean(),
            share_changed=_has_changed.filter(~is_doubted).mean(),
            usual_growth=(largest - size).filter(is_above).quantile(1 - SMALL, "higher"),
            toolbar=(largest - size).filter(is_above & _has_changed).median(),
            smallest=content.quantile(SMALLEST, "lower"),
            small=content.quantile(SMALL, "higher"),
            middle=content.median(),
            most=size.max(),
        )
        .collect()
        .row(0)
    )
    if steady < MIN_STEADY_PAGES or (share_grown or 0) > MAX_SHARE_GROWN:
        return pages.clear().collect()
    rows = pages.filter(size <= small * (1 + BAND)).collect()
    # An index file has its folder's size, which is no second sign.
    folder = url.str.extract(r"^(.*/)index\.\w+$")
    rows = rows.filter(~folder.is_in(url.implode()).fill_null(False))
    if share_varied > MAX_SHARE_GROWN:  # What the home page got too may then be an error page.
        rows = rows.filter(_count_alike(rows, (url == home) & _had_more) == 0)

    # Sent without compression, a short page is larger than any other.
    has_shrunk = _is_small_now(BAND, smallest / (1 + WIDE_BAND)) & (largest <= most * MARGIN)
    is_still_so = has_shrunk | is_uncrawled & _has_insiders
    is_still_so |= pl.col("insider_was_last") | _is_favoured
    is_no_toolbar = largest - size > MARGIN * (usual_growth or 0)
    exceeds_a_toolbar = largest - size > TIMES_A_TOOLBAR * (toolbar or 0)
    is_far_smaller = (size * (1 + WIDE_BAND) < smallest) & exceeds_a_toolbar
    may_refuse = _had_more & is_still_so & (is_no_toolbar | is_far_smaller)
    alike, public = _count_alike(rows, may_refuse), _count_alike(rows, ~is_doubted & ~may_refuse)
    is_refusal = (alike > public) & ((alike > 1) | (size < smallest))
    # A short page for insiders is hardly larger than the refusal.
    is_suspect = may_refuse | _has_insiders & (largest > size * (1 + BAND)) & (alike > 1)
    is_bare = is_refusal & is_suspect | _is_in_a_crowd(rows, has_shrunk, most * MARGIN)
    refusing = rows.filter(is_bare, size <= small)
    if share_changed <= MAX_SHARE_CHANGED:
        refusing = pl.concat([refusing, _changed_to_one_size(pages, middle)])
    return refusing


def _as_if_compressed(pages: pl.LazyFrame) -> pl.LazyFrame:
    """Forget the largest answers that only lacked compression, where many pages have one.

    Those are about equally many times the smallest, among pages of about one size.
    """
    is_doubled = largest >= MIN_COMPRESSION * size
    ratio = largest / size
    share, usual = (
        pages.filter(~is_doubted)
        .select(
            is_doubled.mean(), usual=ratio.filter(is_doubled & (size <= size.median())).median()
        )
        .collect()
        .row(0)
    )
    if usual is None or share <= MAX_SHARE_GROWN / 2:
        return pages
    is_plain = is_doubled & (ratio >= usual / MARGIN)
    is_plain &= (ratio <= usual * MARGIN) | (size > size.quantile(2 * SMALL))
    compressed = pl.when(latest_size < largest / MARGIN).then(latest_size).otherwise(size)
    return pages.with_columns(largest=pl.when(is_plain).then(compressed).otherwise(largest))


def _changed_to_one_size(pages: pl.LazyFrame, max_size: float) -> pl.DataFrame:
    """The pages that had different sizes and now have one, as a form no smaller than some posts."""
    rows = pages.filter(_has_changed, ~has_toolbar, size <= max_size).collect()
    if len(rows) < MIN_CROWD:
        return rows.clear()
    steady = pages.filter(~_has_changed | has_toolbar, ~is_doubted).select(size).collect()["size"]
    now = rows.select(latest_size.alias("now")).filter(pl.col("now") <= max_size)["now"]

    def is_the_form(one: pl.Expr) -> pl.Expr:
        alike = count_near(now, one, SAME)
        return (alike >= MIN_CROWD) & (alike > 2 * count_near(steady, one, SAME))

    rows = rows.filter(is_the_form(latest_size) | is_the_form(size))
    return rows if len(rows) >= MIN_CROWD else rows.clear()


def _is_in_a_crowd(rows: pl.DataFrame, has_shrunk: pl.Expr, max_content: float) -> pl.Expr:
    """Whether a page is one of several that are alike for strangers, yet have unlike contents."""
    opens = _has_grown & (largest <= max_content)
    crowd = _count_crowd(rows.filter(opens, ~has_toolbar), has_shrunk, BAND)
    public = _count_alike(rows, ~is_doubted & ~_had_more)
    return opens & (crowd >= MIN_CROWD) & (crowd > 2 * public)


def _count_crowd(opened: pl.DataFrame, has_shrunk: pl.Expr, band: float) -> pl.Expr:
    """How many unlike contents the `opened` pages of about a row's size have, or 0 for an error."""
    alike = opened.sort(largest, size)
    crowd = _count_alike(alike, ~is_near(largest, largest.shift(), BAND), band)
    # A passing error page leaves none of these signs. A busy page's sample may miss its insiders.
    signs = _count_alike(alike, _has_insiders | has_shrunk, band)
    return crowd * (signs >= MIN_SHARE_WITH_SIGNS * count_near(alike["size"], size, band))


def _is_small_now(band: float, no_content: pl.Expr | float) -> pl.Expr:
    """Whether a page's latest answer had its smallest size, or has shrunk to below `no_content`.

    The smallest answer may have been cut short, and so be smaller than the refusal.
    """
    is_no_content = latest_size.is_between(1, no_content) & (latest_size * MARGIN < largest)
    return is_near(latest_size, size, band) | is_no_content.fill_null(False)


def _count_alike(rows: pl.DataFrame, test: pl.Expr, band: float = BAND) -> pl.Expr:
    """For each row, how many of about its size pass the test."""
    return count_near(rows.filter(test)["size"], size, band)
