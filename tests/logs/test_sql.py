"""SQL gives what Python works out from the requests that a log was written from."""

import gzip
import random
import re
import time
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

import logmap
from logmap.config.commands import RequestSettings
from logmap.config.resolve import resolve
from logmap.errors import ChangedInputError
from logmap.logs import arrow, pieces, reader
from logmap.reading.logset import LogSet
from logmap.reading.sql import Statement, where_test
from logmap.reading.sql.grouped import as_grouped
from logmap.traffic import sieve
from logmap.traffic.plan import Plan, Served, Table
from tests.support.helpers import IIS_FIELDS, MONDAY, iis_line, line, log_bytes, write, write_log

AGENTS = {"Mozilla/5.0 Firefox/99": None, "Mozilla/5.0 (Googlebot/2.1)": "Googlebot", "-": None}
SECTIONS = {"/": "/", "/a.html": "/", "/blog/1": "/blog/", "/blog/2": "/blog/", "/x/y/z": "/x/"}
TUESDAY = datetime(2026, 12, 8, tzinfo=UTC)


@cache
def requests():
    choose = random.Random(1).choice
    return [
        SimpleNamespace(
            hours=n / 8,
            time=MONDAY.replace(tzinfo=UTC) + timedelta(hours=n / 8),
            path=(path := choose([*SECTIONS])),
            section=SECTIONS[path],
            query=choose([None, None, "p=1", "p=2"]),
            status=choose([200, 200, 404, 503]),
            bytes=choose([1, 10, 100]),
            user=choose([None, "ann"]),
            agent=(agent := choose([*AGENTS])),
            bot=AGENTS[agent],
        )
        for n in range(400)
    ]


def as_line(r):
    target = r.path + (f"?{r.query}" if r.query else "")
    return line(target, r.status, hours=r.hours, user=r.user or "-", agent=r.agent, size=r.bytes)


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 12_000)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 5000)
    return write_log("access.log", map(as_line, requests()))


TESTS = {
    "status * 100 > 40000": lambda r: r.status > 400,
    "status = '404'": lambda r: r.status == 404,
    "status IN ('404', '503') AND path <> '404'": lambda r: r.status > 400,
    "status LIKE '5%'": lambda r: r.status == 503,
    "user = 'ann'": lambda r: r.user,
    "PATH = '/' AND Status = 200": lambda r: r.path == "/" and r.status == 200,
    "time >= '2026-12-08'": lambda r: r.time >= TUESDAY,
    "time >= TIMESTAMP '2026-12-08 00:00:00'": lambda r: r.time >= TUESDAY,
    "time >= '2026-12-08'::timestamp": lambda r: r.time >= TUESDAY,
    "time < CAST('2026-12-08 02:00+02:00' AS timestamp)": lambda r: r.time < TUESDAY,
    "date(time) = '2026-12-08'": lambda r: r.time.day == 8,
    "date(time) NOT IN ('2026-12-01', '2026-12-08')": lambda r: r.time.day not in (1, 8),
    "dayname(time) = 'Tuesday'": lambda r: r.time.day == 8,
    "strftime('%H', time) = '11'": lambda r: r.time.hour == 11,
    "time_bucket(INTERVAL '6 hours', time) = '2026-12-08'": lambda r: 14 <= r.hours < 20,
    "contains(path, 'log') -- it's (a comment": lambda r: "log" in r.path,
    "agent <> 'user now() )'": lambda r: r.agent != "-",
    "is_bot": lambda r: r.bot,
    "NOT is_bot AND section = '/blog/'": lambda r: not r.bot and r.section == "/blog/",
    "bot = 'Googlebot' OR bytes > 50": lambda r: r.bot or r.bytes > 50,
    "NOT (query = 'p=1' OR status = 404)": lambda r: r.query == "p=2" and r.status != 404,
    "NOT (query = 'p=1' AND bytes = 1)": lambda r: r.query == "p=2" or r.bytes != 1,
    "path || '?' || query = '/?p=1'": lambda r: (r.path, r.query) == ("/", "p=1"),
    "bytes * 5 > status": lambda r: r.bytes * 5 > r.status,
    "file LIKE '%access%' AND query IS NULL": lambda r: not r.query,
    "1 = 1": lambda r: True,
    "1 = 2": lambda r: False,
}


