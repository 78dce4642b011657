"""Tell robots from people by their user agent, and name crawlers, browsers and systems."""

import re
from enum import StrEnum
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl


class Kind(StrEnum):
    """Who a user agent says it is. States store these codes, in this order."""

    PERSON = "person"
    SEARCH = "search"
    AI = "ai"
    BOT = "bot"
    UNKNOWN = "unknown"


KIND = pl.Enum([kind.value for kind in Kind])
BOTS = (Kind.SEARCH, Kind.AI, Kind.BOT)
MAIN_ENGINES = ("Googlebot", "Bingbot")
"""The search crawlers that a site can count on. Others come and go."""

# The first match wins, since most agents also name those that they descend from.
_BROWSERS = {
    "Edge": r"Edg(e|A|iOS)?/",
    "Opera": r"OPR/|Opera|OPiOS/",
    "Samsung Internet": r"SamsungBrowser/",
    "Yandex Browser": r"YaBrowser/",
    "Vivaldi": r"Vivaldi/",
    "UC Browser": r"UCBrowser/",
    "Firefox": r"Firefox/|FxiOS/|Iceweasel/",
    "Chrome": r"Chrome/|CriOS/|Chromium/",
    "Internet Explorer": r"MSIE |Trident/",
    "Android Browser": r"Android.*Safari/",
    "Safari": r"Safari/|(iPhone|iPad).*AppleWebKit/",
}
_SYSTEMS = {
    "Windows": r"Windows",
    "Android": r"Android",
    "iOS": r"iPhone|iPad|iPod",
    "ChromeOS": r"CrOS",
    "macOS": r"Macintosh|Mac OS X",
    "Linux": r"Linux",
    "BSD": r"BSD",
}
_ANY_BROWSER = (
    r"(?i)mozilla|opera|safari|browser|lynx|links|w3m|dillo|netsurf|midp|cfnetwork|dalvik"
)
"""An agent with none of these is a program, such as a feed reader, even if no list has it."""
_SAYS_SO = r"(?i)[\w.-]*(?:bot|spider|crawler|crawl|scraper|scanner|fetcher|checker)s?(?:\b|[_\d])"
"""A word by which a bot that is on no list describes itself."""
_CONTACT = (
    r"(?i)(?:\+ ?https?://|\+www\.|compatible; (?:[^M]|M[^S])[^)]*https?://)(?:www\.)?([\w.-]+)"
)
"""The address of a bot's owner. Toolbars for Internet Explorer gave theirs too."""
_PHONES = r"(?i)\bcubot"
_BETTER_NAMES = {"yandex.com/bots": "YandexBot", "Slurp": "Yahoo Slurp", "bingbot": "Bingbot"}


class _Patterns(NamedTuple):
    """The list of bots, split into plain texts and regexes. As one regex it is 40 times slower."""

    texts: dict[str, Kind]
    regexes: dict[str, Kind]


_PLAIN_TEXT = re.compile(r"(?:[^\\.^$*+?()\[\]{}|]++|\\[^\w\\])++")
"""A regex in which every mark is escaped, so that it matches only one text."""
_LIST_OF_BOTS = "crawleruseragents/crawler-user-agents.json"
_CRAWLER_TAGS = ("search-engine", "ai-crawler", "seo", "archiver", "academic")
"""Of the bots that find pages by their links. Others are sent to a page, or run by its owner."""
_SENT = r"""(?ix) -user\b | preview | snippet | favicon | read-aloud | assist | notebooklm
    | deep-research | google-?(safety|site-verif|structured|inspection|docs|apps-script)
    | (apis|appengine)-google | validator | link.?check | xenu | screaming.frog | sitebulb
    | httrack | archivebox | linkace | zotero | ia_archiver
"""
"""Such others, that have one of those tags. The last fetched what a toolbar's users had opened."""


@cache
def _listed_bots() -> list[dict[str, Any]]:
    """Importing the package would read its list in the locale's encoding, and compile it all."""
    file = distribution("crawler-user-agents").locate_file(_LIST_OF_BOTS)
    return msgspec.json.decode(Path(str(file)).read_bytes(), type=list[dict[str, Any]])


