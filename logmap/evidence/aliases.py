"""Find a site's second ways to address its pages. They show only as whole families of URLs."""

import polars as pl

from logmap.evidence.logged import Logged, found, hits, is_near, largest, size, url
from logmap.pages import vocabulary as words
from logmap.pages.evidence import Evidence
from logmap.pages.spelling import page_keys
from logmap.pages.vocabulary import any_of
from logmap.urls.queries import NUMBERED_PAGES

MIN_FAMILY = 3
TIMES_AS_BUSY = 2
MIN_SHARE_ALIKE = 0.6
MAX_CHANCE = 0.25
"""That a size is among another family's anyway."""
LIKE_THE_SHORTER = 0.03

FILE = rf"\.{any_of(words.SERVER_SCRIPTS, words.HTML, words.DOCUMENTS)}"
LONG_FORM = r"(/)(?:index|app|app_dev)\.php/|^(/)(?:web|public)/|(?:[.,:)']|%2[02]|%5D)+$"
"""A framework's script or folder that links leave out, or punctuation from around a link."""
TAB = r"/(?:_|\+|@@)[a-z][^/?]*"
"""A segment that software marks as its own, as in `/page/_history/` and `/+history/page`."""
_CATEGORIES = r"^((?:/[a-z]{2}(?:-[a-z]{2})?)?/[^/?]+)(?:/[^/?]{3,})+"
_IN_CATEGORIES = _CATEGORIES + "(/[^/?]*[a-z]-[^/?]+/?)$"
_ANY_IN_CATEGORIES = _CATEGORIES + "(/[^/?]*[a-z][^/?]*/?)$"
_WITH_EXTENSION = rf"^([^?]*[^/])\.{any_of(words.SERVER_SCRIPTS, words.HTML)}$"

base, family = pl.col("base"), pl.col("family")


