"""Search a site's URLs once for everything that any test looks for, so that tests skip the rest.

A search costs about the same for one regex as for many of its kind, and most URLs match none.
"""

import re
from dataclasses import dataclass

import polars as pl

from logmap.series import either, mask_of, matching, places_of, rows_where

FEW_URLS = 20_000
"""For fewer, a search costs more than examining them all."""
MIN_URLS = 50_000
"""For fewer, compiling the one large regex takes longer than it saves."""
MAX_SHARE_MATCHING = 0.5
MAX_SHARE_OF_ONE_REGEX = 0.25
"""A regex that matches more is dropped, if its kind matches over MAX_SHARE_MATCHING."""
SAMPLED_URLS = 1000

is_screened = pl.col("is_screened")
"""Whether a row's URL is known to match none of the screen's regexes.

A screen may drop any regex to suit a site, so only its own methods may skip a search by this.
"""


@dataclass(frozen=True)
class Screen:
    """Regexes that the rows marked `is_screened` are known not to match."""

    regexes: frozenset[str] = frozenset()

    def sift(self, urls: pl.Series) -> tuple["Screen", pl.Series]:
        """The part of the screen that suits these URLs, and whether each matches none of it.

        What most of a site's URLs have, such as a wiki's capitals, would let none pass.
        """
        if urls.count() < MIN_URLS or not self.regexes:
            return Screen(), pl.repeat(False, len(urls), eager=True)
        places, left, kept = urls.is_not_null().arg_true(), urls.drop_nulls(), list[str]()
        for kind in sorted(set(map(_kind, self.regexes))):
            regexes = sorted(it for it in self.regexes if _kind(it) == kind)
            matches = matching(left, either(regexes))
            if matches.sum() > MAX_SHARE_MATCHING * len(left):
                if not (regexes := _seldom_found(regexes, left)):
                    continue
                matches = matching(left, either(regexes))
            places, left, kept = places.filter(~matches), left.filter(~matches), kept + regexes
        return Screen(frozenset(kept)), mask_of(places, len(urls))

    def places(self, rows: pl.DataFrame, column: str, *regexes: str) -> pl.Series:
        """The indexes of the rows that match any of the regexes.

        One that the screen lacks is searched for in every row, so no match is ever lost.
        """
        urls, known = rows[column], [each for each in regexes if each in self.regexes]
        if not (known and "is_screened" in rows.columns and rows["is_screened"].any()):
            return places_of(urls, either(regexes))
        rest = ~rows["is_screened"]
        places = rest.arg_true().filter(matching(urls.filter(rest), either(known)))
        if unknown := [each for each in regexes if each not in known]:
            return pl.concat([places, places_of(urls, either(unknown))]).unique().sort()
        return places

    def rows(self, rows: pl.DataFrame, column: str, *regexes: str) -> pl.DataFrame:
        """The rows that match any of the regexes."""
        return rows_where(rows, mask_of(self.places(rows, column, *regexes), len(rows)))

    def candidates(self, rows: pl.DataFrame, column: str, *regexes: str) -> pl.Series:
        """As `places`, but all of a few rows, which cost less to examine than to sift."""
        if len(rows) < FEW_URLS:
            return pl.int_range(len(rows), dtype=pl.get_index_type(), eager=True)
        return self.places(rows, column, *regexes)


def _seldom_found(regexes: list[str], urls: pl.Series) -> list[str]:
    sample = urls.gather_every(len(urls) // SAMPLED_URLS + 1)
    most = MAX_SHARE_OF_ONE_REGEX * len(sample)
    return [regex for regex in regexes if sample.str.contains(regex).sum() <= most]


def _kind(regex: str) -> int:
    """Those for a URL's start come first, then those for its characters, then those for words.

    One search for all kinds has too many states, and takes ten times as long on varied URLs.
    """
    if re.match(r"(\(\?i\)|\(\?:)*\^", regex):
        return 0
    return 2 if regex.startswith("(?i)") else 1
