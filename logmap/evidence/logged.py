"""One site's rows of the page table, gathered by URL."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from logmap.evidence.page_table import SERVED, Answer, answered
from logmap.pages import vocabulary as words
from logmap.pages.assets import is_asset
from logmap.pages.frame import is_single
from logmap.pages.screen import is_screened
from logmap.pages.server import Server
from logmap.pages.vocabulary import any_of
from logmap.series import mask_of, merge_repeats, rows_where, with_series
from logmap.traffic.measures import MEASURES, SAMPLE_COLUMNS, SEEN, smallest_size
from logmap.traffic.seen import Seen, has_seen
from logmap.traffic.visitors import sampled

SAMPLED_URLS = 2000
REFUSALS = (
    *(Answer.MISSING, Answer.MOVED, Answer.DIVERTED),
    *(Answer.FORBIDDEN, Answer.CHALLENGED, Answer.FAILED),
)

url, hits, size, largest = map(pl.col, ("url", "hits", "size", "largest"))
first, last = pl.col("first"), pl.col("last")
is_crawled, is_linked = has_seen(Seen.CRAWLER), has_seen(Seen.LINK)
insiders, strangers = pl.col("insiders"), pl.col("strangers")
"""How many of a URL's sampled visitors are each, once the insiders are known."""
is_recorded = pl.col("latest").is_not_null()
"""False for a URL of the days that an old state counted."""
is_uncrawled = ~is_crawled & is_recorded
_places = sampled(SAMPLE_COLUMNS)
_sampled = [pl.when(is_taken).then(visitor) for visitor, is_taken in _places]
visitors = pl.concat_list(_sampled).list.drop_nulls().alias("visitors")
"""Lists are slow, so this is for a few rows."""
visitor_count = pl.sum_horizontal(is_taken.cast(pl.UInt8) for _, is_taken in _places).cast(
    pl.UInt32
)
is_document = url.str.contains(words.ending_in(words.DOCUMENTS))
is_probe = url.str.contains(words.PROBE) & ~url.str.contains(r"%2F|%5C|;")
"""With an escaped slash, `/.git/..%2Findex.html` is a way to ask for a real page."""
_bare = url.str.replace_all("=[^&]*", "=")
shape = (
    pl.when(_bare.str.contains("?", literal=True))
    .then(_bare.str.replace(r"\?[^&=/]*$", "?"))
    .otherwise(_bare.str.replace("/[^/]+/?$", "/*"))
    .str.replace_all("[0-9]+", "0")
    .alias("shape")
)
"""What a URL shares with its siblings: its folder and its parameters' names, less digits."""

FILE_NAME = rf"(?i)\.{any_of(*words.ASSETS, words.DOCUMENTS)}$|\.txt$|/{any_of(words.SITE_FILES)}$"
"""It matches each URL without a query that is a document or no page, and a few more."""
MAY_BE_NO_PAGE = FILE_NAME, "[?]"
has_page_name = ~is_asset(url, f"/{any_of(words.SITE_FILES)}")

_OF_A_SERVED_URL = (
    "first",
    "last",
    "smallest",
    "largest",
    "latest",
    "latest_whole",
    "earliest_whole",
    SEEN,
    *SAMPLE_COLUMNS,
)


