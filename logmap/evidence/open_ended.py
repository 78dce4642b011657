"""Judge the URLs that a server may answer without looking them up.

Such a URL adds something to a base: a query, `;x=1`, path info after a file, or other letter case.
Anyone can make one up, so one request never shows that it is a page.
"""

from collections.abc import Sequence

import polars as pl

from logmap.evidence.aliases import (
    TIMES_AS_BUSY,
    added_options,
    added_parameters,
    other_parameters,
    other_scripts,
    tools,
)
from logmap.evidence.coverage import A_CROWD
from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    first,
    found,
    hits,
    is_among,
    is_crawled,
    is_linked,
    is_near,
    is_recorded,
    largest,
    size,
    url,
    visitor_count,
)
from logmap.evidence.page_table import Answer, answered
from logmap.evidence.removals import without_retired_hits, without_succeeded
from logmap.pages import vocabulary as words
from logmap.pages.evidence import Evidence
from logmap.pages.spelling import page_keys
from logmap.pages.vocabulary import FILE_EXTENSION, any_of
from logmap.series import with_computed
from logmap.urls.normal_form import normalise_escapes
from logmap.urls.queries import ROUTE_START

MIN_SIBLINGS = 3
MIN_SHARE_LINKED = 0.2
MIN_SHARE_MISSING = 0.02
MIN_SHARE_OF_SIZES = 0.3
MIN_SHARE_NUMBERED = 0.7
LIKE_ITS_BASE = 0.01

OPEN_ENDED = rf"[?;]|(?i:{FILE_EXTENSION})/."
CAPITAL = "(^.?|[^%][^%])[A-Z]"
"""Outside an escape."""
_LISTS_USERS = "[?]author=[0-9]+$"
"""Scanners count through these to learn the names of accounts."""
_STATIC = words.ending_in(words.HTML, words.DOCUMENTS)

base, family = pl.col("base"), pl.col("family")
base_size, base_largest = pl.col("base_size"), pl.col("base_largest")
_SIZES_OF_A_BASE = base_size, base_largest, pl.col("size_of_a_spelling")


def _with_bases(rows: pl.DataFrame) -> pl.DataFrame:
    """Add each URL's `base`, and the `family` of those that add the same kind of thing to it."""
    has_query = url.str.contains("?", literal=True)
    stem, query = (url.str.splitn("?", 2).struct[place] for place in (0, 1))
    bare = pl.when(~has_query).then(url).str.replace_all(";[^/]*", "")
    bare = bare.str.replace(f"(?i)({FILE_EXTENSION})/.*", "$1")
    # Replacing is slow, and most queries are one name with its value.
    is_simple = query.str.contains("^[^&/=]+=[^&]*$")
    names = pl.when(~is_simple).then(query).str.replace_all("=[^&]*|^[^&=/]*$", "")
    names = names.str.replace(f"^({ROUTE_START})[^&]*", "$1")
    names = "?" + pl.coalesce(names, query.str.splitn("=", 2).struct[0])
    return with_computed(
        rows,
        base=pl.when(has_query).then(stem).otherwise(bare),
        family=pl.when(has_query).then(stem + names).otherwise(bare + "/"),
        has_query=has_query,
    ).rechunk()


def judge_open_ended(
    logged: Logged, rows: pl.DataFrame, named_by_owner: Sequence[str]
) -> pl.DataFrame:
    """The evidence against those of `rows`, which all match OPEN_ENDED, that fall short."""
    if named_by_owner:
        names = any_of(tuple(map(pl.escape_regex, named_by_owner)))
        rows = rows.filter(~url.str.contains(f"(?i)[?&]{names}(=|&|$)"))
    if rows.is_empty():
        return NOTHING_FOUND
    rows = _with_facts_of_bases(_with_bases(rows), logged)
    missing = logged.refusals.filter(answered(Answer.MISSING), url.str.contains(OPEN_ENDED))
    missing = _with_bases(missing.select(url.unique()).join(rows, "url", "anti"))
    rows = rows.join(missing.group_by(family).len("missing"), "family", "left")

    is_like_base = (
        pl.any_horizontal(is_near(size, each, LIKE_ITS_BASE) for each in _SIZES_OF_A_BASE)
    ) & logged.sizes_vary
    is_unlike_base = (size < base_size * 0.97) | (size > base_largest * 1.03)
    is_followed = is_linked | is_crawled | (not logged.has_agents)
    rows = rows.with_columns(
        is_like_base=is_like_base,
        is_looked_up=(pl.col("missing").fill_null(0) >= MIN_SHARE_MISSING * pl.len()).over(family),
        is_numbered=url.str.contains(r"^[^?;]*\?([^&=]*=[0-9]{1,9}(&|$))+$"),
        is_repeated=(hits > 1) | ~is_recorded,
    )
    rows = rows.with_columns(
        has_pages=_has_pages(logged).over(family),
        is_above_floor=(size > size.min() * (1 + LIKE_ITS_BASE)).over(family),
        is_named=rows["is_numbered"].all() or _has_only_common_words(),
    )

    is_repeated, is_numbered = pl.col("is_repeated"), pl.col("is_numbered")
    is_its_base = ((size == base_size) | (size == base_largest)).fill_null(False)
    among_pages = (
        pl.col("is_looked_up")
        | is_repeated & (is_followed | is_numbered | (visitor_count != 1))
        | (pl.sum_horizontal(is_followed, is_numbered | pl.col("is_named"), "is_above_floor") >= 2)
    )
    alone = pl.coalesce(
        pl.when(~pl.col("has_base")).then(is_numbered | is_repeated & is_followed),
        is_repeated & is_followed & (is_unlike_base | is_linked & (visitor_count > 1)),
    )
    # What looks like a static file is only part of a route, if hardly anyone asks for it alone.
    is_a_route = ~pl.col("has_query") & (hits > TIMES_AS_BUSY * pl.col("base_hits").fill_null(1))
    adds_to_a_file = base.str.contains(_STATIC) & ~(is_a_route & (visitor_count >= MIN_SIBLINGS))
    is_copy = pl.when("has_pages").then(is_its_base & logged.sizes_vary).otherwise("is_like_base")
    is_page = pl.when("has_pages").then(among_pages).otherwise(alone & ~adds_to_a_file)
    is_page &= is_crawled | ~url.str.contains(f"[?&]{any_of(words.SEARCH_LETTERS)}=")
    is_page &= (is_linked if logged.has_links else is_followed) | ~url.str.contains(_LISTS_USERS)
    # Scripts read the 7 of `?id=7-anything`, and ignore the rest.
    is_odd_one = (hits * is_numbered).sum().over(family) >= MIN_SHARE_NUMBERED * hits.sum().over(
        family
    )
    is_page &= (
        ~is_odd_one
        | is_numbered
        | ~is_recorded
        | is_linked & (is_crawled | (visitor_count >= A_CROWD))
    )
    current = without_retired_hits(logged, rows)
    views = pl.concat(
        test(current)
        for test in (other_scripts, other_parameters, added_parameters, added_options, tools)
    )
    evidence = pl.coalesce(
        pl.when(is_copy).then(Evidence.COPY.of()),
        pl.when(~is_page.fill_null(False)).then(Evidence.UNCONFIRMED.of()),
        pl.when(is_among(views)).then(Evidence.VIEW.of()),
    )
    return found(rows, evidence).drop_nulls()


