"""Make one page of the several spellings that a server answers alike."""

from collections.abc import Sequence

import polars as pl

from logmap.pages.evidence import (
    CLOSURES,
    FOR_INSIDERS,
    MANY_VISITORS,
    has_fewer_strangers,
    is_doubted,
    shows,
)
from logmap.pages.frame import Origin, is_stated, merged_columns
from logmap.pages.server import Server
from logmap.pages.vocabulary import FILE_EXTENSION, INDEX_FILES, any_of
from logmap.series import (
    computed,
    fix_at,
    fix_matching,
    may_repeat,
    places_of,
    replace_each,
    rows_where,
    with_computed,
    with_series,
)
from logmap.urls.normal_form import SUB_DELIMITERS, escapes, normalise_text

_FILE_WITH_SLASH = rf"(?i){FILE_EXTENSION}/(\?|$)"
_is_index = pl.col("path").str.ends_with("/index")
TIMES_AS_BUSY = 2
_DELIMITERS = {escape: mark for mark, escape in escapes(SUB_DELIMITERS + ":@").items()}


def respelled_regex(index_files: Sequence[str]) -> str:
    """A regex for the paths whose key differs from them by more than case and a last slash."""
    return "|".join(("[?]|//", *_DELIMITERS, _index_file(index_files)))


def _index_file(index_files: Sequence[str]) -> str:
    names = (*INDEX_FILES, "index", *map(normalise_text, index_files))
    return f"/(?i:{any_of(tuple(map(pl.escape_regex, names)))})$"


def page_keys(paths: pl.Series, ignore_case: bool, index_files: Sequence[str] = ()) -> pl.Series:
    """Equal for the spellings of one page."""
    places = places_of(paths, ("[?]", "//", "|".join(_DELIMITERS), _index_file(index_files)))
    return computed(_respelled(paths, places, index_files), _key(pl.first(), ignore_case))


def _key(respelled: pl.Expr, ignore_case: bool) -> pl.Expr:
    key = respelled.str.strip_suffix("/")
    return key.str.to_lowercase() if ignore_case else key


def _respelled(paths: pl.Series, places: pl.Series, index_files: Sequence[str]) -> pl.DataFrame:
    """The paths, with the usual spelling for those at these indexes."""
    index_file = _index_file(index_files)

    def usual(some: pl.Series) -> pl.Series:
        path, query = some.str.splitn("?", 2).struct.unnest()
        path = path.str.replace_all("//+", "/").str.replace(index_file, "/").str.strip_suffix("/")
        query = fix_matching(query, "&", _in_order)
        return replace_each(path, _DELIMITERS) + ("?" + query).fill_null("")

    return fix_at(paths, places, usual).to_frame()


def _in_order(queries: pl.Series) -> pl.Series:
    """`list.sort` takes 20 times as long."""
    return queries.str.split("&").list.eval(pl.element().sort()).list.join("&")


def shared_keys(pages: pl.DataFrame, server: Server, index_files: Sequence[str]) -> pl.Series:
    """Each page's key, or null if no other has it."""
    places = server.screen.places(pages, "path", respelled_regex(index_files))
    paths, path = _respelled(pages["path"], places, index_files), pl.col("path")
    # All the keys together would take as much memory as the paths.
    is_shared = may_repeat(computed(paths, _key(path, server.ignores_case).hash()))
    shared = pl.when("is_shared").then(path)
    return computed(with_series(paths, is_shared=is_shared), _key(shared, server.ignores_case))


def _with_closures_shared(pages: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
    """Give a page's other spellings the evidence that its busiest one is for insiders.

    They keep their own if a crawler or several strangers saw them, unless it has closed since.
    """
    if not (keys.is_not_null() & computed(pages, shows(*FOR_INSIDERS))).any():
        return pages
    places, key = keys.is_not_null().arg_true(), pl.col("key")
    times = "last_served", "first_denied", "first_missing"
    rows = pages.select("hits", "evidence", *times)[places].with_columns(
        key=keys[places], place=places
    )
    is_closed = shows(*FOR_INSIDERS) & (pl.col("hits") == pl.max("hits").over(key))
    closed_at = pl.when(shows(*CLOSURES)).then(pl.min_horizontal(times))
    closed = (
        rows.filter(is_closed).group_by(key).agg(verdict=pl.min("evidence"), at=closed_at.min())
    )
    is_outweighed = has_fewer_strangers(MANY_VISITORS) | (pl.col("last_served") < pl.col("at"))
    rows = rows.join(closed, "key").filter(is_outweighed, ~is_doubted)
    return with_series(pages, evidence=pages["evidence"].scatter(rows["place"], rows["verdict"]))


def one_spelling(pages: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
    """Merge the spellings of each page that has no `reason` into the best of them.

    The others stay as they are, with `is_respelled`. `keys` are the `shared_keys`.
    """
    rivals = keys.is_not_null() & pages["reason"].is_null()
    if not rivals.any():
        return with_computed(pages, is_respelled=False)
    pages = _with_closures_shared(pages, keys)
    path, key = pl.col("path"), pl.col("key")
    canonicals = pages.get_column("canonical", default=pl.Series(dtype=pl.String))
    hits, is_folder = pl.col("hits"), path.str.contains(r"^[^?]*/(\?|$)")
    # A framework may answer `/about/` too, though the site's own links are to `/about`.
    bare_hits = (hits * path.str.contains(r"^[^?]*/[^/.?]+(\?|$)") * ~_is_index).max().over(key)
    is_stray_folder = (hits * TIMES_AS_BUSY < bare_hits) & ~pl.col("static_file")
    best_first = (
        rows_where(pages, rivals)
        .with_columns(key=keys.filter(rivals))
        .sort(
            ~is_stated,
            # A lax server also answers these.
            path.str.contains(f"//|{_FILE_WITH_SLASH}"),
            is_doubted,
            (pl.col("sources") == Origin.CRAWL.value) & ~pl.col("served"),
            ~path.is_in(canonicals.drop_nulls().implode()),
            ~is_folder | is_stray_folder,
            ~pl.col("keeps_name"),
            -hits,
            ~pl.col("static_file"),
            path,
        )
    )
    stands_alone = (is_stated | pl.col("keeps_name")) & ~key.is_first_distinct()
    alone, merging = best_first.filter(stands_alone), best_first.filter(~stands_alone)
    winners = merging.group_by(key).agg(
        pl.first("path", "route", "looks", "reason"), *merged_columns(pages)
    )
    others = merging.filter(~key.is_first_distinct())
    return pl.concat(
        with_computed(rows[pages.columns], is_respelled=rows is others)
        for rows in (rows_where(pages, ~rivals), alone, winners, others)
    )