@dataclass(frozen=True)
class Logged:
    server: Server
    served: pl.DataFrame
    """A numbered `row` for each `url`: `hits`, `is_anonymous`, its smallest `size`, and measures.

    The measures that hold evidence are null for days that an old state counted.
    """
    refusals: pl.DataFrame
    """The rows of the page table whose `answer` counts against their `url`."""
    others: pl.DataFrame
    """The rows of POSTs, and of requests with a dropped parameter that were not served."""

    @classmethod
    def gather(cls, rows: pl.DataFrame, server: Server) -> "Logged":
        """`rows` also have a `url`, `is_screened`, `is_single` and `is_at_home`.

        A row is at home if its host and scheme are the site's own.
        """
        served = (
            rows.lazy()
            .filter(answered(*SERVED))
            .select(
                url,
                is_screened,
                is_single,
                *_OF_A_SERVED_URL,
                hits=pl.col("requests") * answered(Answer.HIT, Answer.LOGGED_IN_HIT),
                size=smallest_size,
                is_counted=~answered(Answer.BOT_HIT),
                is_anonymous=answered(Answer.HIT, Answer.PARTIAL, Answer.BOT_HIT),
            )
            .collect()
        )
        served = merge_repeats(served, ["url"], _merged, alone=served["is_single"])
        served = served.lazy().with_row_index("row").collect()
        # The other host and scheme redirect every page, so only the site's own count against one.
        refusals = rows_where(rows, answered(*REFUSALS) & pl.col("is_at_home"))
        return cls(server, served, refusals, rows_where(rows, answered(Answer.OTHER)))

    @property
    def home(self) -> str:
        return self.server.site.path

    def matching(self, test: pl.Expr) -> pl.DataFrame:
        """Some rows of `served`. A lazy search of text uses every core."""
        return rows_where(self.served, test)

    def named(self, *regexes: str) -> pl.DataFrame:
        """The rows of `served` whose URL matches any of the regexes."""
        screen = self.server.screen
        rows = self._unscreened if screen.regexes.issuperset(regexes) else self.served
        return screen.rows(rows, "url", *regexes)

    @cached_property
    def _unscreened(self) -> pl.DataFrame:
        return self.matching(~is_screened)

    def among(self, urls: pl.Series) -> pl.DataFrame:
        """The rows of `served` that have one of these URLs."""
        return self.matching(url.is_in(urls.implode())) if len(urls) else self.served.clear()

    @cached_property
    def is_page(self) -> pl.Expr:
        """Whether a URL may be a page. A wiki's title is one, whatever it looks like."""
        titles = [known.titles for known in self.server.platforms if known.titles]
        return (
            has_page_name | url.str.contains(f"(?i){any_of(*titles)}") if titles else has_page_name
        )

    @cached_property
    def pages(self) -> pl.DataFrame:
        """The served URLs that may be pages."""
        no_pages = self.named(*MAY_BE_NO_PAGE).filter(~self.is_page)["row"]
        return rows_where(self.served, ~mask_of(no_pages, len(self.served)))

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Some rows of `served`, whatever its order. A costly test tries these first."""
        return sample_of(self.served, SAMPLED_URLS)

    @cached_property
    def crawlers(self) -> pl.Series:
        """Some visitors who are crawlers: those of URLs that no person saw."""
        return self._some_visitors(is_crawled & ~has_seen(Seen.PERSON))

    @cached_property
    def people(self) -> pl.Series:
        """Some visitors who are people: those of URLs that no crawler saw."""
        return self._some_visitors(~is_crawled & has_seen(Seen.PERSON))

    def _some_visitors(self, test: pl.Expr) -> pl.Series:
        return visitors_of_rows(self._sample_with_robots_txt.filter(test)).unique()

    @cached_property
    def _sample_with_robots_txt(self) -> pl.DataFrame:
        return pl.concat([self.sample, self.among(pl.Series(["/robots.txt"]))])

    @cached_property
    def has_agents(self) -> bool:
        return bool(self.served.select(has_seen(~Seen.LINK).any()).item())

    @cached_property
    def has_crawlers(self) -> bool:
        return bool(self.served.select(is_crawled.any()).item())

    @cached_property
    def has_links(self) -> bool:
        return bool(self.served.select(is_linked.any()).item())

    @cached_property
    def sizes_vary(self) -> bool:
        return bool(self.served.select((size.min() < largest.max()).fill_null(False)).item())


def _merged(served: pl.DataFrame) -> pl.DataFrame:
    merges = *(MEASURES[name] for name in _OF_A_SERVED_URL), hits.sum(), pl.col("^is_.*$").any()
    return served.group_by(url).agg(merges).with_columns(size=smallest_size)


def sample_of(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    """Up to about `count` of the rows, whatever their order."""
    return rows_where(rows, url.hash() % (len(rows) // count + 1) == 0)


def visitors_of_rows(rows: pl.DataFrame) -> pl.Series:
    """Each row's sampled visitors, all in one series."""
    return pl.concat(rows.lazy().select(_sampled).collect()).drop_nulls().alias("visitors")


def visitors_among(known: pl.Series) -> pl.Expr:
    """How many of a row's sampled visitors are `known`."""
    are_known = (visitor.is_in(known.implode()) & is_taken for visitor, is_taken in _places)
    return pl.sum_horizontal(each.cast(pl.UInt8) for each in are_known).cast(pl.UInt32)


def is_among(rows: pl.Series) -> pl.Expr:
    return pl.col("row").is_in(rows.implode())


def found(rows: pl.DataFrame, evidence: pl.Expr) -> pl.DataFrame:
    """What a test returns: the `evidence` for some rows of `served`."""
    return rows.with_columns(evidence).select("row", "evidence")


def with_evidence(served: pl.DataFrame, findings: pl.DataFrame) -> pl.DataFrame:
    """The rows of `served`, with what a test has `found` in place of their evidence."""
    return with_series(served, evidence=served["evidence"].scatter(*findings))


NOTHING_FOUND = pl.DataFrame(schema={"row": pl.get_index_type(), "evidence": pl.Int32})


def is_near(one: pl.Expr, other: pl.Expr, share: float) -> pl.Expr:
    return ((one - other).abs() <= share * other).fill_null(False)
