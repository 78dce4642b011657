"""Recognise the folder listings that a server makes, which a log never marks as such.

A folder is one only if the docroot has no index for it, or if the log shows that the server
makes them.
"""

import polars as pl

from logmap.pages import vocabulary as words
from logmap.pages.looks import Look, looks_like
from logmap.pages.server import Server
from logmap.pages.vocabulary import any_of, ending_in
from logmap.series import computed, with_computed

MIN_SHARE_SORTED = 0.1
"""Any page answers a request to sort it, but real pages are seldom asked."""
MIN_SHARE_OF_EVIDENCE = 0.2
MIN_SOURCE_FILES = 3

route = pl.col("route")
_folder = route.str.replace("[^/]+$", "")
_parent = route.str.extract(r"^(.*/)[^/]+/?$")
_INDEX_FILE = f"(?i)/{any_of(tuple(map(pl.escape_regex, words.INDEX_FILES)))}$"
_ancestors = (
    pl.int_ranges(2, route.str.count_matches("/", literal=True) + 1).alias("depth"),
    route.str.split("/").alias("segments"),
)


is_listing, is_loose_file = pl.col("is_listing"), pl.col("is_loose_file")


def with_listings(pages: pl.DataFrame, server: Server) -> pl.DataFrame:
    """Add `is_listing`, and `is_loose_file` for a file of no known kind in a listing."""
    bare = pl.Series(server.bare_folders, dtype=pl.String)
    if len(bare):
        bare = pages.filter(route.is_in(bare.implode()), "served", ~pl.col("static_file"))["route"]
    listings = pl.concat([bare, _find_listings(pages, server.site.path)]).implode()
    if not listings.list.len().item():
        return with_computed(pages, is_listing=False, is_loose_file=False)
    is_page = route.str.contains(ending_in(words.HTML, words.DOCUMENTS, words.SERVER_SCRIPTS))
    return pages.with_columns(
        is_listing=route.is_in(listings),
        is_loose_file=_folder.is_in(listings) & ~route.str.ends_with("/") & ~is_page,
    )


def _find_listings(pages: pl.DataFrame, base_path: str) -> pl.Series:
    """The routes of the folders that are listings."""
    is_sorted = (
        pl.col("sorted_as_listing") > MIN_SHARE_SORTED * pl.col("hits")
    ) & route.str.ends_with("/")
    makes_listings = is_sorted | pl.col("served") & looks_like(Look.LISTING_ICON)
    if not computed(pages, makes_listings.any()).item():
        return pl.Series(dtype=pl.String)

    seen = pages.filter(pl.col("served") | is_sorted | pl.col("static_file")).select(
        route,
        "html_file",
        is_sorted=is_sorted,
        is_folder=route.str.ends_with("/"),
        is_source=route.str.contains(ending_in(words.SOURCE_CODE, words.SECRET_EXTENSIONS)),
        is_part=route.str.contains(ending_in(("css", "js"))),
        is_index=route.str.contains(_INDEX_FILE),
    )
    evidence = _by_folder(seen)
    evidence = evidence.filter(pl.col("folder").str.len_bytes() > len(base_path))

    # A tree of downloads: its sorted folders, or its loose source files, are no accident.
    sorted_below, sources = pl.col("sorted_below"), pl.col("sources")
    trees = evidence.filter(
        (sorted_below >= 2) & (sorted_below >= MIN_SHARE_OF_EVIDENCE * pl.col("folders_below"))
        | (sources >= MIN_SOURCE_FILES) & (sources >= MIN_SHARE_OF_EVIDENCE * pl.col("children"))
    )["folder"]
    in_tree = _with_ancestors(evidence.select(route="folder")).filter(
        pl.col("folder").is_in(trees.implode())
    )
    folder = pl.col("folder")
    return evidence.filter(
        ~pl.col("has_index"),
        pl.col("is_sorted")
        | folder.is_in(trees.implode())
        # A folder with styles or scripts of its own is likelier a page that uses them.
        | folder.is_in(in_tree["route"].implode()) & ~pl.col("has_parts")
        | folder.str.contains(f"(?i)/{any_of(words.ASSET_FOLDERS)}/$"),
    )["folder"]


def _by_folder(seen: pl.DataFrame) -> pl.DataFrame:
    """What each `folder` holds, directly or at any depth."""
    is_file = ~pl.col("is_folder")
    # Routes are many and folders few, so they are added up before their ancestors are listed.
    own = seen.group_by(_folder).agg(
        pl.col("is_sorted", "is_folder", "is_source", "is_part").sum(),
        files=is_file.sum(),
        has_index=(pl.col("is_index") & is_file | pl.col("html_file") & ~is_file).any(),
    )
    is_own, is_child = route == pl.col("folder"), pl.col("parent") == pl.col("folder")
    below = _with_ancestors(own.with_columns(parent=_parent))
    return below.group_by("folder").agg(
        sorted_below=pl.sum("is_sorted"),
        folders_below=pl.sum("is_folder"),
        sources=(pl.col("is_source") * is_own).sum(),
        children=(pl.col("files") * is_own).sum() + (pl.col("is_folder") * is_child).sum(),
        has_index=(pl.col("has_index") & is_own).any(),
        has_parts=pl.sum("is_part") > 0,
        is_sorted=(pl.col("is_sorted") * is_own).sum() > 0,
    )


def _with_ancestors(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each folder that holds a route, at any depth. A folder holds itself."""
    rows = rows.with_columns(_ancestors).explode("depth").drop_nulls("depth")
    folder = pl.col("segments").list.head(pl.col("depth")).list.join("/") + "/"
    return rows.with_columns(folder=folder).drop("depth", "segments")
