"""Read a page's links."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser as Document

AGENT = "logmap"
SEARCH_ENGINES = ("googlebot", "bingbot")

_LANGUAGE = re.compile("[A-Za-z0-9_-]+")
_LINKS = "a[href], area[href], link[rel~=next i], link[rel~=prev i], link[hreflang]"
_FRAMES = "frame[src], iframe[src]"
_PARTS = "img[src], script[src], link[rel~=stylesheet i]"


def words_in(content: str) -> set[str]:
    """The words of a list in an attribute, in lower case. `name: value` is one word."""
    return set(re.split(r"[\s,;]+", re.sub(r":\s+", ":", content.lower())))


def links(document: "Document", with_parts: bool) -> Iterator[str]:
    """The links that a crawler may follow, `with_parts` also to images, scripts and styles."""
    for node in document.css(f"{_LINKS}, {_FRAMES}" + f", {_PARTS}" * with_parts):
        attributes = node.attributes
        relation = attributes.get("rel")
        if not (relation and "nofollow" in words_in(relation)):
            yield attributes.get("href") or attributes.get("src") or ""


def images(document: "Document") -> Iterator[str]:
    """The link to each image. A lazy loader keeps it in `data-src`, and a placeholder in `src`."""
    for node in document.css("img"):
        if source := node.attributes.get("data-src") or node.attributes.get("src"):
            yield source


def alternates(document: "Document") -> Iterator[tuple[str, str]]:
    """Each language, and the link to the page in it."""
    for node in document.css("link[rel~=alternate i][hreflang][href]"):
        if _LANGUAGE.fullmatch(language := (node.attributes["hreflang"] or "").strip()):
            yield language, node.attributes["href"] or ""
