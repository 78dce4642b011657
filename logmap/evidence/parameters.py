"""Learn from the logs which query parameters name pages.

The usual count drops the values of unknown parameters, so it can only name candidates. A trial
count then keeps the candidates' values in memory, and shows which of them give different pages.
"""

from collections.abc import Collection, Sequence

import polars as pl

from logmap.evidence.logged import (
    has_page_name,
    is_crawled,
    is_linked,
    largest,
    size,
    url,
    visitor_count,
    visitors,
)
from logmap.evidence.page_table import (
    SERVED,
    Answer,
    answered,
    platforms_in,
    with_kept_queries,
)
from logmap.pages import vocabulary as words
from logmap.pages.platforms import Platform
from logmap.pages.vocabulary import any_of
from logmap.series import rows_where
from logmap.traffic.measures import MEASURES, SAMPLE_COLUMNS, SEEN, smallest_size
from logmap.traffic.seen import Seen, has_seen
from logmap.urls.parts import url_of_row
from logmap.urls.queries import NUMBERED_PAGES, UNNAMED, name_of

MIN_VALUES = 3
MIN_SHARE_OF_REQUESTS = 0.002
MAX_NOMINEES = 16
MIN_SHARE_OF_SIZES = 0.5
MIN_SPREAD = 1.02
ECHOED_VALUE_BYTES = 24
MAX_SHARE_WITH_SPACES = 0.3
MIN_SHARE_NOT_TYPED = 0.7
VALUES_OF_ONE_CRAWLER = 8
A_FEW_VISITORS = 3
MAX_BASES = 3
MAX_SCRIPTS = 30
VALUES_ON_ONE_OF_MANY_BASES = 8
MIN_SHARE_WITH_COMPANION = 0.7
MIN_PLAIN_PAGES = 10
MIN_SHARE_IN_USE = 0.5

name, requests, part = pl.col("name"), pl.col("requests"), pl.col("part")
_may_be_search = name.is_in(words.SEARCH_LETTERS)


def learn_parameters(rows: pl.DataFrame, keep_query: Collection[str]) -> list[str]:
    """The parameters, besides the owner's, that name pages and whose values the rows hold."""
    plain = with_kept_queries(rows, keep_query)
    if plain is rows or not (tried := nominees(plain)):
        return []
    rows = with_kept_queries(rows, [*keep_query, *tried])
    return sorted(_page_parameters(rows, platforms_in(plain)) & tried.keys())


def nominees(rows: pl.DataFrame) -> dict[str, int]:
    """The parameters that aren't kept but may name pages, each with its served requests."""
    likely = candidates(rows).filter("is_likely")
    return dict(likely.head(MAX_NOMINEES).select(name, requests).rows())


def candidates(rows: pl.DataFrame) -> pl.DataFrame:
    """Each `name` that may be learned, with its `requests` and whether it `is_likely` to be.

    The busiest comes first. A known platform's are included even with no requests.
    """
    others = (
        rows_where(rows, answered(Answer.OTHER_QUERY))
        .with_columns(url_of_row)
        .filter(has_page_name)
    )
    if others.is_empty():
        return pl.DataFrame(schema={"name": pl.String, "requests": pl.Int64, "is_likely": bool})
    platforms = platforms_in(rows)
    of_views = {each.lower() for known in platforms for each in known.view_parameters}
    of_pages = {each for known in platforms for each in known.page_parameters}
    is_barred = (
        name.str.contains(f"(?i)^{any_of(words.PRIVATE_PARAMETERS)}$")
        | name.str.to_lowercase().is_in(of_views)
        | (name == UNNAMED) & ~(is_crawled | is_linked)
        | _may_be_search & ~(is_crawled & is_linked & ~url.str.contains(f"(?i){_NOT_CONTENT}"))
    ) & ~name.is_in(of_pages)
    named = (
        others.with_columns(name=pl.col("parameter").cast(pl.String).str.split("&"))
        .with_row_index()
        .explode("name")
        .filter(~is_barred.any().over("index"))
        .group_by(name)
        .agg(
            requests.sum(),
            is_followed=(_is_followed(rows) & _may_be_content(platforms)).any(),
            size=smallest_size.min(),
            largest=largest.max(),
        )
    )
    pages = rows.lazy().filter(answered(*SERVED, Answer.OTHER_QUERY)).with_columns(url_of_row)
    served = len(named) and pages.filter(has_page_name).select(requests.sum()).collect().item()
    is_likely = (
        (requests >= max(MIN_VALUES, MIN_SHARE_OF_REQUESTS * served))
        & pl.col("is_followed")
        & ((largest > size + ECHOED_VALUE_BYTES) | (not _sizes_vary(rows)))
    )
    named = named.select(name, requests, is_likely=is_likely | name.is_in(of_pages))
    unused = [(each, 0, False) for each in of_pages - set(named["name"])]
    named = pl.concat([named, pl.DataFrame(unused, named.schema, orient="row")])
    return named.fill_null(False).sort(-requests, name)


