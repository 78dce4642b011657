"""Count a plan's tables in one pass over some logs, and in another if that one can't be trusted.

A log is read again for these reasons, and no others:

- It was rotated while it was being read (`until_unchanged`).
- It is not like the files beside it, as was presumed (`count_logs`).
- Its `#Fields:` changed midway (`_tally`).
- A parameter may name pages, and its values were dropped (`sources/logs/counting.py`).
- A lazy table is asked for (`LogSet.count`).
- What a state holds can't simply be added to (`nightly`).
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

from logmap.config.settings import ReadSettings
from logmap.errors import ChangedInputError, DamagedInputError
from logmap.logs.account import Account
from logmap.logs.pieces import corrected, cut_into_pieces
from logmap.logs.sampling import MisjudgedError, check_presumptions
from logmap.logs.survey import Log, Survey
from logmap.progress import Progress
from logmap.reading.finding import find_logs
from logmap.reading.period import outside_period
from logmap.threads import retrying
from logmap.traffic.executors.cluster import tally_on_cluster
from logmap.traffic.executors.threads import tally_on_threads
from logmap.traffic.plan import Plan
from logmap.traffic.tally import Tally, merge

PAUSES_BEFORE_RETRY = (0.2, 1, 3)

Result = TypeVar("Result")


class Task(NamedTuple):
    """What to count, and how."""

    plan: Plan
    settings: ReadSettings
    why_skip: Callable[[Log], str | None]
    """The reason not to read a log, if there is one."""
    progress: Progress


class Pass(NamedTuple):
    """What one pass over some logs gave."""

    tally: Tally
    accounts: list[tuple[Log, Account]]
    skipped: dict[str, str]
    found: Survey
    """The survey that held, which is a new one if the given one didn't."""


def until_unchanged(attempt: Callable[[], Result]) -> Result:
    """The result of `attempt`, which is tried a few more times if a log is rotated meanwhile."""
    return retrying(attempt, PAUSES_BEFORE_RETRY, ChangedInputError)


def count_logs(found: Survey, task: Task) -> Pass:
    """Count the logs that were found. If a file has changed since, all are found and read anew."""
    pipes = [log for log in found.logs if not log.source.can_reread]
    files = replace(found, logs=[log for log in found.logs if log.source.can_reread])
    pipe_names = {"-", *(log.source.name for log in pipes)}
    inputs = [each for each in task.settings.logs if each.path not in pipe_names]

    counted = _count_as_surveyed(files, task) or until_unchanged(
        lambda: count_once(find_logs(inputs, task.settings.log_format), task)
    )
    if not pipes:
        return counted
    piped = count_once(Survey(pipes), task)
    tally = merge([counted.tally, piped.tally])
    return Pass(tally, counted.accounts + piped.accounts, counted.skipped | piped.skipped, found)


def _count_as_surveyed(found: Survey, task: Task) -> Pass | None:
    """The count, or None if reading shows that the survey is out of date or presumed wrongly."""
    has_presumed = any(log.is_presumed for log in found.logs)
    with suppress(ChangedInputError, *(MisjudgedError, DamagedInputError) if has_presumed else ()):
        counted = count_once(found, task)
        check_presumptions((log.source, account) for log, account in counted.accounts)
        return counted
    return None


def count_once(found: Survey, task: Task) -> Pass:
    unwanted = {log.source.name: why for log in found.logs if (why := task.why_skip(log))}
    unwanted = outside_period(found.logs, task.settings.period) | unwanted
    logs = [log for log in found.logs if log.source.name not in unwanted]
    tally = _tally(logs, task)
    accounts = {log.source: Account() for log in logs}
    for piece in sorted(tally.accounts, key=lambda piece: piece.start):
        accounts[piece.source].extend(tally.accounts[piece])
    of_logs = [(log, accounts[log.source]) for log in logs]
    return Pass(tally, of_logs, found.skipped | unwanted, found)


def _tally(logs: Iterable[Log], task: Task) -> Tally:
    pieces = cut_into_pieces(logs)
    sizes = {piece.source: piece.source.size for piece in pieces}
    execute = tally_on_cluster if task.settings.cluster else tally_on_threads
    while True:
        task.progress.start("Reading logs", sum(sizes.values()) or None)
        tally = execute(pieces, task.plan, task.settings, task.progress)
        if (right_pieces := corrected(pieces, tally.accounts)) == pieces:
            return tally
        pieces = right_pieces