def counted_where(test, logs):
    plan = Plan((Table("all", (), ("status",), pl.DataFrame.clone),), (), Served("all", test))
    found = LogSet(resolve(RequestSettings, {"logs": logs}).read)
    return found.count(replace(plan, where=test)).table("all")["requests"].sum()


@pytest.mark.slow
@pytest.mark.parametrize("sql", TESTS)
def test_a_test_picks_the_same_requests_as_rows_and_as_counts(log, sql):
    expected = [r.time for r in requests() if TESTS[sql](r)]
    assert list(logmap.query(f"SELECT time FROM requests WHERE {sql}", log)["time"]) == expected
    assert counted_where(where_test(sql), log) == len(expected)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["access.log", "access.parquet", "access.log.gz"])
def test_random_combinations_of_tests(log, source, monkeypatch):
    logmap.export(log, "access.parquet")
    write("access.log.gz", gzip.compress(log.read_bytes()))
    monkeypatch.setattr(sieve, "MAX_CODER_BYTES", 200)
    never_null = [sql for sql in TESTS if not re.search("query|user|bot =|--", sql)]
    for a, b, c in (random.Random(seed).sample(never_null, 3) for seed in range(25)):
        sql = f"NOT (({a}) OR NOT ({b})) OR ({c})"
        expected = sum(bool((not TESTS[a](r) and TESTS[b](r)) or TESTS[c](r)) for r in requests())
        assert logmap.query(f"SELECT count(*) FROM requests WHERE {sql}", source).item() == expected
        assert counted_where(where_test(sql), source) == expected


@pytest.mark.parametrize(
    "sql",
    ["nope = 1", "status", "", "status =", "count(*) > 1", "true) OR (true", "(true", "(" * 9999],
    ids=lambda sql: sql[:20],
)
def test_what_is_no_test_is_refused(sql):
    with pytest.raises(logmap.UsageError):
        where_test(sql)


@pytest.mark.parametrize(
    ("test", "hours"),
    [
        ("time >= TIMESTAMP '2026-12-07 11:00:00'", ["12", "13"]),
        ("time < '2026-12-07 11:00:00'::timestamp", ["11"]),
        (
            "time BETWEEN timestamp '2026-12-07 10:30:00' AND timestamp '2026-12-07 11:30:00'",
            ["12"],
        ),
        ("time AT TIME ZONE 'Europe/Paris' >= TIMESTAMP '2026-12-07 13:00:00'", ["13"]),
        ("time >= TIMESTAMP '2026-12-07 13:00:00' AT TIME ZONE 'Europe/Paris'", ["13"]),
    ],
)
def test_a_timestamp_is_utc_beside_a_local_time(test, hours):
    log = write_log("a.log", [line("/", hours=n) for n in range(3)])  # From 10:00 UTC.
    sql = f"SELECT strftime(time AT TIME ZONE 'Europe/Paris', '%H') FROM requests WHERE {test}"
    assert logmap.query(sql, log).to_series().to_list() == hours


OTHER_KEYS = "query", "status", "bot", "section", "user"
AGGREGATES = {
    "count(*)": len,
    "count(query)": lambda rs: sum(r.query is not None for r in rs),
    "count(DISTINCT path)": lambda rs: len({r.path for r in rs}),
    "count(*) FILTER (WHERE is_bot)": lambda rs: sum(r.bot is not None for r in rs),
    "sum(CASE WHEN status = 404 THEN 2 ELSE 0 END)": lambda rs: (
        2 * [r.status for r in rs].count(404)
    ),
    "sum(bytes)": lambda rs: sum(r.bytes for r in rs),
    "avg(bytes)": lambda rs: pytest.approx(sum(r.bytes for r in rs) / len(rs)),
    "min(time)": lambda rs: min(r.time for r in rs),
    "max(time)": lambda rs: max(r.time for r in rs),
}


