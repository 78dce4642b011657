"""What fetches show once pages are compared: which are linked, which are copies, which moved."""

import polars as pl

from logmap.pages.choose import is_listed
from logmap.pages.evidence import Evidence, shows
from logmap.pages.frame import Origin, came_from, is_stated, page_frame
from logmap.pages.looks import is_common_topic
from logmap.pages.server import Server
from logmap.pages.spelling import page_keys
from logmap.pages.vocabulary import any_of
from logmap.series import fix_matching
from logmap.sources.fetched.memory import Memory
from logmap.sources.fetched.probes import is_looked_up
from logmap.urls.normal_form import normalise_targets
from logmap.web.content import SHORT_WORDS

NO_SOURCE = Origin(0)
MIN_WORDS_OF_A_COPY = 5
MIN_STOCK_ANSWERS = 3
MIN_PAGES_OF_AN_APP = 10
MIN_SHARE_VERIFIED = 0.9
"""Of the listed pages. Until then, a file's link may be on one that is yet to be read."""

path, answer, reason = pl.col("path"), pl.col("answer"), pl.col("reason")
is_verified = (answer == "page").fill_null(False)
needs_link = (
    reason.is_in(["insiders", "closed_folder", "proxied", "unconfirmed", "catch_all"])
    | (reason == "copy") & shows(Evidence.TWIN)
    | (reason == "private") & shows(Evidence.SEARCH_CRAWLER) & is_common_topic
).fill_null(False)
"""Whether the logs doubt a page in a way that a public link and a fetch would settle."""
_folder_form = path.str.replace(r"^([^?]*)", "${1}/")


def is_upload(server: Server) -> pl.Expr:
    folders = any_of(("/uploads?/",), *(known.uploads for known in server.platforms))
    return path.str.contains(f"(?i){folders}") & path.str.contains(r"\.\w+$")


def with_link(rows: pl.DataFrame, memory: Memory, server: Server) -> pl.DataFrame:
    """The rows, with whether a page that anyone is served links to them: `is_linked`."""
    public = memory.visits.filter(is_verified, pl.col("notice").is_null())["path"]
    targets = memory.links.filter(pl.col("page").is_in(public.implode()))["target"].unique()
    keys, linked = (page_keys(each, server.ignores_case) for each in (rows["path"], targets))
    return rows.with_columns(is_linked=keys.is_in(linked.implode()) | came_from(Origin.CRAWL))


def with_grounds(pages: pl.DataFrame, memory: Memory, server: Server) -> pl.DataFrame:
    """The doubted pages, with the `evidence` that each has if it is served. Null for an orphan."""
    is_real = (reason == "unconfirmed") & is_looked_up(memory.visits)
    return with_link(pages.filter(needs_link), memory, server).with_columns(
        pl.when("is_linked").then(Evidence.FETCHED.of()).when(is_real).then(Evidence.LOOKED_UP.of())
    )


def vouched_for(pages: pl.DataFrame, memory: Memory, server: Server) -> pl.DataFrame:
    """A page frame with the evidence for each doubted page that a fetch has settled."""
    rows = with_grounds(pages.filter(is_verified), memory, server)
    return page_frame(rows.lazy().select(path, "evidence").drop_nulls(), NO_SOURCE)


def folder_forms(pages: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """A page frame that gives `/a/` the hits of an `/a` that now redirects to it."""
    moves = memory.visits.filter(answer="moved")
    moved = moves.filter(_folder_form == fix_matching(moves["leads_to"], "^/", normalise_targets))
    rows = pages.lazy().filter(path.is_in(moved["path"].implode()), answer == "moved")
    rows = rows.select(_folder_form, "hits", served=True, served_to_strangers=True)
    return page_frame(rows, Origin.LOG)


def unlinked_uploads(pages: pl.DataFrame, memory: Memory, server: Server) -> pl.DataFrame:
    """A page frame that marks the listed uploads which no public page links to."""
    listed = pages.filter(is_listed, memory.needs_proof)
    uploads = listed.filter(is_upload(server), is_verified)
    if (listed.select(is_verified.mean()).item() or 0) < MIN_SHARE_VERIFIED:
        uploads = uploads.clear()
    rows = with_link(uploads, memory, server).filter(~pl.col("is_linked"))
    return page_frame(rows.lazy().select(path, unlinked=True), NO_SOURCE)


def duplicates(pages: pl.DataFrame, visits: pl.DataFrame, home: str) -> pl.DataFrame:
    """A page frame that marks each listed page whose content a better one has.

    A short text that several URLs share is the server's stock answer, and none of them is a page.
    """
    contents = visits.filter(pl.col("words") >= MIN_WORDS_OF_A_COPY)["path", "fingerprint", "words"]
    rows = pages.filter(is_listed, is_verified).select(path, "hits", stated=is_stated)
    rows = rows.join(contents, "path").sort(
        path != home, ~pl.col("stated"), -pl.col("hits"), path.str.len_bytes(), path
    )
    alike = pl.len().over("fingerprint")
    is_stock = (alike >= MIN_STOCK_ANSWERS) & (pl.col("words") <= SHORT_WORDS) & (path != home)
    is_shell = (alike >= MIN_PAGES_OF_AN_APP) & (alike * 2 > pl.len())
    rows = rows.filter(is_stock | ~pl.col("fingerprint").is_first_distinct(), ~is_shell)
    return page_frame(rows.lazy().select(path, duplicate=True), NO_SOURCE)
