"""Pages as the lines and bytes of sitemap files."""

from collections.abc import Iterator
from functools import lru_cache

import polars as pl

from logmap.errors import OutputError
from logmap.series import replace_each
from logmap.sitemap.extensions import declarations
from logmap.sitemap.protocol import MAX_NEWS_ENTRIES, MAX_SITEMAP_BYTES, NAMESPACE
from logmap.urls.site import Site

OPTIONAL_ELEMENTS = ("lastmod", "changefreq", "priority")
SHARD_MARK = b"<!-- One part of a sitemap index, made by logmap. -->\n"

_ROOM_FOR_ROOT = 1024
DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
_ENTITIES = {"&": "&amp;", "'": "&apos;", '"': "&quot;", "<": "&lt;", ">": "&gt;"}
_ENTRY_OF_ROOT = {"urlset": "url", "sitemapindex": "sitemap"}


def with_markup(pages: pl.DataFrame, site: Site, root: str) -> pl.DataFrame:
    """Add each page's `escaped` path, and the `markup` from there to the next page's path.

    A file is made by joining these in turn, so no line is ever put together by itself.
    """
    paths = pages["path"]
    text = paths.str.join("").cast(pl.Binary).item()
    if any(mark.encode() in text for mark in _ENTITIES):
        paths = replace_each(paths, _ENTITIES)
    end = f"</{_ENTRY_OF_ROOT[root]}>\n{_start_of_line(site, root)}"
    given = [column.name for column in pages if column.null_count() < len(pages)]
    names = [name for name in OPTIONAL_ELEMENTS if name in given]
    if len(names) == 1 and "extensions" not in given:
        markup = _element(pages[names[0]], "</loc>", end)
    else:
        extensions = [pl.col("extensions").fill_null("")] * ("extensions" in given)
        elements = (_element(pages[name]) for name in names)
        markup = pl.concat_str(pl.lit("</loc>"), *elements, *extensions, pl.lit(end))
    return pages.with_columns(escaped=paths, markup=markup)


def _start_of_line(site: Site, root: str) -> str:
    return f"<{_ENTRY_OF_ROOT[root]}><loc>{site.origin.translate(str.maketrans(_ENTITIES))}"


def _element(values: pl.Series, before: str = "", after: str = "") -> pl.Expr:
    """Each value in its element, or nothing. Values repeat, and spelling a number is slow."""
    name, distinct = values.name, values.unique().drop_nulls()
    spelled = f"{before}<{name}>" + distinct.cast(pl.String) + f"</{name}>{after}"
    return pl.col(name).replace_strict(
        distinct, spelled, default=before + after, return_dtype=pl.String
    )


def within_limits(pages: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Split pages, which have their markup, into runs that fit in one file."""
    while len(pages):
        sizes = pages["escaped"].str.len_bytes().cast(pl.Int64) + pages["markup"].str.len_bytes()
        news = pages["extensions"].str.contains("<news:news", literal=True).fill_null(False)
        count, room = len(pages), MAX_SITEMAP_BYTES - _ROOM_FOR_ROOT
        if sizes.sum() > room or news.sum() > MAX_NEWS_ENTRIES:
            count = int(((sizes.cum_sum() <= room) & (news.cum_sum() <= MAX_NEWS_ENTRIES)).sum())
        if not count:
            raise OutputError(f"The extensions of {pages['path'][0]} don't fit in a sitemap.")
        yield pages.head(count)
        pages = pages.slice(count)


def text_document(lines: pl.Series) -> bytes:
    return b"".join([lines.str.join("\n").cast(pl.Binary).item(), b"\n"])


def xml_document(pages: pl.DataFrame, site: Site, root: str, mark: bytes = b"") -> bytes:
    """A `urlset` or a `sitemapindex` of pages that have their markup."""
    start = _start_of_line(site, root)
    namespaces = declarations(pages["extensions"]) if root == "urlset" else ""
    opening = f'{(DECLARATION + mark).decode()}<{root} xmlns="{NAMESPACE}"{namespaces}>\n{start}'
    closing = f"{pages['markup'][-1].removesuffix(start)}</{root}>\n"
    pieces = pl.concat([pages["escaped"], pages["markup"]], rechunk=True).gather(
        _in_turn(len(pages))
    )
    whole = pl.concat([pl.Series([opening]), pieces[:-1], pl.Series([closing])])
    return whole.str.join("").cast(pl.Binary).item()  # type: ignore[no-any-return]


@lru_cache(2)
def _in_turn(count: int) -> pl.Series:
    """The indexes that take from two runs of `count` in turn."""
    places = pl.int_range(2 * count, dtype=pl.get_index_type(), eager=True)
    return places // 2 + places % 2 * count