def _may_be_content(platforms: Sequence[Platform]) -> pl.Expr:
    never = any_of(*(known.not_content + known.back_office for known in platforms), (_NOT_CONTENT,))
    return ~url.str.contains(f"(?i){never}|{_HOLDS_AN_ADDRESS}")


def _page_parameters(rows: pl.DataFrame, platforms: Sequence[Platform]) -> set[str]:
    """The names in the rows' queries that name pages."""
    of_platforms = {each for known in platforms for each in known.page_parameters}
    query = pl.col("query")
    served = (
        rows.filter(answered(*SERVED))
        .with_columns(pl.when("ignores_case").then(query.str.to_lowercase()).otherwise(query))
        .with_columns(url_of_row)
        .filter(pl.col("path").is_in(pl.col("path").filter(query.is_not_null()).implode()))
        .group_by(url)
        .agg(pl.first("path", "query"), *(MEASURES[each] for each in _MEASURED))
        .with_columns(size=smallest_size)
    )
    is_from_a_form = (
        url.str.contains(_BLANK_FIELD) & ~is_crawled & rows.select(is_crawled.any()).item()
    )
    pages = served.filter(has_page_name, _may_be_content(platforms), _is_followed(rows))
    uses = _uses(pages.filter(~is_from_a_form.fill_null(False)))
    bases = served.select(base=url, base_size=size, base_largest=largest, base_requests=requests)
    uses = uses.join(bases, "base", "left")
    no_views = uses.filter(~name.str.contains(_VIEW))
    naming = _naming(no_views, _sizes_vary(rows))
    if naming - of_platforms:
        naming -= _filters(no_views) | _forgotten(no_views, rows)
    naming |= of_platforms & set(_uses(served)["name"])
    return naming | _companions(uses, naming | set(NUMBERED_PAGES))


_MEASURED = "requests", "smallest", "largest", SEEN, *SAMPLE_COLUMNS
_NOT_CONTENT = (
    rf"/{any_of(words.SEARCHES, words.FORMS, words.EDITS, words.BACK_OFFICES)}\b|^/(api|wp-json)/"
)
_VIEW = f"(?i)^{any_of(words.VIEW_PARAMETERS)}$"
_SORTS = "(?i)^(sort|order)"
_HOLDS_AN_ADDRESS = "=https?(:|%3A)"
"""Such a request is a banner's, a counter's or a redirect's, whatever else it holds."""
_BLANK_FIELD = r"=(\+|%20)*(&|$)"
"""A form sends its empty fields too, and crawlers send no forms."""
_is_in_use = has_seen(Seen.LINK | Seen.PERSON)


def _sizes_vary(rows: pl.DataFrame) -> bool:
    return bool(rows.select((smallest_size.min() < largest.max()).fill_null(False)).item())


def _is_followed(rows: pl.DataFrame) -> pl.Expr:
    """Whether a crawler or a link led to a URL, or several visitors came to it.

    A link on the home page leaves only the site's name as the referrer, as any scanner may.
    """
    if rows.select(has_seen(Seen.LINK | Seen.CRAWLER).any()).item():
        return is_linked | is_crawled | has_seen(Seen.PERSON) & (visitor_count >= A_FEW_VISITORS)
    return requests > 1


def _uses(served: pl.DataFrame) -> pl.DataFrame:
    """A row for each parameter of each URL, with its `name`, and the URL without it as `base`."""
    parts = served.drop_nulls("query").with_columns(parts=pl.col("query").str.split("&"))
    uses = parts.with_columns(part="parts").explode("part")
    rest = pl.col("parts").list.set_difference(pl.concat_list(part)).list.join("&")
    base = pl.concat_str("path", rest.replace("", None), separator="?", ignore_nulls=True)
    return uses.with_columns(name=name_of(part), base=base)