@pytest.mark.parametrize(
    "key", ["path", *(pytest.param(key, marks=pytest.mark.slow) for key in OTHER_KEYS)]
)
def test_groups_are_answered_from_a_tally(log, key):
    values = ", ".join(f"{sql} AS v{place}" for place, sql in enumerate(AGGREGATES))
    sql = f"SELECT {key}, {values} FROM requests WHERE bytes > 1 GROUP BY {key}"
    groups = {}
    for r in requests():
        if r.bytes > 1:
            groups.setdefault(getattr(r, key), []).append(r)
    expected = {name: [of(rs) for of in AGGREGATES.values()] for name, rs in groups.items()}
    assert as_grouped(Statement.checked(sql))
    assert {name: values for name, *values in logmap.query(sql, log).rows()} == expected


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT median(status) FROM requests", [(200,)]),
        ("SELECT avg(length(path)) FROM requests", [(2.25,)]),
        ("SELECT count(*) OVER () FROM requests", [(4,)] * 4),
        ("SELECT sum(status) OVER w FROM requests WINDOW w AS ()", [(1004,)] * 4),
        ("SELECT string_agg(path, '') FROM requests", [("/a/a/a/bb",)]),
        ("SELECT sum(status * bytes) FROM requests", [(1004 * 512,)]),
        ("SELECT count(*), sum(bytes) FROM requests WHERE status = 1", [(0, None)]),
        ("SELECT count(*) FROM (SELECT * FROM requests LIMIT 2) t", [(2,)]),
        ("SELECT sum(count(*)) OVER () FROM requests GROUP BY path", [(4,), (4,)]),
        ("WITH t AS (SELECT count(*) n FROM requests GROUP BY path) SELECT max(n) FROM t", [(3,)]),
    ],
)
def test_repeated_requests_all_count(sql, expected):
    log = write_log("a.log", [*[line("/a")] * 3, line("/bb", 404)])
    assert logmap.query(sql, log).rows() == expected


def test_groups_keep_long_values_and_absent_sizes():
    long = ["/" + "a" * 9000 + end for end in "12"]
    sql = "SELECT path, count(*), sum(bytes) FROM requests GROUP BY path ORDER BY path"
    log = write_log("a.log", [IIS_FIELDS, *map(iis_line, long)])
    assert logmap.query(sql, log).rows() == [(path, 1, None) for path in long]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to set the zone")
def test_the_present_is_the_same_in_any_zone(monkeypatch):
    now = (datetime.now(UTC).replace(tzinfo=None) - MONDAY) / timedelta(hours=1)
    log = write_log("a.log", [line("/old", hours=now - 1.1), line("/new", hours=now - 0.9)])
    sql = "SELECT path FROM requests WHERE time > now() - interval '1 hour'"
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        rows = logmap.query(sql, log).rows()
    time.tzset()
    assert rows == [("/new",)]


def test_a_star_is_the_columns_of_a_scan(log):
    scanned = logmap.scan(log).collect()
    assert logmap.query("SELECT * FROM requests", log).equals(scanned)
    assert logmap.query("SELECT * FROM requests WHERE is_bot", log).schema == scanned.schema
    assert logmap.query("SELECT *, bot FROM requests", log).columns == [*scanned.columns, "bot"]


def test_an_alias_may_have_the_name_of_an_extra_column(log):
    sql = "SELECT left(path, 2) AS section, count(*) FROM requests GROUP BY section"
    assert dict(logmap.query(sql, log).rows()) == Counter(r.path[:2] for r in requests())
    sql = "SELECT count(*) AS bot FROM requests WHERE bot = 'Googlebot'"
    assert logmap.query(sql, log).item() == sum(r.bot == "Googlebot" for r in requests())


def test_days_and_files(log):
    write("b.log.gz", gzip.compress(log_bytes([line("/")])))
    sql = "SELECT file, date(time) AS day, count(*) FROM requests GROUP BY 1, 2 ORDER BY 1, 2"
    days = Counter(r.time.date() for r in requests())
    assert logmap.query(sql, [log, "b.log.gz"]).rows() == [
        *(("access.log", day, count) for day, count in days.items()),
        ("b.log.gz", date(2026, 12, 7), 1),
    ]


