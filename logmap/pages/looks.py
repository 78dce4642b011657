"""A page's route, which is its path as a server resolves it, and what that route looks like."""

from enum import IntFlag, auto

import polars as pl

from logmap.pages import vocabulary as words
from logmap.pages.assets import ARTICLE_NAME, ASSET_NAME
from logmap.pages.frame import bits_for
from logmap.pages.screen import Screen
from logmap.pages.server import Server
from logmap.pages.vocabulary import any_of
from logmap.series import fix_matching, with_series
from logmap.urls import secrets
from logmap.urls.site import Site

path, route, looks = map(pl.col, ("path", "route", "looks"))


class Look(IntFlag):
    """The bits of the `looks` column."""

    SITE_FILE = auto()
    ASSET = auto()
    ARTICLE = auto()
    FEED = auto()
    LISTING_ICON = auto()
    PRIVATE_PRODUCT = auto()
    WORDPRESS = auto()
    PRIVATE_AREA = auto()
    ACTION = auto()
    SENSITIVE = auto()
    MANGLED = auto()
    MONITORING = auto()
    SECRET = auto()
    FORM = auto()
    BACK_OFFICE = auto()
    NOT_CONTENT = auto()
    UPLOAD = auto()
    TITLE = auto()
    TOPIC = auto()
    """`/tag/swagger/` is about that thing. From here on, a look comes only with another."""
    COMMON_TOPIC = auto()
    DOCUMENT = auto()
    PRIVATE_FOLDER = auto()


_OF_TITLES = Look.TITLE | Look.BACK_OFFICE | Look.NOT_CONTENT | Look.MANGLED | Look.SECRET
is_common_topic = path.str.contains(f"^/{any_of(words.COMMON_TOPICS)}/?$")
_OTHER_ROUTE = "[?;]|//|%2F|%5C"
_WITH_ANOTHER = {
    # A second `?` puts a view's parameter inside the value that names the page.
    Look.FORM: f"={any_of(words.FORMS, words.EDITS)}(&|$)|[?].*[?]{any_of(words.VIEW_PARAMETERS)}=",
    Look.MANGLED: f"[?].*{any_of(words.INJECTIONS)}",
    Look.FEED: f"={any_of(words.FEEDS)}(&|$)|[?&](rss|atom)=",
    Look.PRIVATE_FOLDER: "/(_?drafts|private|intranet)/",
    Look.DOCUMENT: r"^[^;?@]*\.(pdf|docx?|odt|pptx?|xlsx?|epub)$",
}
"""Searched for in the paths that have another look, or another route."""
_BITS = bits_for(Look)


def looks_like(look: Look) -> pl.Expr:
    return looks & look.value != 0


def _patterns(site: Site, own_files: str) -> dict[Look, str]:
    top = f"^{pl.escape_regex(site.path)}"
    section = top + r"(index\.php/)?([a-z]{2}([_-][a-z]{2,4})?/)?((shop|store|web|webapp|public)/)?"
    script, page = any_of(words.SERVER_SCRIPTS), words.PAGE_EXTENSION
    rotated = rf"([.-][0-9]+)*(\.{any_of(words.ARCHIVES)})*"
    sensitive = (
        r"/\.[^.]|/~\$|~$|%23$",
        rf"\.{any_of(words.SECRET_EXTENSIONS)}{rotated}$",
        rf"\.{script}(\.txt|[._-][0-9]+|_(bak|old))$",
        f"/{any_of(words.SECRET_FILES)}$",
    )
    return {
        Look.SITE_FILE: f"{top}({any_of(words.SITE_FILES)}|{own_files})$"
        f"|{section}{any_of(words.ERROR_PAGES)}$",
        Look.ASSET: f"{ASSET_NAME}$",
        Look.ARTICLE: f"{ARTICLE_NAME}$",
        Look.FEED: rf"/{any_of(words.FEEDS)}(\.{script}|/)?$|/feeds?/(.+/)?(atom|rss2?)/",
        Look.LISTING_ICON: r"^/icons/(blank|back|folder|menu|unknown|text)\.(gif|xbm|png)$",
        Look.PRIVATE_PRODUCT: f"/{any_of(words.PRIVATE_PRODUCTS)}(/|$)",
        Look.WORDPRESS: "/wp-",
        Look.PRIVATE_AREA: rf"{section}{any_of(words.PRIVATE_AREAS, words.PRIVATE_TOOLS)}"
        rf"({page})?(/|$)",
        Look.ACTION: rf"/{any_of(words.ACTIONS)}(\.{script})?(/|$)",
        Look.SENSITIVE: any_of(sensitive),
        Look.MANGLED: r"\.(html?|php|aspx?)(%2[027]|%3[CE]|['&])|/%23|/\.\.(/|$)"
        r"|=%22|(?-i:/undefined)$|%22%3E|%0[AD]$|%7B%7B|\$\(|%3F[a-z_]+%3D|^/https?(:|%3A)/"
        r"|/(mailto:|tel:[+%0-9]|javascript:(;|[a-z.]+(\(|%28)))",
        Look.FORM: rf"/{words.PAGE_OF}{any_of(words.FORMS)}({page})?/?$"
        rf"|/({any_of(words.HELPING_SCRIPTS)}|{any_of(words.EDITING_SCRIPTS)}_[a-z_]+)\.{script}$"
        rf"|/{any_of(words.PART_FOLDERS)}/{any_of(words.PARTS)}{page}$"
        rf"|{section}{any_of(words.THANKS, words.CARTS, words.TRIAL_HOMES)}({page}|/)?$"
        rf"|./{any_of(words.EDITS)}/?$|/{any_of(words.WIKI_LISTS)}$"
        rf"|/{any_of(words.EDITS, words.SEARCHES)}\.{script}$"
        rf"|{section}{any_of(words.SEARCHES)}(/|$)|({section}ajax|/nojs)/.+/[0-9]+$",
        Look.MONITORING: f"{top}{any_of(words.MONITORING)}(/|$)",
    }


