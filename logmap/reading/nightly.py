"""Read only what is new in the logs, and add it to the days that a state remembers."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import polars as pl

from logmap.config.settings import ReadSettings
from logmap.errors import UsageError
from logmap.files.source import Source
from logmap.logs.survey import Survey
from logmap.reading.finding import find_logs
from logmap.reading.passes import Pass, Task, count_once, until_unchanged
from logmap.state import bookmarks
from logmap.state.bookmarks import Bookmarks
from logmap.state.facts import Facts
from logmap.state.history import History, by_day
from logmap.state.store import Store
from logmap.traffic.networks import mask_address
from logmap.traffic.tally import Tally

SILENT_DAYS = 7


class Night(NamedTuple):
    """What one run with a state did."""

    last_pass: Pass
    notes: list[str]
    warnings: list[str]


def find_unfinished_logs(settings: ReadSettings, marks: Bookmarks) -> Survey:
    """All the logs but the archives that `marks` has finished with."""

    def is_finished(source: Source) -> bool:
        if not source.can_reread:
            hint = "A state must be able to tell where it left off: name the files."
            raise UsageError(f"Can't read {source.name} with a state.", hint)
        return marks.is_finished(source)

    return find_logs(settings.logs, settings.log_format, is_finished)


def update(store: Store, task: Task, window_days: int) -> Night:
    """Bring the stored days up to date with the logs, and commit them with the bookmarks."""
    facts, history = store.facts, History(store, task.plan)
    recipe = _recipe(task)
    changed = [name for name in recipe if (facts.recipe or recipe).get(name) != recipe[name]]
    # Every new line is stored. The period only selects days afterwards.
    settings = replace(task.settings, since=None, until=None)
    task = task._replace(plan=task.plan.by_day(), settings=settings)

    new, marks = _count_past(store.read(bookmarks.TABLE), task, history, "encoding" in changed)
    overlaps = history.seems_to_have(new.tally)
    if not overlaps:
        history.add(new.tally)
    has_doubts = overlaps or marks.has_doubts

    def count_all() -> Pass:
        counted, whole = _count_past(None, task, history)
        marks.take_from(whole)
        return counted

    last_pass, notes = new, []
    if changed:
        last_pass, findings = count_all(), task.plan.findings
        settings_changed = [name for name in changed if name not in findings]
        # A finding that is in the plan's recipe too moves requests from one row to another.
        rows_stay = not settings_changed and task.plan.recipe.keys().isdisjoint(changed)
        kept = history.recount(last_pass.tally, catches_up=has_doubts or rows_stay)
        cause = f"The setting {' and '.join(settings_changed)} changed"
        cause = cause if settings_changed else findings[changed[0]].cause
        gone = f" Days kept as they were counted, since some of their logs are gone: {kept}."
        notes.append(f"{cause}, so the logs on disk were read again.{gone if kept else ''}")
    elif why := _why_catch_up(facts, window_days, has_doubts):
        last_pass = count_all()
        history.catch_up(last_pass.tally)
        notes.append(f"{why}, so the logs on disk were read again.")

    # A window that was narrowed for one run by mistake loses nothing.
    widest = max(window_days, facts.window_days or 0)
    history.forget(history.expired(widest))
    marks.stage(store, oldest_day=history.newest - widest)
    facts.recipe, facts.window_days = recipe, window_days
    warnings = _note_silence(facts, new)
    store.commit()
    return Night(last_pass, notes, warnings)


def _recipe(task: Task) -> dict[str, Any]:
    """All that the stored counts depend on, as it will be when it is read back from JSON."""
    encodings = sorted({each.encoding for each in task.settings.logs if each.encoding})
    recipe = {**task.plan.recipe, "log_format": task.settings.log_format, "encoding": encodings}
    recipe |= {name: finding.value for name, finding in task.plan.findings.items()}
    return msgspec.json.decode(msgspec.json.encode(recipe), type=dict[str, Any])


def _why_catch_up(facts: Facts, window_days: int, has_doubts: bool) -> str | None:
    """The reason to compare the stored days with all the logs on disk, if there is one."""
    if has_doubts:
        return "Some new lines look like lines that were read before"
    if window_days > (facts.window_days or window_days):
        return "The window is wider than in the last run"
    return None


def _count_past(
    stored_marks: pl.DataFrame | None, task: Task, history: History, is_recoded: bool = False
) -> tuple[Pass, Bookmarks]:
    """Count the lines past some bookmarks, or all if there are none, and advance the bookmarks."""

    def attempt() -> tuple[Pass, Bookmarks]:
        marks = Bookmarks(stored_marks, is_recoded)
        found = find_unfinished_logs(task.settings, marks)
        counted = count_once(Survey(marks.unread(found.logs, task.why_skip), found.skipped), task)
        _mask_addresses(counted.tally)
        last_day = max([history.newest, *by_day(counted.tally, task.plan.main.name)])
        for log, account in counted.accounts:
            marks.advance(log, account, last_day)
        return counted, marks

    return until_unchanged(attempt)


def _mask_addresses(tally: Tally) -> None:
    """Mask every host that is an address, since it may be a forwarded client's."""
    masked = mask_address(pl.col("host").cast(pl.String))
    for parts in tally.parts.values():
        for place, part in enumerate(parts):
            if "host" in part.columns:
                parts[place] = part.with_columns(masked.cast(part.schema["host"]))


def _note_silence(facts: Facts, new: Pass) -> list[str]:
    """Record whether a request was new. Returns a warning if none has been for long."""
    now = int(time.time())
    if facts.last_new_request is None or any(account.requests for _, account in new.accounts):
        facts.last_new_request = now
    if (days := (now - facts.last_new_request) // 86_400) < SILENT_DAYS:
        return []
    return [f"No run has found a new request for {days} days. Have the logs moved?"]