@pytest.mark.slow
def test_a_limit_stops_the_reading(log):
    damaged = write("b.log.gz", gzip.compress(log_bytes([line("/b")] * 99_999))[:-99])
    rows = logmap.query("SELECT time FROM requests LIMIT 200", [log, damaged])
    assert list(rows["time"]) == [r.time for r in requests()[:200]]


def test_small_logs_keep_their_order_and_their_own_accounts(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2000)
    sizes = [1, 2, 1, 40, 3, 1, 1, 1, 2, 2, 3, 3, 1]
    paths = [[f"/{log}/{n}" for n in range(size)] for log, size in enumerate(sizes)]
    logs = [write_log(f"{n:02}.log", map(line, each)) for n, each in enumerate(paths)]
    assert [each.requests for each in logmap.export(logs, "a.csv").files] == sizes
    assert list(pl.read_csv("a.csv")["path"]) == [path for each in paths for path in each]


def test_rows_follow_a_change_of_fields(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 500)
    swapped = IIS_FIELDS.replace("cs-uri-stem cs-uri-query", "cs-uri-query cs-uri-stem")
    paths = [f"/{n}" for n in range(80)]
    lines = [IIS_FIELDS, *map(iis_line, paths[:30]), swapped]
    log = write_log("a.log", lines + [iis_line("/q", path) for path in paths[30:]])
    assert list(logmap.query("SELECT path FROM requests", log)["path"]) == paths


def test_a_log_that_is_truncated_under_a_query_is_an_error(log, monkeypatch):
    blocks = pieces.Piece.blocks

    def truncating(piece, *arguments):
        for block in blocks(piece, *arguments):
            if piece.start:
                Path(log).write_bytes(b"")
            yield block

    monkeypatch.setattr(pieces.Piece, "blocks", truncating)
    with pytest.raises(ChangedInputError):
        logmap.query("SELECT path FROM requests", log)


def test_a_test_that_leaves_nothing_is_not_taken_for_an_absent_site(cli):
    log = write_log("a.log", [line("/", vhost="example.com:443")])
    for what in ("path", "count(*)"):
        sql = f"SELECT {what} FROM requests WHERE status = 404"
        assert cli("query", sql, log, "--site", "example.com").err == ""
        assert "no requests for" in cli("query", sql, log, "--site", "example.org").err


@pytest.mark.parametrize("is_retyped", [False, True])
def test_an_export_is_counted_in_pieces(log, monkeypatch, is_retyped):
    rows = logmap.scan(log).collect()
    other_types = {"status": pl.UInt32, "time": pl.Datetime("ms"), "path": pl.Categorical}
    rows = rows.cast({**other_types, "host": pl.Null}) if is_retyped else rows
    rows.write_parquet("a.parquet", row_group_size=50)
    monkeypatch.setattr(arrow, "ROOM_BYTES", 1000)
    sql = "status = 404 AND query = 'p=1' AND path = '/' AND time >= '2026-12-08'"
    wanted = [r for r in requests() if (r.status, r.query, r.path) == (404, "p=1", "/")]
    expected = sum(r.time >= TUESDAY for r in wanted)
    assert counted_where(where_test(sql), "a.parquet") == expected > 0
    assert (
        logmap.query(f"SELECT count(*) FROM requests WHERE {sql}", "a.parquet").item() == expected
    )


@pytest.mark.slow
def test_a_damaged_export_is_not_blamed_on_the_sql(cli, log):
    logmap.export(log, "a.parquet")
    content = Path("a.parquet").read_bytes()
    write("a.parquet", content[:4] + b"\xff" * 300 + content[304:])
    for command in (["query", "SELECT time FROM requests"], ["profile"], ["export", "-o", "b.csv"]):
        result = cli(*command, "a.parquet")
        assert (result.status, "Export it again" in result.err) == (1, True)