def _with_facts_of_bases(rows: pl.DataFrame, logged: Logged) -> pl.DataFrame:
    """Add `has_base`, and the sizes that the base was served with under any of its spellings."""
    bases = rows.select(base.unique())
    bases = bases.with_columns(key=page_keys(bases["base"], ignore_case=False))
    spellings = pl.concat([bases["base"], bases["key"], bases["key"] + "/"])
    served = logged.among(spellings)
    sizes = (
        served.with_columns(key=page_keys(served["url"], ignore_case=False))
        .group_by("key")
        .agg(
            base_size=size.min(),
            base_largest=largest.max(),
            size_of_a_spelling=size.max(),
            base_hits=hits.sum(),
            has_base=True,
        )
    )
    rows = rows.join(bases.join(sizes, "key").drop("key"), "base", "left")
    return rows.with_columns(pl.col("has_base").fill_null(False))


def _has_pages(logged: Logged) -> pl.Expr:
    """Whether a family's URLs are different pages, so that the server does look at them."""
    count, is_like_base = pl.len(), pl.col("is_like_base")
    if logged.sizes_vary:
        enough_sizes = pl.max_horizontal(MIN_SIBLINGS, (MIN_SHARE_OF_SIZES * count).clip(0, 100))
        differ = size.n_unique() >= enough_sizes
    else:
        differ = count >= MIN_SIBLINGS
    is_looked_up = pl.col("is_looked_up").any()
    # Anyone may walk through numbers, and a handshake makes one page's sizes differ.
    share = is_linked if logged.has_links else pl.col("is_repeated")
    is_within_base = size.is_between(base_size * 0.97, base_largest * 1.03).fill_null(False)
    is_real = (share.mean() >= MIN_SHARE_LINKED) | (is_within_base.mean() < 0.5)
    is_real &= pl.col("has_query").any() | (share.mean() >= MIN_SHARE_LINKED)
    return is_looked_up & (differ | (is_like_base.mean() < 0.5)) | differ & is_real


def _has_only_common_words() -> pl.Expr:
    """Whether a URL adds only numbers to text that others confirm: `page=item&id=3`, `item/3`."""
    text = (url + "&").str.replace_all("[=/?][0-9]{1,9}/?&", "=&")
    return hits.sum().over(text) >= MIN_SIBLINGS


def judge_letter_case(logged: Logged, rows: pl.DataFrame) -> pl.DataFrame:
    """The evidence against the lesser spellings of `rows`, which have capitals."""
    if rows.is_empty() or logged.server.ignores_case or not logged.sizes_vary:
        return NOTHING_FOUND
    lower = url.str.to_lowercase()
    plain = logged.among(normalise_escapes(rows.select(lower).to_series()))
    spellings = pl.concat([rows, plain]).unique("row").filter(pl.len().over(lower) > 1)
    spellings = without_succeeded(logged, spellings, first.max().over(lower))
    spellings = spellings.sort(-hits, url, descending=[False, True])
    first_size, first_largest = size.first().over(lower), largest.first().over(lower)
    is_copy = is_near(size, first_size, LIKE_ITS_BASE) | is_near(size, first_largest, LIKE_ITS_BASE)
    is_stray = ~is_linked & is_linked.first().over(lower)
    is_stray &= hits * TIMES_AS_BUSY < hits.first().over(lower)
    evidence = pl.when(is_copy).then(Evidence.COPY.of()).otherwise(Evidence.UNCONFIRMED.of())
    return found(spellings.filter(is_copy | is_stray, ~lower.is_first_distinct()), evidence)
