"""Find URLs that get one stock answer: a soft 404, a login form, or the home page.

They show by their size. The smallest is used, since a TLS handshake or a lack of compression only
ever adds to it.
"""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

from logmap.evidence import sizes
from logmap.evidence.doors import LOGIN_FORM
from logmap.evidence.logged import (
    Logged,
    hits,
    is_among,
    is_linked,
    is_near,
    is_probe,
    largest,
    shape,
    size,
    url,
)
from logmap.evidence.sizes import BAND, WIDE_BAND
from logmap.evidence.toolbars import has_toolbar
from logmap.pages.spelling import page_keys
from logmap.series import computed, may_repeat, rows_where, with_series
from logmap.traffic.measures import SEEN, latest_size
from logmap.traffic.seen import Seen, has_seen

MIN_TWINS = 5
FEW = 3
ECHOED_BYTES = 40
ECHO = 0.03
MAX_SHARE_OF_SIBLINGS_SIZE = 0.8
MAX_SHARE_LINKED = 0.2
MIN_SHARE_STILL_BARE = 0.15
MIN_SHARE_OF_A_VARIANT = 0.2
MIN_SHARE_OF_ONE_SIZE = 0.6
MIN_SHARE_WITH_CONTENT = 0.9

has_insiders = pl.col("has_insiders")
_is_login_form = url.str.contains(LOGIN_FORM)
_insider_saw_more = has_insiders & (largest > size * (1 + BAND)) & ~has_toolbar


class _Pages:
    """A site's pages: each under its `usual` spelling, and those that are `respelled`."""

    def __init__(self, rows: pl.DataFrame) -> None:
        rows = with_series(rows, key=page_keys(rows["url"], ignore_case=True))
        rivals = rows_where(rows, may_repeat(rows["key"])).sort(-hits, url)
        self.respelled = rivals.filter(~pl.col("key").is_first_distinct())
        self.usual = rows_where(rows, ~is_among(self.respelled["row"])).rechunk()

    @cached_property
    def busiest(self) -> pl.DataFrame:
        return self.usual.filter(hits == hits.max()).sort(url).head(1)

    @cached_property
    def facts(self) -> pl.DataFrame:
        """The few columns of the usual ones that twins are compared with."""
        return self.usual.select(hits, size, largest, SEEN, has_insiders, "is_public")

    @cached_property
    def have_several_sizes(self) -> bool:
        return self.usual["size"].n_unique() > FEW

    @cached_property
    def shapes(self) -> pl.Series:
        """Those of the usual ones. They are slow to make, and seldom needed."""
        return computed(self.usual, shape)


