"""Find a site's second ways to address its pages. They show only as whole families of URLs."""

import polars as pl

from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    first,
    found,
    hits,
    is_among,
    is_near,
    largest,
    last,
    size,
    url,
)
from logmap.evidence.removals import without_retired_hits, without_succeeded
from logmap.pages import vocabulary as words
from logmap.pages.evidence import Evidence
from logmap.pages.spelling import page_keys
from logmap.pages.vocabulary import any_of
from logmap.urls.queries import NUMBERED_PAGES

MIN_FAMILY = 3
MANY = 10
TIMES_AS_BUSY = 2
MIN_SHARE_ALIKE = 0.6
MAX_CHANCE = 0.25
"""That a size is among another family's anyway."""
NEARLY = 0.002
DECOY_SHIFT = 1.015
STANDARD_ERRORS = 3
MIN_SPREAD = 1.2
MIN_SHARE_MIRRORED = 0.1
LIKE_THE_SHORTER = 0.03
LIKE_THE_LIST = 0.01

_DETOUR = r"(/)(?:index|app|app_dev)\.php/|^(/)(?:web|public|index|~[^/]+)/"
"""A framework's script or folder, or a hosting account's name, that the site's links leave out."""
LONG_FORM = rf"{_DETOUR}|(?:[.,:)']|%2[02]|%5D)+$|(/)page/1/$"
"""That, punctuation from around a link, or the number of a list's first page."""
TAB = rf"/(?:(?:_|\+|@@)[a-z][^/?]*|{any_of(words.TABS)}/?$)"
"""A segment of the software's own, as in `/page/_history/`, `/+history/page` or `/page/raw`."""
_LAST_SEGMENT = "[^/]+/?$"
_CATEGORIES = r"^((?:/[a-z]{2}(?:-[a-z]{2})?)?/[^/?]+)(?:/[^/?]{3,})+"
_IN_CATEGORIES = _CATEGORIES + "(/[^/?]*[a-z]-[^/?]+/?)$"
_ANY_IN_CATEGORIES = _CATEGORIES + "(/[^/?]*[a-z][^/?]*/?)$"
_WITH_EXTENSION = rf"^([^?]*[^/]){words.PAGE_EXTENSION}$"
_SCRIPT = rf"(\.{any_of(words.SERVER_SCRIPTS)})"
_NAME_IN_A_QUERY = rf"^([^?]*){_SCRIPT}\?\w+=([^&/]*[A-Za-z][^&/]*)$"
_NUMBER_IN_A_QUERY = rf"^([^?]*?){_SCRIPT}?\?\w+=([0-9]+)$"
_IN_A_PATH = "$1$2/$3", "$1/$3"
_PAGING = any_of(words.PAGING)
_FIRST_IN_A_QUERY = tuple(f"(?i)([?&]){_PAGING}={n}&|[?&]{_PAGING}={n}$" for n in (0, 1))
"""Some lists count from zero."""
_FIRST_IN_A_PATH = "(/)(?:page/)?1/$|/(?:page/)?1$"

base, family = pl.col("base"), pl.col("family")