def _platform_patterns(server: Server) -> dict[Look, str]:
    """The patterns that are searched for in a path with its query."""
    regexes = {
        Look.BACK_OFFICE: [known.back_office for known in server.platforms],
        Look.NOT_CONTENT: [known.not_content for known in server.platforms],
        Look.UPLOAD: [known.uploads for known in server.platforms],
        Look.TITLE: [known.titles for known in server.platforms],
    }
    return {look: any_of(*lists) for look, lists in regexes.items() if any(lists)}


def _lone_looks(server: Server, own_files: str) -> list[str]:
    """The regexes of the looks that may come alone."""
    patterns = _patterns(server.site, own_files) | _platform_patterns(server)
    return [f"(?i){regex}" for regex in patterns.values()]


def regexes_of_looks(server: Server, own_files: str) -> tuple[str, ...]:
    """A path that matches none of these is its own route, and has no look."""
    return *_lone_looks(server, own_files), _OTHER_ROUTE, secrets.SUSPECT


def with_looks(pages: pl.DataFrame, server: Server, own_files: str) -> pl.DataFrame:
    """Adds `route` and `looks`. `own_files` is a regex."""
    paths = pages["path"]
    places = server.screen.candidates(pages, "path", *regexes_of_looks(server, own_files))
    some = paths.gather(places)
    routes = fix_matching(some, _OTHER_ROUTE, _resolved)
    found = _looks(pl.DataFrame({"path": some, "route": routes}), server, own_files)
    routes = paths if routes.equals(some) else paths.clone().scatter(places, routes)
    found = pl.zeros(len(pages), _BITS, eager=True).scatter(places, found)
    return with_series(pages, route=routes, looks=found)


def _looks(rows: pl.DataFrame, server: Server, own_files: str) -> pl.Series:
    """The looks of each `path` with its `route`."""
    routes = rows.select(route.unique())  # One script may have a million queries.
    routes = routes[Screen().candidates(routes, "route", *_lone_looks(server, own_files))]
    bits = _bits(routes, _searches(route, _patterns(server.site, own_files)))
    of_platforms = _bits(rows, _searches(path, _platform_patterns(server)))
    rows = rows.with_columns(
        looks=route.replace_strict(routes["route"], bits, default=0, return_dtype=_BITS)
        | of_platforms
        | secrets.carries_secret(rows["path"]).cast(_BITS) * Look.SECRET.value
    )
    is_notable = rows.select((looks != 0) | (path != route)).to_series()
    notable = rows.filter(is_notable)
    tests = _searches(path, _WITH_ANOTHER) | {
        Look.TOPIC: route.str.contains(f"(?i)/{any_of(words.TOPIC_FOLDERS)}/[^/.]+/?$"),
        Look.COMMON_TOPIC: is_common_topic,
        Look.MONITORING: _is_monitoring(server.site),
    }
    notable = notable.with_columns(
        looks & ~pl.lit(Look.MONITORING.value, _BITS) | _bits(notable, tests)
    )
    # A title is words, whatever they look like.
    kept = pl.when(looks_like(Look.TITLE)).then(looks & _OF_TITLES.value).otherwise(looks)
    return rows["looks"].scatter(is_notable.arg_true(), notable.select(kept).to_series())


def _is_monitoring(site: Site) -> pl.Expr:
    """Its pattern finds only the candidates, along with any section of the same name."""
    return pl.any_horizontal(
        (route == site.path + name) & ~route.str.starts_with(f"{site.path}{name}/").any()
        for name in words.MONITORING
    )


def _searches(text: pl.Expr, patterns: dict[Look, str]) -> dict[Look, pl.Expr]:
    return {look: text.str.contains(f"(?i){regex}") for look, regex in patterns.items()}


def _bits(rows: pl.DataFrame, tests: dict[Look, pl.Expr]) -> pl.Series:
    """The looks whose tests pass. Each test runs on one core, so its regex is compiled once."""
    passed = rows.select(
        (test.cast(_BITS) * look.value).alias(str(look)) for look, test in tests.items()
    )
    return sum(passed, pl.zeros(len(rows), _BITS, eager=True))


def _resolved(paths: pl.Series) -> pl.Series:
    """Strip the query, `;parameters`, `%2F` and doubled slashes, as a server does.

    A route in the query, as in `index.php?/admin` or `index.php?admin/users`, joins the path.
    """
    bare = (
        paths.str.replace(r"^([^?]*)\?(?:/|([a-z]+/))([^&]*)", "$1/$2$3")
        .str.splitn("?", 2)
        .struct[0]
    )
    return fix_matching(
        bare,
        "%2F|%5C|;|//",
        lambda some: (
            some.str.replace_all("%2F|%5C", "/")
            .str.replace_all(";[^/]*", "")
            .str.replace_all("//+", "/")
        ),
    )
