"""Tell the owner what the logs show of the site as a whole."""

from collections.abc import Iterator
from datetime import UTC, datetime

import polars as pl

from logmap.evidence.page_table import Answer
from logmap.evidence.weigh import Weighed
from logmap.pages.answers import DAY

RECENT = 7 * DAY
"""An event that ended longer before the logs do is a note. Cron would mail it every night."""

CATCH_ALL = (
    "This server answers 200 to scanners' probes, and so to anything. A page that only the logs "
    "know is listed only if it is also a referrer on the site."
)
_FAILURES = {
    Answer.MISSING: "answered 404",
    Answer.MOVED: "redirected",
    Answer.DIVERTED: "redirected",
    Answer.FORBIDDEN: "answered 403",
    Answer.CHALLENGED: "asked for a password",
    Answer.FAILED: "failed",
}


def remarks(weighed: Weighed, rows: pl.DataFrame) -> tuple[list[str], list[str]]:
    """The notes, and the warnings."""
    notes, warnings = [CATCH_ALL] if weighed.answers_anything else [], list[str]()
    if blocked := weighed.events.blocked_pages:
        notes.append(f"Pages that turned away only bots or one visitor, and are kept: {blocked:,}.")
    for stop, text in sorted(_events(weighed)):
        is_recent = stop >= rows.select(pl.max("last")).item() - RECENT
        (warnings if is_recent else notes).append(text)
    return notes, warnings


def _events(weighed: Weighed) -> Iterator[tuple[int, str]]:
    """When each outage or maintenance ended, and a sentence on it."""
    for start, stop, pages, answer in weighed.events.outages:
        what = f"{pages:,} {'page' if pages == 1 else 'pages'} {_FAILURES[answer]}"
        yield stop, f"The logs show an outage {_when(start, stop)}: {what}. None is dropped for it."
    for start, stop in weighed.maintenance:
        what = "URLs that were served only then are left out"
        yield stop, f"The logs show a maintenance page {_when(start, stop)}. {what}."


def _when(start: int, stop: int) -> str:
    first, last = (datetime.fromtimestamp(time // 1_000_000, UTC).date() for time in (start, stop))
    return f"on {first}" if first == last else f"from {first} to {last}"
