"""Present the chosen pages: as the `--pages` table, as counts, and one URL at a time."""

import polars as pl

from logmap.pages.choose import is_listed
from logmap.pages.evidence import in_words, is_doubted
from logmap.pages.frame import Origin, came_from
from logmap.pages.rules import is_withheld
from logmap.pages.server import Server
from logmap.pages.spelling import page_keys
from logmap.results import Explanation, Page
from logmap.urls.normal_form import normalise_paths, normalise_text
from logmap.urls.parts import host_of, origin_of
from logmap.urls.site import Site

TOP_PAGES = 5


def page_table(pages: pl.LazyFrame, site: Site) -> pl.LazyFrame:
    """The rows of `--pages`, whose columns are the fields of Page."""
    names = (pl.when(came_from(origin)).then(pl.lit(str(origin.name).lower())) for origin in Origin)
    # What speaks for a page does not explain why it is withheld.
    evidence = pl.when(is_doubted | ~is_withheld.fill_null(False)).then("evidence")
    return pages.select(
        site.url_of(pl.col("path")).alias("url"),
        "hits",
        "priority",
        "lastmod",
        sources=pl.concat_str(names, separator=" ", ignore_nulls=True),
        listed=is_listed,
        reason=pl.col("reason").cast(pl.String),
        evidence=evidence.map_batches(in_words, pl.String, is_elementwise=True),
    )


def _as_pages(rows: pl.DataFrame, site: Site) -> list[Page]:
    return [Page(*row) for row in page_table(rows.lazy(), site).collect().iter_rows()]


def top_pages(listed: pl.DataFrame, site: Site) -> list[Page]:
    hits = listed["hits"]
    fewest = max(min(hits.top_k(TOP_PAGES), default=1), 1)
    places = pl.concat([(hits > fewest).arg_true(), (hits == fewest).arg_true().head(TOP_PAGES)])
    top = listed[places].sort("hits", descending=True, maintain_order=True)
    return _as_pages(top.head(TOP_PAGES), site)


def left_out(pages: pl.DataFrame) -> dict[str, int]:
    counts = pages["reason"].drop_nulls().value_counts()
    return dict(counts.sort("count", "reason", descending=[True, False]).iter_rows())


def extensions(listed: pl.DataFrame) -> dict[str, int]:
    extension = listed["path"].str.extract(r"^[^?]*(\.[A-Za-z0-9]{1,8})(\?|$)").str.to_lowercase()
    return dict(extension.fill_null("(none)").value_counts().sort("path").iter_rows())


def _as_path(asked: str, site: Site) -> str:
    """The `path` of a page, from a path or URL as someone typed it or copied it from a browser."""
    typed = asked.strip().partition("#")[0]
    origin, host = pl.select(origin=origin_of(pl.lit(typed)), host=host_of(pl.lit(typed))).row(0)
    path, _, query = typed.removeprefix(origin or "").partition("?")
    path = normalise_paths(pl.Series([normalise_text("/" + path.removeprefix("/"))])).item()
    is_foreign = origin and (host or "").removeprefix("www.") != site.bare_host
    return f"{origin.lower() if is_foreign else ''}{path}{query and '?'}{normalise_text(query)}"


def spellings_of(pages: pl.DataFrame, server: Server, asked: str) -> pl.DataFrame:
    """The rows of a path or URL, under any spelling."""
    key = page_keys(pl.Series([_as_path(asked, server.site)]), server.ignores_case).item()
    return pages.filter(page_keys(pages["path"], server.ignores_case) == key)


def explain(pages: pl.DataFrame, server: Server, asked: str) -> Explanation:
    """The verdict on a path or URL, and on its other spellings."""
    site, path = server.site, _as_path(asked, server.site)
    url = site.origin + path if path.startswith("/") else path
    spellings = _as_pages(spellings_of(pages, server, asked), site)
    exact = next((page for page in spellings if page.url == url), None)
    return Explanation(url, exact, [page for page in spellings if page is not exact])
