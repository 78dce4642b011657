"""Sort query parameters into those that name a page, those that track, and the rest."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

import polars as pl

from logmap.series import matching
from logmap.urls.normal_form import normalise_escapes, normalise_text

NUMBERED_PAGES = ("p", "page_id", "cat", "id")

_TRACKING = r"""(?ix)^(
    (utm_|mtm_|pk_|piwik_|matomo_|hsa_|_hs|__hs|mc_|gad_|vero_|oly_|_branch_).*
    |gclid|gclsrc|gbraid|wbraid|dclid|srsltid|_ga|_gl|fbclid|igshid|igsh|mibextid|msclkid|yclid
    |ysclid|ymclid|_openstat|twclid|ttclid|li_fat_id|epik|sccid|rdt_cid|irclickid|mkt_tok|s_kwcid
    |ef_id|_ke|_kx|ck_subscriber_id|ml_subscriber|ml_subscriber_hash|wickedid|ref_src
    |x-arr-log-id
)$"""

# The column headings of the folder listings that Apache makes: 2.x, then 1.3.
SORTING_NAMES = ("C", "N", "M", "S", "D")
_SORTING = r"^(C=[NMSD]([;&]O=[AD]?)?|[NMSD]=[AD])$"

UNNAMED = "(unnamed)"
"""The name of a parameter that is only a value, as in `wiki.pl?FrontPage` and `news.php?item.7`."""
ROUTE = "/"
"""The name of a parameter that is a path, as in `index.php?/forum/7` and `index.php?post/7`."""
ROUTE_START = "[a-z]*/"


def name_of(part: pl.Expr) -> pl.Expr:
    """The name in a query's `name=value`, or ROUTE, or UNNAMED."""
    return pl.when(_is_named(part)).then(_before_value(part)).otherwise(pl.lit(UNNAMED))


def _is_named(part: pl.Expr) -> pl.Expr:
    return part.str.contains(f"=|^{ROUTE_START}")


def _before_value(part: pl.Expr) -> pl.Expr:
    return part.str.replace(f"^{ROUTE_START}.*", ROUTE).str.replace("=.*", "")


def as_logged(names: Iterable[str]) -> tuple[str, ...]:
    """The ways that a log may spell these names and NUMBERED_PAGES. Browsers send `[` unescaped."""
    spellings = (spell(name) for name in names for spell in (str, normalise_text, unquote))
    return tuple(dict.fromkeys((*spellings, *NUMBERED_PAGES)))


def classify_queries(queries: pl.Series, keep: Sequence[str], ignore_case: bool) -> pl.DataFrame:
    """For each query: what is kept, whether anything was removed, and the other parameters.

    `parameter` is the name of the first of those, and `parameters` all their names, joined by `&`.
    """
    # Where a parameter names the pages, most queries are plainly kept whole.
    is_whole = matching(queries, _kept_whole(keep))
    others = queries.set(is_whole, None)
    distinct = others.drop_nulls().unique()
    part, name = pl.col("part"), pl.col("name")
    if ignore_case:
        name, keep = name.str.to_lowercase(), [each.lower() for each in keep]
    is_kept = name.is_in(keep) | name.is_in(NUMBERED_PAGES) & part.str.contains(
        r"^[^=]*=[0-9]{1,18}$"
    )
    if UNNAMED in keep:
        has_value = (part != "") & ~part.str.ends_with("*")  # A star marks one that was dropped.
        is_kept |= ~_is_named(part) & has_value & ~name.str.contains(_TRACKING)
    is_other = ~is_kept & ~name.str.contains(_TRACKING) & (part != "")
    # A parameter with no "=" may itself be a value, such as a search or a token.
    has_name = part.str.contains(rf"^[A-Za-z_][[:word:].\[\]%-]{{0,30}}=|^{ROUTE_START}")
    classes = (
        pl.LazyFrame({"logged": distinct, "spelled": normalise_escapes(distinct)})
        .select("logged", part=pl.col("spelled").str.split("&"))
        .explode("part")
        .with_columns(part.str.strip_prefix("amp;"))
        .with_columns(name=_before_value(part))
        .with_columns(
            kept=pl.when(is_kept).then(part),
            other=pl.when(is_other).then(pl.when(has_name).then(name).otherwise(pl.lit(UNNAMED))),
        )
        .group_by("logged")
        .agg(
            "kept",
            parameter=pl.col("other").drop_nulls().first(),
            parameters=pl.col("other").drop_nulls().unique(maintain_order=True),
            removed=pl.col("kept").has_nulls(),
        )
        .with_columns(
            kept=pl.col("kept").list.join("&").replace("", None),
            parameters=pl.col("parameters").list.join("&").replace("", None),
            sorts_listing=pl.col("logged").str.contains(_SORTING) & pl.col("removed"),
        )
    )
    rows = pl.LazyFrame({"logged": others, "query": queries, "is_whole": is_whole})
    return (
        rows.join(classes, "logged", "left", maintain_order="left")
        .select(
            pl.when("is_whole").then("query").otherwise("kept").alias("kept"),
            "parameter",
            "parameters",
            pl.col("removed", "sorts_listing").fill_null(False),
        )
        .collect(engine="in-memory")
    )


def _kept_whole(keep: Sequence[str]) -> str:
    """A regex for most of the queries that are in normal form, and lose no parameter."""
    parts = [f"{name}=[0-9]{{1,18}}" for name in NUMBERED_PAGES]
    parts += [f"{name}=[[:word:].,:/+-]*" for name in keep if re.fullmatch("(?a)\\w+", name)]
    part = f"(?:{'|'.join(parts)})"
    return f"^{part}(&{part})*$"


def without_unkept_queries(rows: pl.DataFrame, keep: Sequence[str]) -> pl.DataFrame:
    """Drop each `path`'s query unless all of it is kept. An earlier count may have kept more."""
    if "path" not in rows.columns:
        return rows
    nameless = {ROUTE: f"{ROUTE_START}[^&]*", UNNAMED: "[^&=/]+"}
    named = (
        nameless.get(name) or f"{pl.escape_regex(normalise_text(name))}(=[^&]*)?" for name in keep
    )
    parts = "|".join([*named, *(rf"{name}=[0-9]{{1,18}}" for name in NUMBERED_PAGES)])
    path = pl.col("path")
    is_kept = path.str.contains(rf"(?i)^[^?]*(\?(({parts})(&|$))+)?$")
    return rows.with_columns(pl.when(is_kept).then(path).otherwise(path.str.replace(r"\?.*", "")))
