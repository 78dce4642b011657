"""The rules that leave a URL out, in order: the first that matches is the one reported."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from logmap.config.settings import RuleSettings
from logmap.pages import answers, listings
from logmap.pages.answers import answer, is_live
from logmap.pages.closed_folders import is_in_closed_folder
from logmap.pages.evidence import FOR_INSIDERS, Evidence, shows
from logmap.pages.filters import is_filtered_out, matches_any
from logmap.pages.frame import Origin, came_from, is_stated
from logmap.pages.looks import Look, looks_like
from logmap.pages.server import Server
from logmap.urls.normal_form import MAX_URL_LENGTH

ALLOW, INCLUDE_ASSETS = "--allow", "--include-assets"


class Stage(Enum):
    """When a rule is applied. Stated URLs face only the first stage and the last."""

    SCOPE = auto()
    PRESENCE = auto()
    """Whether a page is there, under exactly this spelling."""
    SPELLING = auto()
    """The spellings of a page become one row."""
    PUBLICATION = auto()
    """Whether a page belongs in public."""
    FINAL = auto()


class Given(NamedTuple):
    """What a rule may consult besides the page frame."""

    server: Server
    settings: RuleSettings
    forbidden: pl.Expr
    """What robots.txt forbids."""


class Rule(NamedTuple):
    name: str
    why: str
    stage: Stage
    test: pl.Expr | Callable[[Given], pl.Expr]
    """An expression over the page frame. Null is no match."""
    flag: str = ""
    """What changes the verdict. ALLOW and INCLUDE_ASSETS need nothing in the test."""
    firmly: pl.Expr | None = None
    """Matches too, and no flag changes that."""
    needs: pl.Expr | None = None
    """True of every page that matches. If it is true of none, a costly test is spared."""

    def matches(self, given: Given) -> pl.Expr:
        test = self.test if isinstance(self.test, pl.Expr) else self.test(given)
        if self.flag == INCLUDE_ASSETS and given.settings.include_assets:
            return pl.lit(False)
        if ALLOW in self.flag and given.settings.allow:
            test &= ~matches_any(given.settings.allow, given.server.site)
        return test if self.firmly is None else test | self.firmly


path, served = pl.col("path"), pl.col("served")
_only_logs_know = ~pl.col("static_file") | looks_like(Look.UPLOAD) & ~pl.col("keeps_name")
_went_with_its_series = shows(Evidence.REMOVED) & _only_logs_know & ~is_live
_is_unproven = ~served & _only_logs_know
_is_unseen = ~served & (pl.col("sources") == Origin.LOG.value)
_is_public_file = shows(Evidence.SEARCH_CRAWLER, Evidence.CRAWLER) & looks_like(Look.DOCUMENT)
_is_topic = looks_like(Look.TOPIC)
_is_linked_live = is_live & came_from(Origin.CRAWL)
_may_be_guarded = (
    _only_logs_know
    | pl.col("script_file")
    | (pl.col("denials") > 0)
    | shows(Evidence.CLOSED_AREA, Evidence.CLOSED_SINCE, Evidence.CLOSED_TOGETHER)
    | looks_like(Look.PRIVATE_AREA)
)
"""Being in the docroot doesn't make such a page public, since a server can guard any file."""


def _is_home(given: Given) -> pl.Expr:
    return path == given.server.site.path


def _logs_show(*kinds: Evidence, unvouched: pl.Expr = _only_logs_know) -> pl.Expr:
    """Whether this is the evidence for a page that neither the docroot nor a crawl vouches for."""
    return shows(*kinds) & unvouched & ~_is_linked_live


