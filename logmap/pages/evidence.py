"""What the logs showed of a page, as one number in the page frame, and in plain words."""

from enum import IntEnum, auto

import polars as pl

MANY_VISITORS = 3

_COUNTS = 1 << 24


class Evidence(IntEnum):
    """The strongest comes first. Where a page has several spellings, the strongest counts."""

    FETCHED = auto()
    LOOKED_UP = auto()
    SEARCH_CRAWLER = auto()
    CRAWLER = auto()
    STRANGERS = auto()
    NO_LOGINS = auto()
    HOME = auto()
    MEANT_FOR_ALL = auto()
    NO_TOOLBAR = auto()
    UNRECORDED = auto()
    INSIDERS = auto()
    FEW_STRANGERS = auto()
    UNCRAWLED = auto()
    SHARED_ADDRESS = auto()
    CLOSED_AREA = auto()
    NEAR_CLOSED = auto()
    CLOSED_ITEM = auto()
    IN_COMPANY = auto()
    CLOSED_SINCE = auto()
    CLOSED_TOGETHER = auto()
    BELOW_CLOSED = auto()
    RECEIPT = auto()
    BLANK = auto()
    BARE = auto()
    PASSWORD = auto()
    TOKEN = auto()
    TWIN = auto()
    MAINTENANCE = auto()
    CATCH_ALL = auto()
    SHELL = auto()
    COPY = auto()
    VIEW = auto()
    UNCONFIRMED = auto()
    STRAY = auto()
    RARE = auto()
    EMPTY = auto()
    PART = auto()
    PROGRAM = auto()
    FORM_TARGET = auto()
    LOGIN_FORM = auto()
    REMOVED = auto()
    SITE_MOVED = auto()

    def of(self, count: pl.Expr | int = 0) -> pl.Expr:
        """The value of the `evidence` column, with the count that its words hold."""
        count = pl.lit(count) if isinstance(count, int) else count
        return (self * _COUNTS + count.cast(pl.Int32).clip(0, _COUNTS - 1)).alias("evidence")


CLOSURES = (
    *(Evidence.CLOSED_SINCE, Evidence.CLOSED_TOGETHER, Evidence.BELOW_CLOSED),
    *(Evidence.BLANK, Evidence.BARE, Evidence.PASSWORD),
)
"""The kinds that overrule a crawler's earlier visit."""
FOR_INSIDERS = (
    Evidence.INSIDERS,
    Evidence.FEW_STRANGERS,
    Evidence.UNCRAWLED,
    Evidence.CLOSED_AREA,
    Evidence.NEAR_CLOSED,
    Evidence.CLOSED_ITEM,
    Evidence.IN_COMPANY,
    Evidence.RECEIPT,
    *CLOSURES,
)

WORDS = {
    Evidence.FETCHED: "served to logmap without cookies, and linked from a public page",
    Evidence.LOOKED_UP: "served to logmap, where a made-up number is not",
    Evidence.SEARCH_CRAWLER: "served to a search crawler",
    Evidence.CRAWLER: "served to a crawler",
    Evidence.STRANGERS: "served to at least {visitors} with no sign of a login",
    Evidence.NO_LOGINS: "served to a visitor, and the logs show no logins",
    Evidence.HOME: "the home page, which needs no witness",
    Evidence.MEANT_FOR_ALL: "named as a page for everyone, on a site that has public pages",
    Evidence.NO_TOOLBAR: "served both with and without the toolbar that a login adds",
    Evidence.UNRECORDED: "served on days that were counted before evidence was kept",
    Evidence.INSIDERS: "seen only by {visitors} who logged in",
    Evidence.FEW_STRANGERS: "seen by no crawler, and by only {visitors} with no sign of a login",
    Evidence.UNCRAWLED: "seen by few strangers and no crawler, as pages for members are",
    Evidence.SHARED_ADDRESS: "seen by no crawler, and the logs can't tell who had logged in",
    Evidence.CLOSED_AREA: "among {pages} that only visitors who logged in have seen",
    Evidence.NEAR_CLOSED: "seen by few strangers and no crawler, among {pages} that are withheld",
    Evidence.CLOSED_ITEM: "seen by few, and has the number of a page that is for those who log in",
    Evidence.IN_COMPANY: "seen only by {visitors} whose other pages are withheld or uncrawled",
    Evidence.CLOSED_SINCE: "refused since it was public, and its last visitor may have logged in",
    Evidence.CLOSED_TOGETHER: "beside {pages} that have closed, with no sign of a stranger since",
    Evidence.BELOW_CLOSED: "below a page that has closed, in a section not known to be open since",
    Evidence.RECEIPT: "one of a numbered series that a form's senders see, as tickets are",
    Evidence.BLANK: "all but empty, except for visitors who logged in",
    Evidence.BARE: "answered with a bare template, as a refusal is, though some were served more",
    Evidence.PASSWORD: "answered with a small form that is posted back to it, as a password's is",
    Evidence.TOKEN: "one of {urls} that end in random text, and that hardly anyone has seen",
    Evidence.TWIN: "one of {urls} that were at some time answered with about one size",
    Evidence.MAINTENANCE: "served only while every URL got a maintenance page",
    Evidence.CATCH_ALL: "answered with nearly the size of a scanner's probe, and never a referrer",
    Evidence.SHELL: "answered like scanners' probes, and fetched by none of the site's crawlers",
    Evidence.COPY: "answered with the size of the page that it adds to",
    Evidence.VIEW: "another view of a page that has a busier URL",
    Evidence.UNCONFIRMED: "an address that the server may answer without looking it up",
    Evidence.STRAY: "found by no link and no crawler, where those find nearly every page",
    Evidence.RARE: "found by no link, and asked for far less often than the site's pages",
    Evidence.EMPTY: "answered with next to nothing",
    Evidence.PART: "loaded by other pages, and never a referrer",
    Evidence.PROGRAM: "fetched only by a program that is no browser and no crawler",
    Evidence.FORM_TARGET: "posted to more often than fetched, and found by no link and no crawler",
    Evidence.LOGIN_FORM: "has a form whose senders then see pages for members, as a login's do",
    Evidence.REMOVED: "in a series that has lost {pages}, and served none, since its last hit",
    Evidence.SITE_MOVED: "last served before the whole site began to redirect",
}

_kind, _count = pl.col("evidence") // _COUNTS, pl.col("evidence") % _COUNTS


def shows(*kinds: Evidence) -> pl.Expr:
    return _kind.is_in([kind.value for kind in kinds]).fill_null(False)


def has_fewer_strangers(count: int) -> pl.Expr:
    """Whether all that vouches for a page is fewer strangers than this, on a site with logins."""
    return pl.col("evidence").is_between(
        Evidence.STRANGERS.of(1), Evidence.STRANGERS.of(count), "left"
    )


is_doubted = (_kind >= Evidence.INSIDERS).fill_null(False)


def in_words(evidence: pl.Series) -> pl.Series:
    def words(value: int) -> str:
        kind, count = divmod(value, _COUNTS)
        nouns = {"visitors": "visitor", "pages": "page", "urls": "URL"}
        return WORDS[Evidence(kind)].format_map(
            {key: f"{count:,} {noun}{'s' * (count != 1)}" for key, noun in nouns.items()}
        )

    texts = {value: words(value) for value in evidence.drop_nulls().unique()}
    return evidence.replace_strict(texts, default=None, return_dtype=pl.String)