class Twins:
    """Pages of about one size, among all of a site's `pages`, each under its usual spelling."""

    def __init__(self, rows: pl.DataFrame, pages: _Pages, logged: Logged) -> None:
        self.rows, self.pages, self._all, self._logged = rows, pages.usual, pages, logged
        self._least, self._most = rows.select(least=size.min(), most=size.max()).row(0)

    @property
    def are_many(self) -> bool:
        return len(self.rows) >= MIN_TWINS

    @cached_property
    def variety(self) -> int:
        """How many kinds of URL they are. Those of a kind share their shape, or their last word."""
        last_words = self.rows["url"].str.extract(r"([^/]*)/?$")
        return min(self._shapes.n_unique(), last_words.n_unique())

    @property
    def are_the_home_page(self) -> bool:
        """Whether they get what `/` or a scanner's probe gets, as a single-page app's routes do."""
        if not self._are_telling:
            return False
        home = self.pages.select(url, size, largest).filter(url == self._logged.home)
        return self._least in (*home["size"], *home["largest"]) or _share(self.rows, is_probe) > 0

    def below_one_of_them(self) -> pl.DataFrame:
        """The twins such as `/page/css/`, if `/page` is one too and most are like that.

        That is a script without its extension, which answers whatever follows its name.
        """
        if not self._are_telling or self.variety < FEW:
            return self.rows.clear()
        top = self.rows.select(url.sort_by(url.str.len_bytes(), url).first()).item().rstrip("/")
        below = self.rows.filter(url.str.starts_with(f"{top}/"), url != f"{top}/")
        return below if top and len(below) * 2 > len(self.rows) else below.clear()

    def like_the_front_page(self) -> pl.DataFrame:
        """The copies of a front page whose size drifts, if the twins are some of them.

        Those are the unlinked pages that have about the size of the site's busiest.
        """
        if self._share_linked >= MAX_SHARE_LINKED:
            return self.rows.clear()
        its_size = pl.lit(self._all.busiest.select(latest_size).item())
        are_near_it = _share(self.rows, is_near(latest_size, its_size, WIDE_BAND)) > 0.5
        if not (are_near_it and self._others_are_linked and self.variety >= FEW):
            return self.rows.clear()
        most = max(self._most, self.rows.select(largest.median()).item())
        is_alike = size.is_between(self._least * (1 - WIDE_BAND), most * (1 + BAND))
        return self.pages.filter(
            pl.col("row") != self._all.busiest["row"].item(),
            is_alike,
            ~is_linked,
            ~has_seen(Seen.SEARCH_CRAWLER),
        )

    @property
    def are_stock(self) -> bool:
        """Whether the size stands for one answer. Real pages of one template may share it too."""
        if self._are_telling and self.variety >= max(FEW, len(self.rows) // MIN_TWINS):
            return True
        if not (self.are_many or self._may_be_refusals) or len(self._others) < FEW:
            return False
        # A stock answer is a bare template, so it is smaller than the pages that have content.
        share_of_usual = self._most / _usual_size(self._others)
        spread = self._most / max(self._least, 1) - 1
        if self._logged.has_links and self._share_linked < MAX_SHARE_LINKED:
            is_odd = self._others_are_linked and spread <= 4 * BAND
            if share_of_usual < (1 if is_odd else 0.5) and not self._are_like_their_siblings:
                return True
        # Where no two have one size, and no link or login tells more, they are only short pages.
        all_differ = self.rows["size"].is_unique().all()
        is_plain = not (self._logged.has_links or self._may_be_refusals)
        if spread > 2 * BAND or (all_differ and is_plain):
            return False
        siblings = self._siblings
        if len(siblings) >= FEW and self._most < MAX_SHARE_OF_SIBLINGS_SIZE * _usual_size(siblings):
            return True
        if self._are_telling and _are_all_unlike(siblings, larger_than=self._most):
            return True
        if self._may_be_refusals:
            return bool(share_of_usual < MAX_SHARE_OF_SIBLINGS_SIZE)
        return bool(self.variety >= FEW and share_of_usual < 0.5)

    def with_spellings(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Some of the rows, and their other spellings, unless those always got more."""
        if rows.is_empty() or self._all.respelled.is_empty():
            return rows
        is_alike = (size <= self._most * (1 + BAND)).fill_null(True)
        return pl.concat([rows, self._all.respelled.filter(is_alike).join(rows, "key", "semi")])

    def without_content(self) -> pl.DataFrame:
        """Those that still give strangers the stock answer, as far as the logs show."""
        rows = self.rows if self.are_many else self.rows.filter(_insider_saw_more)
        # Without compression, or with a handshake, the stock answer has other sizes.
        enough = max(FEW, MIN_SHARE_OF_A_VARIANT * len(rows))
        variants = sizes.shared(rows.select(largest, latest_size), enough)
        is_bare = pl.any_horizontal(
            *(each <= self._most * (1 + BAND) for each in (latest_size, largest)),
            *(
                is_near(each, pl.lit(one), BAND / 2)
                for each in (latest_size, largest)
                for one in variants
            ),
        )
        are_refusals = _share(rows, _insider_saw_more) >= 0.5
        if are_refusals and (
            _share(self.rows, _is_login_form) or _share(self._others, has_insiders) < 0.5
        ):
            rows = rows.filter(~is_bare | ~_is_original)
            return pl.concat([rows, self._nearby_refusals(), self._echoes()])
        if _share(rows, is_bare) < MIN_SHARE_STILL_BARE:  # Downloads that were cut short.
            return rows.filter(is_near(largest, size, BAND))
        links_tell = is_linked.any() | self._others_are_linked
        is_unproven = has_insiders | ~is_linked & links_tell | are_refusals
        rows = rows.filter(is_bare | is_unproven, ~_is_original)
        rows = pl.concat([rows, self._echoes()])
        return pl.concat([rows, self._nearby_refusals()]) if are_refusals else rows

    def _echoes(self) -> pl.DataFrame:
        """Unlinked pages of nearly their size. A stock answer may echo the URL."""
        if not self._others_are_linked:
            return self.rows.clear()
        is_near_them = size.is_between(self._least * (1 - ECHO), self._most * (1 + ECHO))
        near = self.pages.filter(
            "is_public", is_near_them, ~size.is_between(self._least, self._most)
        )
        are_strays = _share(near, is_linked) < _share(self._others, is_linked) / 2
        return near.filter(
            ~is_linked, are_strays and self._most * (1 + ECHO) < _usual_size(self._others)
        )

    def _nearby_refusals(self) -> pl.DataFrame:
        """Pages of nearly their size that had far more for some. A login form may echo the URL."""
        margin = max(ECHOED_BYTES, self._most * BAND)
        is_near_them = size.is_between(self._least - margin, self._most + margin)
        grew = has_insiders & (largest > size * (1 + WIDE_BAND))
        grew |= (largest > 2 * size) & (_share(self._others, largest > 2 * size) < 0.5)
        return self.pages.filter(is_near_them, grew, ~has_toolbar)

    @cached_property
    def _shapes(self) -> pl.Series:
        return self.rows.select(shape).to_series()

    @cached_property
    def _others(self) -> pl.DataFrame:
        return self._all.facts.filter(self._is_other)

    @cached_property
    def _siblings(self) -> pl.DataFrame:
        """The other pages of their commonest shape."""
        return self._all.facts.filter(
            self._all.shapes == self._shapes.mode().sort()[0], self._is_other
        )

    @property
    def _are_like_their_siblings(self) -> bool:
        """Whether they are part of a larger series of one template, as a gallery's pages are."""
        if self.variety >= FEW:
            return False
        alike = self._siblings.filter(is_near(size, pl.lit(self._most), BAND))
        is_most = len(alike) > max(len(self.rows), MIN_SHARE_OF_ONE_SIZE * len(self._siblings))
        return is_most and _share(alike, is_linked) > MAX_SHARE_LINKED

    @cached_property
    def _is_other(self) -> pl.Expr:
        """Whether a page is public and of another size. One seldom fetched may show too much."""
        is_known = hits >= min(FEW, self.rows.select(hits.median()).item())
        return pl.col("is_public") & is_known & ~size.is_between(self._least, self._most)

    @cached_property
    def _share_linked(self) -> float:
        return _share(self.rows, is_linked)

    @cached_property
    def _others_are_linked(self) -> bool:
        return _share(self._others, is_linked) > 2 * MAX_SHARE_LINKED

    @cached_property
    def _are_telling(self) -> bool:
        """Whether many have exactly one size, on a site whose other pages have several."""
        return self.are_many and self._least == self._most and self._all.have_several_sizes

    @cached_property
    def _may_be_refusals(self) -> bool:
        """Whether they may be pages for insiders, which show others a login form."""
        return bool(self.rows.select(_insider_saw_more.sum() + _is_login_form.any()).item() >= 2)


_is_original = (hits > hits.sum() - hits) & ~_insider_saw_more
"""The busiest by far may be the real page, of which the others are copies."""


def find_twins(logged: Logged, pages: pl.LazyFrame) -> Iterator[Twins]:
    """Each group of `pages` that crowds at one size. They are `witnessed`, with `is_public`."""
    pages = pages.filter(size < sizes.MAX_PAGE_BYTES)
    if logged.sizes_vary and (ranges := _crowded_sizes(logged, pages)):
        yield from _at_sizes(ranges, _Pages(pages.collect()), logged)


def _at_sizes(ranges: list[tuple[int, int]], pages: _Pages, logged: Logged) -> Iterator[Twins]:
    for least, most in ranges:
        rows = pages.usual.filter(size.is_between(least, most)).sort(-hits, url)
        # Where most have exactly one size, those near it are other pages.
        exact = rows.filter(
            pl.len().over(size) >= max(MIN_TWINS, MIN_SHARE_OF_ONE_SIZE * len(rows))
        )
        if len(rows) >= MIN_TWINS or rows["has_insiders"].any():
            yield Twins(exact if len(exact) else rows, pages, logged)


def _crowded_sizes(logged: Logged, pages: pl.LazyFrame) -> list[tuple[int, int]]:
    smallest, with_insiders = pages.select(size, has_insiders).collect()
    counts = sizes.histogram(smallest)
    ranges = [(each, each) for each in sizes.too_common(counts, MIN_TWINS)]
    ranges += sizes.crowded_bands(counts, FEW if with_insiders.any() else MIN_TWINS, BAND)
    if logged.has_links:
        ranges += sizes.crowded_bands(counts, 2 * MIN_TWINS, WIDE_BAND)
    if with_insiders.any():
        forms = pages.filter(_is_login_form).sort(-hits, url).select(size).head(FEW).collect()
        ranges += map(sizes.band_around, forms["size"])
    return list(dict.fromkeys(ranges))


def _share(rows: pl.DataFrame, test: pl.Expr) -> float:
    return float(rows.select(test.mean()).item() or 0)


def _are_all_unlike(siblings: pl.DataFrame, larger_than: int) -> bool:
    """Whether many siblings each add content of their own length to an answer of this size."""
    are_larger = _share(siblings, size > larger_than * (1 + BAND)) >= MIN_SHARE_WITH_CONTENT
    return are_larger and siblings["size"].n_unique() >= max(2 * MIN_TWINS, len(siblings) / 2)


def _usual_size(pages: pl.DataFrame) -> float:
    return float(pages.select(size.quantile(0.35, "higher")).item() or 1)
