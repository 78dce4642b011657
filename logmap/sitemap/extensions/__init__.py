"""Image, video, news, mobile and hreflang elements, kept as markup with fixed prefixes."""

from functools import lru_cache
from typing import TYPE_CHECKING

import polars as pl

from logmap.series import replace_each
from logmap.sitemap.protocol import EXTENSION_NAMESPACES
from logmap.urls.site import Site

if TYPE_CHECKING:
    from lxml import etree

_XML = "{http://www.w3.org/XML/1998/namespace}"
_UNESCAPED = {"&amp;": "&", "&#x27;": "'"}

# Generators write these with https, or with another version, more often than not by mistake.
_PREFIXES = {
    uri.removeprefix("http:").rpartition("/")[0]: name for name, uri in EXTENSION_NAMESPACES.items()
}


def _prefix(name: "etree.QName") -> str | None:
    return _PREFIXES.get((name.namespace or "").partition(":")[2].rpartition("/")[0])


def is_extension(name: "etree.QName") -> bool:
    return _prefix(name) is not None


@lru_cache(256)
def prefixed(tag: str) -> str:
    """The name of an element or an attribute, as the schema table spells it."""
    from lxml import etree

    name = etree.QName(tag)
    return f"{prefix}:{name.localname}" if (prefix := _prefix(name)) else tag.replace(_XML, "xml:")


def declarations(markup: pl.Series) -> str:
    """The root's attributes for the prefixes in use."""
    if (markup := markup.drop_nulls()).is_empty():
        return ""
    return "".join(
        f' xmlns:{prefix}="{uri}"'
        for prefix, uri in EXTENSION_NAMESPACES.items()
        if markup.str.contains(f"<{prefix}:", literal=True).any()
    )


def without_alternates_to(pages: pl.DataFrame, site: Site, is_left_out: pl.Expr) -> pl.DataFrame:
    """Remove hreflang links to the site's own URLs that have a `reason` or match `is_left_out`.

    `is_left_out` may use only `path`, since a link's target need not be among the pages.
    """
    markup, path = pages["extensions"], pl.col("path")
    if markup.null_count() == len(markup):
        return pages
    links = markup.str.extract_all('<xhtml:link[^>]* hreflang="[^>]*>').explode().unique()
    hrefs = links.str.extract(' href="([^"]*)"')
    links, hrefs = links.filter(hrefs.is_not_null()), hrefs.drop_nulls()
    if links.is_empty():
        return pages
    dead = (
        pl.DataFrame({"link": links, "path": site.paths_of(replace_each(hrefs, _UNESCAPED))})
        .filter(path.str.starts_with(site.path))
        .join(pages.select("path", "reason"), on="path", how="left")
        .filter(pl.col("reason").is_not_null() | is_left_out)
    )
    if dead.is_empty():
        return pages
    kept = replace_each(markup, dict.fromkeys(dead["link"], ""))
    return pages.with_columns(kept.replace("", None))