def judge_long_forms(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """The evidence against `/index.php/about` and `/about)`, where `/about` is as busy.

    A detour that mirrors the site holds only copies, also of the pages that nobody asked for.
    """
    if rows.is_empty():
        return NOTHING_FOUND
    pairs = _with_shorter(rows, url.str.replace(LONG_FORM, "$1$2$3"), logged)
    rows = rows.select(
        "row",
        detour=url.str.extract(f"^(.*?(?:{_DETOUR}))"),
        is_paired=is_among(pairs["row"]),
        is_copy=is_among(pairs.filter(pl.col("hits_short") >= hits)["row"]),
    )
    copies = pl.col("is_copy").sum()
    is_mirror = (copies >= MANY) & (copies >= MIN_SHARE_MIRRORED * pl.len())
    is_mirror &= copies >= MIN_SHARE_ALIKE * pl.col("is_paired").sum()
    is_mirror &= pl.len() * 2 <= len(logged.pages)
    is_in_mirror = is_mirror.over("detour") & pl.col("detour").is_not_null()
    return found(rows.filter(pl.col("is_copy") | is_in_mirror), Evidence.VIEW.of())


def judge_tabs(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """The evidence against those of `rows`, which match TAB, whose tab several pages take."""
    if rows.is_empty():
        return NOTHING_FOUND
    before_and_after = (
        rows.with_columns(tab=url.str.extract(regex, 0), page=url.str.replace(regex, ""))
        for regex in (TAB, f"{TAB}[^?]*$")
    )
    rows = pl.concat(before_and_after).drop_nulls("tab")
    served = logged.among(pl.concat([rows["page"], rows["page"] + "/"]))["url"]
    page = pl.col("page").str.strip_suffix("/")
    pages = page.filter(page.is_in(served.str.strip_suffix("/").implode())).n_unique()
    is_marked = ~pl.col("tab").str.contains("^/[a-z]")
    # A site that has tabs names its own pages in the same way: `/_index`, `/_activity`.
    is_tab = pages.over("tab") >= MIN_FAMILY
    is_own = (is_tab & is_marked).any() & is_marked
    rows = rows.filter(pl.when(url == pl.col("tab")).then(is_own).otherwise(is_tab))
    return found(rows.unique("row"), Evidence.VIEW.of())


def judge_second_paths(logged: Logged) -> pl.DataFrame:
    """The evidence against `/shop/lamps/red-lamp` and `/news?page=1`, if shorter URLs are alike.

    Of `/about.php` and `/about`, or `/story.php?name=a` and `/story/a`, the busier form stays.
    """

    def have_a_size_within(share: float, *sizes: str) -> pl.Expr:
        are_near = (is_near(pl.col(it), pl.col(f"{it}_short"), share) for it in sizes)
        return pl.any_horizontal(are_near) & logged.sizes_vary

    is_alike = have_a_size_within(LIKE_THE_SHORTER, "size")
    is_the_list = have_a_size_within(LIKE_THE_LIST, "size", "largest")
    # A number may be a page's in one form, and an item's in the other.
    is_the_item = have_a_size_within(NEARLY, "size", "largest")
    in_categories = _shortened(logged, _IN_CATEGORIES, "$1$2", MIN_FAMILY, is_alike)
    rewritten = (
        _shortened(logged, _WITH_EXTENSION, "$1", 1, is_alike),
        *(_shortened(logged, _NAME_IN_A_QUERY, to, MIN_FAMILY, pl.lit(True)) for to in _IN_A_PATH),
        *(_shortened(logged, _NUMBER_IN_A_QUERY, to, MIN_FAMILY, is_the_item) for to in _IN_A_PATH),
    )
    first_pages = pl.concat(
        _shortened(logged, it, "$1", 1, is_the_list) for it in _FIRST_IN_A_QUERY
    )
    in_paths = _shortened(logged, _FIRST_IN_A_PATH, "$1", MIN_FAMILY, is_the_list)
    has_company = pl.len().over(url.str.replace(_LAST_SEGMENT, "")) >= MIN_FAMILY
    rows = (
        in_categories,
        _others_in_categories(logged, in_categories),
        first_pages.unique("row_short", keep="first"),
        in_paths.filter(has_company | is_the_item),
        _lesser_forms(logged, pl.concat(rewritten)),
    )
    return found(pl.concat(each.select("row") for each in rows), Evidence.VIEW.of())


def _lesser_forms(logged: Logged, pairs: pl.DataFrame) -> pl.DataFrame:
    """The `row` of all but the busiest form of each page that is still in use."""
    if pairs.is_empty():
        return pairs
    pairs = pairs.unique(["row", "row_short"]).with_columns(url="long", last="last_long")
    pairs = without_retired_hits(logged, pairs.with_columns(family=url.str.replace("=.*", "")))
    # Numbered pages are compared all together, so that they keep one form.
    lead = (hits.cast(pl.Int64) - pl.col("hits_short")).sum().over(url.str.replace("[0-9]+$", ""))
    pairs = pairs.with_columns(lead=lead).sort(-pl.col("lead"), url)
    long_wins = (pl.col("lead") > 0) & pl.col("row_short").is_first_distinct()
    return pairs.select(row=pl.when(long_wins).then("row_short").otherwise("row"))


def _others_in_categories(logged: Logged, known: pl.DataFrame) -> pl.DataFrame:
    """In the sections of the `known` copies, all but the best of each item's alike addresses."""
    if known.is_empty():
        return known
    short = url.str.replace(_ANY_IN_CATEGORIES, "$1$2")
    folder = pl.col("short").str.replace(_LAST_SEGMENT, "")
    sections = known.select(short=url).select(folder.unique()).to_series()
    rows = logged.served.with_columns(short=short).filter(folder.is_in(sections.implode()))
    rows = rows.sort(url != pl.col("short"), -hits, url)
    is_alike = is_near(size, size.first().over("short"), LIKE_THE_SHORTER)
    return rows.filter(is_alike, ~pl.col("short").is_first_distinct())


def _shortened(
    logged: Logged, regex: str, short: str, fewest: int, is_alike: pl.Expr
) -> pl.DataFrame:
    """The URLs that are like their served short forms, if most of them are."""
    for rows in (logged.sample, logged.served):
        long = rows.lazy().filter(url.str.contains(regex)).collect()
        if len(long) < fewest:
            return _with_shorter(long.clear(), url, logged)
        pairs = _with_shorter(long, url.str.replace(regex, short), logged)
        if len(alike := pairs.filter(is_alike)) < max(fewest, MIN_SHARE_ALIKE * len(pairs)):
            return alike.clear()
    return alike


def _with_shorter(rows: pl.DataFrame, short: pl.Expr, logged: Logged) -> pl.DataFrame:
    """The rows whose `short` URL was served too, with its `row_short`, `hits_short` and so on.

    That becomes their `url`, with its `last` hit, and their own is `long`.
    """
    facts = "row", hits, size, largest
    rows = rows.select(*facts, first, short, long=url, last_long=last)
    shorter = logged.among(rows["url"]).select(url, last, *facts)
    return without_succeeded(logged, rows.join(shorter, "url", suffix="_short"), first)


def other_scripts(rows: pl.DataFrame) -> pl.Series:
    """The rows such as `/print.php?tid=7`, where `/show.php?tid=7` is far busier."""
    query = url.str.splitn("?", 2).struct[1]
    has_own_name = ~query.str.contains(f"(?i)^{any_of(NUMBERED_PAGES, words.GENERIC_PARAMETERS)}=")
    rows = rows.filter(has_own_name).select("row", base, hits, query=query)
    rows = rows.with_columns(
        key=page_keys(
            rows["base"].str.replace(f"(?i){words.FILE_EXTENSION}$", ""), ignore_case=True
        )
    )
    rows = rows.with_columns(busy=hits.sum().over("key", pl.col("query").str.replace("=.*", "")))
    is_lesser = pl.col("busy") * TIMES_AS_BUSY < pl.col("busy").max().over("query")
    rows = rows.with_columns(is_lesser=is_lesser)
    is_view = (pl.col("is_lesser").mean() > MIN_SHARE_ALIKE) & (pl.len() >= MIN_FAMILY)
    return rows.filter(is_view.over("key"))["row"]


def other_parameters(rows: pl.DataFrame) -> pl.Series:
    """The rows such as `/topic.php?post=93`, where they have the sizes of `/topic.php?id=…`."""
    if rows["family"].n_unique() == rows["base"].n_unique():
        return rows["row"].clear()
    lead, is_lone = family.str.replace("&.*", ""), ~family.str.contains("&", literal=True)
    rows = rows.drop_nulls("size").select("row", base, size, largest, hits, lead, is_lone=is_lone)
    rows = rows.with_columns(busy=hits.mean().over(family), count=pl.len().over(family))
    rows = rows.filter(pl.col("count") >= MIN_FAMILY)
    is_busiest = family == family.sort_by("busy", "count", family).last().over(base)
    pages = rows.filter(is_busiest).select(base, size=pl.concat_list(size, largest)).explode("size")
    pages, others = pages.unique(), rows.filter(~is_busiest)
    chance = pl.len() / (size.quantile(0.9) - size.quantile(0.1) + 1)
    telling = pages.filter(chance.over(base) <= MAX_CHANCE).with_columns(is_alike=True)
    is_alike = pl.col("is_alike").is_not_null().mean() >= MIN_SHARE_ALIKE
    same = others.join(telling, ["base", "size"], "left")
    same = same.filter((is_alike & (size.n_unique() >= MIN_FAMILY)).over(family))
    return pl.concat([same["row"], _nearly_alike(others.filter("is_lone"), pages)])


def _nearly_alike(rows: pl.DataFrame, pages: pl.DataFrame) -> pl.Series:
    """The rows of the families whose sizes are each nearly one of their base's `pages`.

    A page may echo its address. Sizes that are shifted a little show what chance would give.
    """
    is_varied = size.quantile(0.9) > size.quantile(0.1) * MIN_SPREAD
    rows = rows.filter((is_varied & (pl.len() >= MANY)).over(family)).sort(size)
    if rows.is_empty():
        return rows["row"]
    pages = pages.select(base, near=size.cast(pl.Float64)).drop_nulls().sort("near")
    for name, factor in (("real", 1.0), ("decoy", DECOY_SHIFT)):
        rows = rows.with_columns(own=size * factor).join_asof(
            pages,
            left_on="own",
            right_on="near",
            by="base",
            strategy="nearest",
            check_sortedness=False,
        )
        rows = rows.with_columns(is_near(pl.col("own"), pl.col("near"), NEARLY).alias(name))
        rows = rows.drop("near")
    beyond_chance = pl.mean("real") - pl.mean("decoy")
    is_alias = beyond_chance >= MIN_SHARE_ALIKE * (1 - pl.mean("decoy"))
    is_alias &= beyond_chance >= STANDARD_ERRORS * (0.5 / pl.len()).sqrt()
    return rows.filter(is_alias.over(family))["row"]


def added_parameters(rows: pl.DataFrame) -> pl.Series:
    """The rows such as `?shelf=3&item=7`, where items have about the same sizes without a shelf."""
    known, name = rows["family"].unique(), pl.col("name")
    longer = known.filter(known.str.contains("&", literal=True)).to_frame()
    if longer.is_empty():
        return rows["row"].clear()
    longer = longer.with_columns(name=family.str.splitn("?", 2).struct[1].str.split("&"))
    longer = longer.explode("name").filter(~name.is_in(words.GENERIC_PARAMETERS))
    copies = [rows["row"].clear()]
    for (each,), families in longer.group_by(name):
        part = f"{pl.escape_regex(each)}(?:=[^&]*)?"
        regex = f"([?&]){part}&|&{part}$"
        families = families.filter(family.str.replace(regex, "$1").is_in(known.implode()))
        if len(families):
            copies.append(_alike_without(regex, families["family"], rows))
    return pl.concat(copies)


def _alike_without(regex: str, families: pl.Series, rows: pl.DataFrame) -> pl.Series:
    """The families' rows whose sizes follow those of the busier URLs that lack only `regex`."""
    long = rows.filter(family.is_in(families.implode()))
    pairs = long.select("row", family, hits, size, url.str.replace(regex, "$1"))
    pairs = pairs.join(rows.select(url, hits, size), "url", suffix="_short")
    short = pl.col("size_short")
    # In a heavy template all sizes are near, so the gap must be small beside that between items.
    gap, spread = (size - short).abs().median(), short.quantile(0.75) - short.quantile(0.25)
    are_copies = (url.n_unique() >= MIN_FAMILY) & (gap < MAX_CHANCE * spread)
    are_copies &= is_near(size, short, LIKE_THE_SHORTER).mean() >= MIN_SHARE_ALIKE
    return pairs.filter(are_copies.over(family), pl.col("hits_short") >= hits)["row"]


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