def _naming(uses: pl.DataFrame, sizes_vary: bool) -> set[str]:
    """The names with which one base gives many different pages."""
    is_within_base = size.is_between(pl.col("base_size") * 0.97, pl.col("base_largest") * 1.03)
    small, large = size.quantile(0.1, "lower"), size.quantile(0.9, "higher")
    is_in_menus = (is_crawled & is_linked).mean() >= MIN_SHARE_NOT_TYPED
    is_read_by_all = is_crawled | is_linked & (visitor_count >= A_FEW_VISITORS)
    families = (
        uses.with_columns(visitors)
        .group_by(name, "base")
        .agg(
            values=pl.len(),
            # What one visitor types or polls is no page.
            is_shared=(pl.col("visitors").explode().n_unique() > 1)
            | (is_crawled.sum() >= VALUES_OF_ONE_CRAWLER),
            is_typed=(part.str.contains(r"\+|%20").mean() > MAX_SHARE_WITH_SPACES)
            | _may_be_search.first() & ~is_in_menus
            # A value without a name may be a token, or only defeat a cache.
            | (name.first() == UNNAMED) & (is_read_by_all.sum() < MIN_VALUES),
            has_base=pl.col("base_requests").is_not_null().any(),
            sizes_differ=(size.n_unique() >= (MIN_SHARE_OF_SIZES * pl.len()).clip(0, 100))
            & ((large > small * MIN_SPREAD) | is_in_menus & (large > small + ECHOED_VALUE_BYTES)),
            # A campaign's label leaves the page as it is, but handshakes make its sizes differ.
            is_a_label=(is_within_base.fill_null(False).mean() > 0.9)
            & (requests.sum() < pl.first("base_requests"))
            & (is_linked.mean() < 0.5),
        )
    )
    # A parameter that many pages take is more likely to change them than to name them.
    is_widespread = pl.col("has_base").sum().over(name) > MAX_BASES
    enough = (
        pl.when(is_widespread)
        .then(VALUES_ON_ONE_OF_MANY_BASES)
        .otherwise(MIN_VALUES + pl.col("has_base"))
    )
    differ = pl.col("sizes_differ") & ~pl.col("is_a_label") if sizes_vary else ~pl.col("has_base")
    # Pages without names come from a few scripts. Any page may be asked for with a label.
    differ &= (name != UNNAMED) | (pl.col("has_base").sum().over(name) <= MAX_SCRIPTS)
    naming = families.filter(pl.col("values") >= enough, differ, "is_shared", ~pl.col("is_typed"))
    return set(naming["name"])


def _filters(uses: pl.DataFrame) -> set[str]:
    """The names that each narrow a list alone, and whose values combine in every way.

    An item has a category or two, and a chapter's number means nothing without its book.
    """
    uses = uses.filter(~name.is_in([*words.PAGING, *NUMBERED_PAGES]))
    is_alone = pl.col("parts").list.len() == 1
    combined = uses.filter(is_alone.any().over("path", name), ~is_alone)
    crossed = (
        combined.filter(pl.len().over(url) > 1)
        .group_by("path", name)
        .agg(partners=pl.len() / part.n_unique())
        .filter(pl.col("partners") >= MIN_VALUES)
    )
    return set(crossed.filter(pl.len().over("path") > 1)["name"])


def _forgotten(uses: pl.DataFrame, rows: pl.DataFrame) -> set[str]:
    """The names that only crawlers add to a page, on a site where people read most pages."""
    is_unused = ~_is_in_use.any() & pl.col("base_requests").is_not_null().all()
    unused = uses.group_by(name).agg(is_unused=is_unused)
    unused = unused.filter("is_unused", ~name.is_in(words.PAGING))
    if unused.is_empty():
        return set()
    plain = rows_where(rows, answered(*SERVED) & pl.col("query").is_null())
    plain = plain.group_by(url="path").agg(MEASURES[SEEN]).filter(is_crawled, has_page_name)
    count, share = plain.select(pl.len(), _is_in_use.mean()).row(0)
    return set(unused["name"]) if count >= MIN_PLAIN_PAGES and share >= MIN_SHARE_IN_USE else set()


def _companions(uses: pl.DataFrame, naming: set[str]) -> set[str]:
    """The names that a script's naming parameter seldom comes without, as in `view=item&id=7`."""
    named = uses.filter(name.is_in(naming)).select(url, "path", naming=name)
    named = named.with_columns(urls=pl.len().over("path", "naming"))
    others = uses.filter(~name.is_in([*naming, UNNAMED]), pl.col("base_requests").is_null()).select(
        url, name
    )
    pairs = named.join(others, "url").group_by("path", "naming", name).agg(pl.len(), pl.max("urls"))
    is_usual = pl.col("len") >= pl.max_horizontal(MIN_SHARE_WITH_COMPANION * pl.col("urls"), 3)
    # Crawlers page through a list in every order, so most of its pages come with one.
    sorts_a_list = name.str.contains(_SORTS) & pl.col("naming").is_in(words.GENERIC_PARAMETERS)
    return set(pairs.filter(is_usual, ~sorts_a_list)["name"])
