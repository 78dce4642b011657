"""A period leaves rotated logs unread, and loses none of its lines."""

import gzip
import os
import random
from datetime import UTC, timedelta
from functools import cache
from pathlib import Path

import pytest

import logmap
from logmap.reading import period
from tests.support.helpers import BASE, MONDAY, line, log_bytes, write

DAYS, WANTED = range(12), 6
DATE = str((MONDAY + timedelta(days=WANTED)).date())
PERIOD = {"since": DATE, "until": DATE}


@pytest.fixture(autouse=True)
def small_logs_are_worth_skipping(monkeypatch):
    monkeypatch.setattr(period, "QUICKLY_READ_BYTES", 0)
    monkeypatch.setattr(period, "MIN_FILE_BYTES", 0)
    monkeypatch.setattr(period, "HEAD_BYTES", 2000)


@cache
def lines_of(day):
    return [line(f"/{day}/{n}", hours=24 * day - MONDAY.hour + n / 4) for n in range(96)]


def rotate(days, is_packed, is_copied=False):
    """Write a file for each list of lines, dated as its server or a copy would leave it."""
    names = {}
    for day, lines in days.items():
        names[day] = f"logs/access.log.{99 - day}" + ".gz" * is_packed
        write(names[day], gzip.compress(log_bytes(lines)) if is_packed else log_bytes(lines))
        closed = MONDAY.replace(hour=0, tzinfo=UTC) + timedelta(days=99 if is_copied else day + 1)
        os.utime(names[day], (closed.timestamp(),) * 2)
    return names


def found(**options):
    """The paths in the period, which rows and counts must agree on, and how many logs were read."""
    options = options or PERIOD
    paths = sorted(logmap.scan("logs", **options).select("path").collect()["path"])
    counted = logmap.query("SELECT path, count(*) FROM requests GROUP BY 1", "logs", **options)
    assert sorted(counted["path"]) == sorted(set(paths))
    return paths, len(logmap.export("logs", "a.csv", **options).files)


def paths_of(lines):
    return sorted(each.split()[6] for each in lines)


both = pytest.mark.parametrize("is_packed", [False, True])


@both
@pytest.mark.slow
@pytest.mark.parametrize("is_copied", [False, True])
def test_only_the_day_and_those_beside_it_are_read(is_packed, is_copied):
    rotate({day: lines_of(day) for day in DAYS}, is_packed, is_copied)
    assert found() == (paths_of(lines_of(WANTED)), 3)


@both
@pytest.mark.slow
def test_a_build_is_that_of_the_day_alone(is_packed):
    names = rotate({day: lines_of(day) for day in DAYS}, is_packed)
    summary = logmap.build("logs", base_url=BASE, output="a.xml", **PERIOD)
    logmap.build(names[WANTED], base_url=BASE, output="b.xml")
    assert Path("a.xml").read_bytes() == Path("b.xml").read_bytes()
    assert list(summary.skipped.values()) == ["outside the period"] * 9


def late_lines(days):
    days[WANTED + 1] = [*days[WANTED + 1][:9], days[WANTED][-1], *days[WANTED + 1][9:]]
    days[WANTED] = days[WANTED][:-1]


def appended_to_an_older_log(days):
    days[1] = days[1] + days.pop(WANTED)


def appended_to_a_newer_log(days):
    days[10] = days[10] + days.pop(WANTED)


def most_appended_to_another(days):
    days[10], days[WANTED] = days[10] + days[WANTED][9:], days[WANTED][:9]


def shuffled(days):
    lines = [each for day in days for each in days[day]]
    random.Random(1).shuffle(lines)
    days.update({day: lines[day :: len(days)] for day in days})


def backwards(days):
    days.update({day: lines[::-1] for day, lines in days.items()})


def dealt_to_servers(days):
    lines = [each for day in days for each in days[day]]
    days.update({day: lines[day :: len(days)] for day in days})


def misnamed(days):
    days[1], days[WANTED] = days[WANTED], days[1]


@both
@pytest.mark.slow
@pytest.mark.parametrize(
    "disturb",
    [
        late_lines,
        appended_to_an_older_log,
        appended_to_a_newer_log,
        most_appended_to_another,
        shuffled,
        backwards,
        dealt_to_servers,
        misnamed,
    ],
)
def test_logs_out_of_order_lose_no_line(is_packed, disturb):
    disturb(days := {day: lines_of(day) for day in DAYS})
    rotate(days, is_packed, is_copied=True)
    assert found()[0] == paths_of(lines_of(WANTED))
    assert found(since=DATE, until=f"{DATE}T01:00")[0] == paths_of(lines_of(WANTED)[:4])


def test_a_gzip_member_that_was_added_is_read():
    names = rotate({day: lines_of(day) for day in DAYS}, is_packed=True)
    stray = line("/stray", hours=24 * WANTED)
    write(names[10], Path(names[10]).read_bytes() + gzip.compress(log_bytes([stray])))
    assert found() == (paths_of([*lines_of(WANTED), stray]), 4)


@both
@pytest.mark.slow
@pytest.mark.parametrize("day", [1, 10])
@pytest.mark.parametrize("dating", ["server", "copied", "copied backwards"])
def test_a_stray_line_that_was_put_in_afterwards_is_found(is_packed, day, dating):
    days, stray = {day: lines_of(day) for day in DAYS}, line("/stray", hours=24 * WANTED)
    days[day] = [*days[day][:50], stray, *days[day][50:]]
    names = rotate(days, is_packed)
    for each, name in names.items() if dating != "server" else ():
        os.utime(name, (3e9 + (each if dating == "copied" else -each),) * 2)
    os.utime(names[day], (4e9, 4e9))
    assert found()[0] == paths_of([*lines_of(WANTED), stray])


def test_files_that_were_backdated_are_judged_by_their_lines():
    for name in rotate({day: lines_of(day) for day in DAYS}, is_packed=True).values():
        os.utime(name, (0, 0))
    assert found() == (paths_of(lines_of(WANTED)), 3)
