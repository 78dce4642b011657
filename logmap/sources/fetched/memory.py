"""What fetches have shown of a site, tonight and on earlier nights."""

import time

import polars as pl

from logmap.crawl.visits import SCHEMA, Extras, as_frame
from logmap.pages.answers import DAY
from logmap.pages.frame import Origin, came_from, is_stated
from logmap.series import in_schema
from logmap.sources.fetched import CRAWLED, LINKS, VERIFIED
from logmap.sources.found import SiteRun

SHELL = "shell"
"""The notice of a visit that got what every URL did, and so says nothing of its page."""
KEPT_WITHOUT_HITS = 400 * DAY
"""A page may leave the window and come back. Its `noindex` must not be forgotten meanwhile."""

_STORED = as_frame([], "").schema
LINK_SCHEMA = pl.Schema({"page": pl.String, "target": pl.String})

path, fetched_at = pl.col("path"), pl.col("fetched_at")
was_asked = pl.col("answer").is_not_null()
has_answer = pl.col("answer") != "failed"
is_lost = pl.col("answer").is_in(["gone", "moved", "refused"])


def now() -> int:
    return int(time.time() * 1_000_000)


def _read(run: SiteRun, name: str) -> pl.DataFrame:
    stored = run.state.read(name)
    rows = _STORED.to_frame() if stored is None else in_schema(stored, _STORED)
    is_ours = pl.col("purpose").str.split(" ").list.first() == str(run.site)
    flags = pl.col(pl.Boolean).fill_null(False)
    return rows.filter(was_asked, is_ours).with_columns(flags, links=pl.lit([], SCHEMA["links"]))


def _newest(*visits: pl.DataFrame) -> pl.DataFrame:
    rows = pl.concat(visits).sort(fetched_at, maintain_order=True)
    return rows.unique("path", keep="last", maintain_order=True)


def replace_crawl(run: SiteRun, visits: pl.DataFrame) -> None:
    """Stage a crawl's visits. What the last one showed of other pages is not forgotten."""
    unreached = _read(run, CRAWLED).join(visits.filter(has_answer), "path", "anti")
    if len(unreached := unreached.filter(has_answer)):
        run.state.stage(VERIFIED, _newest(unreached, _read(run, VERIFIED)))
    run.state.stage(CRAWLED, visits)


class Memory:
    """The newest visit of each URL, but for those of tonight's crawl, which is a source itself."""

    def __init__(self, run: SiteRun, extras: Extras) -> None:
        self._run, self._extras = run, extras
        self.now = now()
        self.purpose = extras.purpose(run.site)
        crawled, verified = _read(run, CRAWLED), _read(run, VERIFIED)
        self.tonights_crawl = crawled if run.settings.fetching.crawl else crawled.clear()
        window = (run.settings.nightly.window_days or 0) * DAY
        self.linked_by_crawl = crawled.filter(fetched_at >= self.now - window)["path"]
        answered = self.tonights_crawl.filter(has_answer)
        self.visits = _newest(crawled.filter(has_answer), verified).join(answered, "path", "anti")
        # Without a state one run must fetch them all, and a docroot may hold very many files.
        is_due = came_from(Origin.LOG | Origin.CRAWL) | bool(run.settings.nightly.state)
        self.needs_proof = is_due & ~is_stated
        links = run.state.read(LINKS)
        self.links = LINK_SCHEMA.to_frame() if links is None else links
        """From each page to those that may need a link to be listed."""

    @property
    def is_outdated(self) -> pl.Expr:
        """Whether a visit lacks something that this run reads from a page."""
        return fetched_at.is_null() | (pl.col("purpose") != self.purpose)

    def as_wanted(self) -> pl.DataFrame:
        """The visits, less a shell's answer and any unwanted images and alternates."""
        unwanted = ["images"] * (not self._extras.images)
        unwanted += ["languages", "alternates"] * (not self._extras.hreflang)
        return self.visits.with_columns(
            pl.when(pl.col("notice").ne_missing(SHELL)).then("answer"),
            *(pl.lit([], SCHEMA[name]).alias(name) for name in unwanted),
        )

    def to_compare(self, paths: pl.Series) -> pl.DataFrame:
        """The earlier visits of some paths, to ask only for what has changed since."""
        validators = pl.when(~self.is_outdated).then(pl.col("etag", "last_modified"))
        rows = self.visits.filter(path.is_in(paths.implode()))
        return rows.with_columns(validators, purpose=pl.lit(self.purpose))

    def record(self, visits: pl.DataFrame, links: pl.DataFrame, read: pl.Series) -> None:
        """Take in new visits, and the `links` of the pages that were `read` anew."""
        # A failure or a shell says nothing of a page, so what it answered before still holds.
        is_shell = pl.col("notice").eq_missing(SHELL)
        mute = visits.filter(pl.col("problem").is_not_null() | is_shell)
        kept = self.visits.filter(has_answer, ~is_shell).join(mute, "path", "semi")
        kept = kept.with_columns(fetched_at=pl.lit(self.now, pl.Int64))
        read = read.filter(~read.is_in(mute["path"].implode()))
        links = links.join(mute, left_on="page", right_on="path", how="anti")
        rows = pl.concat([self.visits, visits, kept])
        self.visits = rows.unique("path", keep="last", maintain_order=True)
        self.links = pl.concat([self.links.filter(~pl.col("page").is_in(read.implode())), links])

    def stage(self, known_paths: pl.Series) -> None:
        """Have the state keep what still matters."""
        is_recent = (fetched_at >= self.now - KEPT_WITHOUT_HITS).fill_null(False)
        visits = self.visits.filter(is_recent | path.is_in(known_paths.implode()))
        self._run.state.stage(VERIFIED, visits)
        self._run.state.stage(
            LINKS, self.links.filter(pl.col("page").is_in(visits["path"].implode()))
        )