@cache
def _patterns(*wanted_tags: str) -> _Patterns:
    """The patterns of the bots with any of these tags; by default, of all."""
    texts, regexes = {}, {}
    for crawler in _listed_bots():
        pattern, tags = crawler["pattern"], crawler.get("tags", ())
        if wanted_tags and set(wanted_tags).isdisjoint(tags):
            continue
        is_search = "search-engine" in tags
        kind = Kind.AI if "ai-crawler" in tags else Kind.SEARCH if is_search else Kind.BOT
        if _PLAIN_TEXT.fullmatch(pattern):
            texts[pattern.replace("\\", "")] = kind
        else:
            regexes[pattern] = kind
    return _Patterns(dict(sorted(texts.items(), key=lambda item: -len(item[0]))), regexes)


def _is_on_list(agent: pl.Expr, *tags: str) -> pl.Expr:
    texts, regexes = _patterns(*tags)
    matches = agent.str.contains_any(list(texts)) | agent.str.contains("|".join(regexes))
    return matches.fill_null(False)


def is_bot(agent: pl.Expr) -> pl.Expr:
    says_so = agent.str.replace_all(_PHONES, "").str.contains(f"{_SAYS_SO}|{_CONTACT}")
    return _is_on_list(agent) | (says_so | ~agent.str.contains(_ANY_BROWSER)).fill_null(False)


def _own_name(agent: pl.Expr) -> pl.Expr:
    """The name of an unlisted bot that says it is one, or null."""
    agent = agent.str.replace_all(_PHONES, "")
    words = agent.str.replace_all(r"https?://[^ ;)]*|[^ ;(]*@[^ ;)]*", "")
    product = agent.str.replace(r"compatible; MSIE", "").str.extract(r"compatible; ([^/;()+]+)")
    named = pl.coalesce(
        product,
        words.str.extract(_SAYS_SO, 0),
        agent.str.extract(_CONTACT),
        agent.str.extract(r"(?:https?://(?:www\.)?|@)([\w.-]+)"),
        agent.str.extract(_SAYS_SO, 0),
    )
    says_so = agent.str.contains(f"{_SAYS_SO}|{_CONTACT}")
    return pl.when(says_so).then(named.str.head(40))


def is_crawler(agent: pl.Expr) -> pl.Expr:
    return _is_on_list(agent, *_CRAWLER_TAGS) & ~agent.str.contains(_SENT).fill_null(False)


def is_search_crawler(agent: pl.Expr) -> pl.Expr:
    return _is_on_list(agent, "search-engine") & ~agent.str.contains(_SENT).fill_null(False)


def describe_agents(agents: pl.Series) -> pl.DataFrame:
    """Return each `agent` with its `kind`, and a bot's `crawler` or a `browser` and `system`."""
    texts, regexes = _patterns()
    agent, mark, kind = pl.col("agent"), pl.col("mark"), pl.col("kind")
    distinct = agents.unique().to_frame("agent")
    distinct = distinct.with_columns(
        mark=pl.coalesce(
            agent.str.extract_many(list(texts), leftmost=True).list.first(),
            agent.str.extract("|".join(regexes), 0),
            pl.when(~agent.str.contains(_ANY_BROWSER)).then(agent.str.extract(r"^.[^/(]{0,39}", 0)),
            _own_name(agent),
        )
    )
    crawlers = pl.DataFrame(
        [(text, *_crawler(text)) for text in distinct["mark"].drop_nulls().unique()],
        schema={"mark": pl.String, "crawler": pl.String, "kind": KIND},
        orient="row",
    )
    otherwise = pl.when(agent.is_null()).then(pl.lit(Kind.UNKNOWN.value, KIND))
    is_person = mark.is_null() & agent.is_not_null()
    described = distinct.join(crawlers, "mark", "left").select(
        agent,
        "crawler",
        pl.coalesce(kind, otherwise, pl.lit(Kind.PERSON.value, KIND)),
        browser=pl.when(is_person).then(_first_match(agent, _BROWSERS)),
        system=pl.when(is_person).then(_first_match(agent, _SYSTEMS)),
    )
    every = agents.to_frame("agent")
    return every.join(described, "agent", "left", nulls_equal=True, maintain_order="left")


@lru_cache(4096)
def _crawler(mark: str) -> tuple[str, Kind]:
    """Return the name and the kind of the bot whose pattern matched this text."""
    texts, regexes = _patterns()
    kinds = (kind for regex, kind in regexes.items() if re.search(regex, mark))
    kind = texts.get(mark) or next(kinds, Kind.BOT)
    return _BETTER_NAMES.get(mark, mark.strip(" /;()-")), kind


def _first_match(agent: pl.Expr, names: dict[str, str]) -> pl.Expr:
    cases = (pl.when(agent.str.contains(regex)).then(pl.lit(name)) for name, regex in names.items())
    return pl.coalesce(*cases, pl.lit("Other"))
