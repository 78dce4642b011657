"""Requests as a lazy frame."""

import logging
from typing import Unpack

import polars as pl

from logmap.config.commands import RequestSettings
from logmap.config.keywords import Paths, RequestKeywords
from logmap.config.resolve import resolve
from logmap.logs.account import Account
from logmap.logs.survey import Log
from logmap.reading.logset import LogSet

logger = logging.getLogger("logmap")


def scan(paths: Paths, **options: Unpack[RequestKeywords]) -> pl.LazyFrame:
    """One row for each request in the logs. Only what a query needs is read and cut.

    `paths` are files, globs or folders, plain or compressed. Lines that are not requests are
    counted in a warning to the `logmap` logger.
    """
    settings = resolve(RequestSettings, {"logs": paths, **options})
    logs = LogSet(settings.read)
    selection = logs.select_named(settings.selection.site)
    for warning in logs.warnings():
        logger.warning("%s", warning)
    return logs.requests(selection, on_log_read=_warn)


def _warn(log: Log, account: Account) -> None:
    if account.damage:
        logger.warning("%s", account.damage)
    if account.bad_lines:
        first = f"{log.source.name}:{account.first_bad[0].number}"
        logger.warning("Lines that are not requests: %d, from %s", account.bad_lines, first)
