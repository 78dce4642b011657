"""`logmap query`."""

import os
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from logmap.cli import terminal
from logmap.cli.flags import Flags, Logs, under, with_flags_of
from logmap.cli.running import running
from logmap.config.commands import PrintedRequestSettings
from logmap.config.settings import PrintSettings
from logmap.errors import UsageError

MAX_TABLE_ROWS = 1000


@with_flags_of(PrintedRequestSettings)
@dataclass(kw_only=True)
class QueryFlags(Flags):
    json: Annotated[bool, under(PrintSettings)] = False
    "Print all the rows, as a JSON array of objects."
    csv: Annotated[bool, under(PrintSettings)] = False
    "Print all the rows, as CSV."


Sql = Annotated[
    str,
    Parameter(
        name="SQL",
        help="In Polars SQL, which is close to PostgreSQL's. Times are UTC. The table is requests: "
        "time, client, user, host, scheme, method, path, query, protocol, status, bytes, "
        "referrer, agent, duration; and, if you name them, bot, is_bot, section and file.",
    ),
]


def query(sql: Sql, /, *logs: Logs, flags: QueryFlags | None = None) -> None:
    """Run SQL over the requests, and print a table, CSV or JSON.

    Example: logmap query "SELECT path FROM requests WHERE status = 404" access.log
    """
    flags = flags or QueryFlags()
    if flags.csv and flags.json:
        raise UsageError("--csv and --json can't both be printed.", "Choose one.")
    if os.path.exists(sql):
        raise UsageError(f"{sql} is a path, not SQL.", "Put the SQL first, and the logs after it.")
    settings = flags.settings(PrintedRequestSettings, logs)
    with running(settings.printing, None) as progress:
        from logmap.cli.rows import print_csv, print_json, print_table
        from logmap.jobs.query import run

        max_rows = None if flags.csv or flags.json else MAX_TABLE_ROWS + 1
        rows, reading = run(sql, settings, max_rows, progress)

    for warning in reading.warnings:
        terminal.warning(warning)
    if settings.printing.verbose:
        from logmap.cli.summary import reading_facts

        for label, text in reading_facts(reading, verbose=True):
            terminal.note(f"{label}: {text}" if label else text)
    with terminal.printing():
        if flags.csv:
            print_csv(rows)
        elif flags.json:
            print_json(rows)
        else:
            print_table(rows.head(MAX_TABLE_ROWS))
            if len(rows) > MAX_TABLE_ROWS:
                terminal.warning(f"Only {MAX_TABLE_ROWS:,} rows are shown. --csv prints them all.")