def judge_long_forms(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """The evidence against `/index.php/about` and `/about)`, where `/about` is as busy."""
    pairs = _with_shorter(rows, url.str.replace(LONG_FORM, "$1$2"), logged)
    return found(pairs.filter(pl.col("hits_short") >= hits), Evidence.VIEW.of())


def judge_tabs(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """The evidence against those of `rows`, which match TAB, whose tab several pages take."""
    before_and_after = (
        rows.with_columns(tab=url.str.extract(regex, 0), page=url.str.replace(regex, ""))
        for regex in (TAB, f"{TAB}[^?]*$")
    )
    rows = pl.concat(before_and_after).drop_nulls("tab")
    served = logged.among(pl.concat([rows["page"], rows["page"] + "/"]))["url"]
    page = pl.col("page").str.strip_suffix("/")
    pages = page.filter(page.is_in(served.str.strip_suffix("/").implode())).n_unique()
    # A site that has tabs names its own pages in the same way: `/_index`, `/_activity`.
    is_tab = pages.over("tab") >= MIN_FAMILY
    is_own = is_tab.any() & (url == pl.col("tab"))
    return found(rows.filter(is_tab | is_own).unique("row"), Evidence.VIEW.of())


def judge_second_paths(logged: Logged) -> pl.DataFrame:
    """The evidence against `/shop/lamps/red-lamp` and `/about.php`, where shorter URLs are alike.

    Of `/about.php` and `/about`, the busier stays.
    """
    in_categories = _alike_when_shortened(logged, _IN_CATEGORIES, "$1$2", MIN_FAMILY)
    with_extension = _alike_when_shortened(logged, _WITH_EXTENSION, "$1", 1)
    lesser = pl.when(hits > pl.col("hits_short")).then("row_short").otherwise("row").alias("row")
    rows = (
        in_categories,
        _others_in_categories(logged, in_categories),
        with_extension.select(lesser),
    )
    return found(pl.concat(each.select("row") for each in rows), Evidence.VIEW.of())


def _others_in_categories(logged: Logged, known: pl.DataFrame) -> pl.DataFrame:
    """In the sections of the `known` copies, all but the best of each item's alike addresses."""
    if known.is_empty():
        return known
    short = url.str.replace(_ANY_IN_CATEGORIES, "$1$2")
    folder = pl.col("short").str.replace("[^/]+/?$", "")
    sections = known.select(short=url).select(folder.unique()).to_series()
    rows = logged.served.with_columns(short=short).filter(folder.is_in(sections.implode()))
    rows = rows.sort(url != pl.col("short"), -hits, url)
    is_alike = is_near(size, size.first().over("short"), LIKE_THE_SHORTER)
    return rows.filter(is_alike, ~pl.col("short").is_first_distinct())


def _alike_when_shortened(logged: Logged, regex: str, short: str, fewest: int) -> pl.DataFrame:
    """The URLs that have about the size of their short forms, if most of them do."""
    is_alike = is_near(size, pl.col("size_short"), LIKE_THE_SHORTER) & logged.sizes_vary
    for rows in (logged.sample, logged.served):
        long = rows.lazy().filter(url.str.contains(regex)).collect()
        pairs = _with_shorter(long, url.str.replace(regex, short), logged)
        if len(alike := pairs.filter(is_alike)) < max(fewest, MIN_SHARE_ALIKE * len(pairs)):
            return alike.clear()
    return alike


def _with_shorter(rows: pl.DataFrame, short: pl.Expr, logged: Logged) -> pl.DataFrame:
    """The rows whose `short` URL was served too, with its `row_short`, `hits_short` and so on."""
    rows = rows.select("row", hits, size, short)
    return rows.join(
        logged.among(rows["url"]).select(url, "row", hits, size), "url", suffix="_short"
    )


def other_scripts(rows: pl.DataFrame) -> pl.Series:
    """The rows such as `/print.php?tid=7`, where `/show.php?tid=7` is far busier."""
    query = url.str.splitn("?", 2).struct[1]
    has_own_name = ~query.str.contains(f"(?i)^{any_of(NUMBERED_PAGES, words.GENERIC_PARAMETERS)}=")
    rows = rows.filter(has_own_name).select("row", base, hits, query=query)
    rows = rows.with_columns(
        key=page_keys(rows["base"].str.replace(f"(?i){FILE}$", ""), ignore_case=True)
    )
    rows = rows.with_columns(busy=hits.sum().over("key", pl.col("query").str.replace("=.*", "")))
    is_lesser = pl.col("busy") * TIMES_AS_BUSY < pl.col("busy").max().over("query")
    rows = rows.with_columns(is_lesser=is_lesser)
    is_view = (pl.col("is_lesser").mean() > MIN_SHARE_ALIKE) & (pl.len() >= MIN_FAMILY)
    return rows.filter(is_view.over("key"))["row"]


def other_parameters(rows: pl.DataFrame) -> pl.Series:
    """The rows such as `/topic.php?post=93`, where they have the sizes of `/topic.php?id=…`."""
    lead = family.str.replace("&.*", "")
    rows = rows.drop_nulls("size").select("row", base, size, largest, hits, lead)
    rows = rows.with_columns(busy=hits.mean().over(family), count=pl.len().over(family))
    rows = rows.filter(pl.col("count") >= MIN_FAMILY)
    is_busiest = family == family.sort_by("busy", "count", family).last().over(base)
    pages = rows.filter(is_busiest).select(base, size=pl.concat_list(size, largest)).explode("size")
    chance = pl.len() / (size.quantile(0.9) - size.quantile(0.1) + 1)
    pages = pages.unique().filter(chance.over(base) <= MAX_CHANCE).with_columns(is_alike=True)
    others = rows.filter(~is_busiest).join(pages, ["base", "size"], "left")
    is_alias = pl.col("is_alike").is_not_null().mean() >= MIN_SHARE_ALIKE
    return others.filter((is_alias & (size.n_unique() >= MIN_FAMILY)).over(family))["row"]


def tools(rows: pl.DataFrame) -> pl.Series:
    """The rows such as `?cmd=diff&page=Home`."""
    regex = f"(?i)[?&;]{any_of(words.COMMANDS)}={any_of(words.TOOLS)}([&;]|$)"
    return rows.lazy().filter(url.str.contains(regex)).select("row").collect().to_series()


def added_options(rows: pl.DataFrame) -> pl.Series:
    """The rows such as `?topic=7;sort=new`, where several topics need nothing after a semicolon."""
    has_option = url.str.contains(r"\?.*=.*;[A-Za-z]")
    if not rows.select(has_option.any()).item():
        return rows["row"].clear()
    return rows.filter(has_option & ((~has_option).sum().over(family) >= MIN_FAMILY))["row"]