RULES = (
    Rule(
        "other_site",
        "on another site, or outside the base URL",
        Stage.SCOPE,
        lambda given: ~path.str.starts_with(given.server.site.path),
        "--base-url",
    ),
    Rule(
        "bots_only",
        "fetched only by bots",
        Stage.PRESENCE,
        _is_unseen & pl.col("served_to_bots"),
        "--no-bots",
    ),
    Rule(
        "query",
        "seen only with other query parameters",
        Stage.PRESENCE,
        ~served & ~came_from(~(Origin.LOG | Origin.CRAWL)) & pl.col("served_with_query"),
        "--keep-query",
    ),
    Rule("not_served", "never served to a GET", Stage.PRESENCE, _is_unseen),
    Rule("gone", "now answers 404 or 410", Stage.PRESENCE, answers.is_gone | _went_with_its_series),
    Rule(
        "site_moved",
        "the whole site has moved, and now redirects",
        Stage.PRESENCE,
        shows(Evidence.SITE_MOVED) & ~is_live,
        "--base-url",
    ),
    Rule("moved", "now redirects", Stage.PRESENCE, lambda it: answers.has_moved(_is_home(it))),
    Rule(
        "soft_404",
        "a soft 404 or an empty list",
        Stage.PRESENCE,
        pl.col("soft_404"),
        ALLOW,
    ),
    Rule("spelling", "another spelling of the same page", Stage.SPELLING, pl.col("is_respelled")),
    Rule(
        "site_file",
        "robots.txt, error page, site key or sitemap",
        Stage.PUBLICATION,
        looks_like(Look.SITE_FILE),
    ),
    Rule(
        "asset",
        "not a page: image, style, script, data, feed",
        Stage.PUBLICATION,
        looks_like(Look.ASSET) & ~looks_like(Look.ARTICLE)
        | (answer == "asset")
        | looks_like(Look.FEED) & ~_is_topic & ~pl.col("html_file")
        | listings.is_loose_file & ~looks_like(Look.SENSITIVE),
        INCLUDE_ASSETS,
    ),
    Rule(
        "listing",
        "a folder listing made by the server",
        Stage.PUBLICATION,
        listings.is_listing & ~is_live | (answer == "listing"),
        INCLUDE_ASSETS,
    ),
    Rule(
        "login",
        "served only to logged-in users, or refused to a fetch",
        Stage.PUBLICATION,
        ~pl.col("served_to_strangers") & (served | pl.col("challenged")),
        ALLOW,
        firmly=answer == "refused",
    ),
    Rule(
        "locked",
        "a password form or a refusal",
        Stage.PUBLICATION,
        pl.col("locked"),
        ALLOW,
    ),
    Rule(
        "denied",
        "turned visitors away, so may need a login",
        Stage.PUBLICATION,
        lambda given: answers.is_denied(_is_home(given)),
        ALLOW,
        needs=pl.col("denials") > 0,
    ),
    Rule(
        "private",
        "in a private area",
        Stage.PUBLICATION,
        looks_like(Look.BACK_OFFICE)
        | looks_like(Look.PRIVATE_PRODUCT) & (~_is_topic | looks_like(Look.WORDPRESS))
        | (~pl.col("html_file") | looks_like(Look.PRIVATE_FOLDER))
        & ~(shows(Evidence.FETCHED) & looks_like(Look.COMMON_TOPIC))
        & (looks_like(Look.PRIVATE_AREA | Look.MONITORING) | looks_like(Look.ACTION) & ~_is_topic),
        ALLOW,
    ),
    Rule(
        "sensitive",
        "dotfile, backup, dump, log, key or configuration",
        Stage.PUBLICATION,
        looks_like(Look.SENSITIVE),
        ALLOW,
    ),
    Rule("robots", "forbidden by robots.txt", Stage.PUBLICATION, lambda it: it.forbidden, ALLOW),
    Rule("noindex", "marked noindex", Stage.PUBLICATION, pl.col("noindex")),
    Rule(
        "canonical",
        "names another URL as canonical",
        Stage.PUBLICATION,
        pl.col("canonical") != path,
    ),
    Rule(
        "secret",
        "holds a session id, e-mail address or token",
        Stage.PUBLICATION,
        _only_logs_know & looks_like(Look.SECRET) & ~_is_public_file | _logs_show(Evidence.TOKEN),
        ALLOW,
    ),
    Rule(
        "not_content",
        "a form, a search or the software's own page",
        Stage.PUBLICATION,
        _logs_show(Evidence.LOGIN_FORM)
        | looks_like(Look.NOT_CONTENT)
        | looks_like(Look.FORM) & ~_is_topic & ~pl.col("html_file"),
        ALLOW,
    ),
    Rule(
        "insiders",
        "no stranger is known to be served it",
        Stage.PUBLICATION,
        _logs_show(*FOR_INSIDERS, unvouched=_may_be_guarded),
        ALLOW,
    ),
    Rule(
        "closed_folder",
        "in a folder that refuses strangers",
        Stage.PUBLICATION,
        lambda given: is_in_closed_folder(given.server.site) & ~_is_linked_live,
        ALLOW,
        needs=pl.col("static_file") & shows(*FOR_INSIDERS).any(),
    ),
    Rule(
        "proxied",
        "may need a login: the logs have a proxy's address, and no forwarded address",
        Stage.PUBLICATION,
        _logs_show(Evidence.SHARED_ADDRESS, unvouched=_may_be_guarded),
        f"--verify, {ALLOW}",
    ),
    Rule(
        "copy",
        "no page of its own: a soft 404, a copy or an endpoint",
        Stage.PUBLICATION,
        _logs_show(
            Evidence.TWIN,
            Evidence.MAINTENANCE,
            Evidence.COPY,
            Evidence.VIEW,
            Evidence.EMPTY,
            Evidence.PART,
            Evidence.PROGRAM,
            Evidence.FORM_TARGET,
        ),
        ALLOW,
    ),
    Rule(
        "unconfirmed",
        "may be made up: the server may answer anything there",
        Stage.PUBLICATION,
        _logs_show(Evidence.UNCONFIRMED, Evidence.STRAY, Evidence.RARE),
        ALLOW,
    ),
    Rule(
        "catch_all",
        "no sign of a page, on a server that answers anything",
        Stage.PUBLICATION,
        _logs_show(Evidence.CATCH_ALL, Evidence.SHELL),
        ALLOW,
    ),
    Rule("duplicate", "a copy of another page", Stage.PUBLICATION, pl.col("duplicate"), ALLOW),
    Rule(
        "unlinked",
        "an upload that no public page links to",
        Stage.PUBLICATION,
        pl.col("unlinked"),
        ALLOW,
    ),
    Rule(
        "mangled",
        "a broken link or an attack that the server answered anyway",
        Stage.PUBLICATION,
        _only_logs_know & looks_like(Look.MANGLED),
    ),
    Rule(
        "unproven",
        "a script or other file that no log shows served",
        Stage.PUBLICATION,
        _is_unproven & ~came_from(Origin.CRAWL),
    ),
    Rule(
        "unpublished",
        "a draft or private, by its status in the table",
        Stage.FINAL,
        pl.col("unpublished"),
        ALLOW,
    ),
    Rule(
        "filter",
        "dropped by your filters",
        Stage.FINAL,
        lambda given: is_filtered_out(given.settings, given.server.site, given.server.ignores_case),
        "--exclude, --only",
    ),
    Rule(
        "too_long",
        "longer than a sitemap allows",
        Stage.FINAL,
        lambda given: path.str.len_bytes() > MAX_URL_LENGTH - len(given.server.site.origin),
    ),
    Rule(
        "unfetched",
        "couldn't be fetched",
        Stage.FINAL,
        ~served & ~pl.col("static_file") & ~is_stated,
    ),
)

REASONS = {rule.name: (rule.why, rule.flag) for rule in RULES}
REASON = pl.Enum(list(REASONS))

is_withheld = pl.col("reason").is_in([it.name for it in RULES if it.stage == Stage.PUBLICATION])
"""Whether a page is there, but doesn't belong in public."""
may_be_private = pl.col("reason").is_in(
    [
        "login",
        "locked",
        "private",
        "sensitive",
        "secret",
        "insiders",
        "closed_folder",
        "proxied",
        "unlinked",
    ]
)
