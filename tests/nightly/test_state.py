"""Runs with a state count each line once, whatever happens to the logs between them."""

import gzip
import json
import os
import random
import shutil
import stat
import subprocess
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

import logmap
from logmap.files import streams
from logmap.logs import pieces
from logmap.state import history
from logmap.state.history import newest_day
from logmap.state.store import READ_AHEAD, open_store
from logmap.traffic import plan
from tests.support.helpers import (
    BASE,
    IIS_FIELDS,
    IS_ROOT,
    LOGMAP,
    MONDAY,
    append,
    browsed,
    iis_line,
    line,
    locations,
    log_bytes,
    snapshot,
    write,
    write_log,
)

DAY = 24
TODAY = 100
"""Days after MONDAY."""


@pytest.fixture
def night(monkeypatch):
    """Run, and map each listed path to its hits."""
    monkeypatch.setattr(history, "_today", lambda: int(MONDAY.timestamp()) // 86_400 + TODAY)

    def run(logs="logs", **options):
        run.summary = logmap.build(logs, base_url=BASE, state="state", pages="pages.csv", **options)
        pages = pl.read_csv("pages.csv").filter("listed")
        return {
            url.removeprefix(BASE[:-1]): hits for url, hits in pages.select("url", "hits").rows()
        }

    return run


MODES = {
    "create": "create\ncompress",
    "copytruncate": "copytruncate\ncompress",
    "dateext": "create\ncompress\ndateext\ndateformat -{night:08}",
    "delaycompress": "create\ncompress\ndelaycompress",
}


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
def test_thirty_nights_under_logrotate(night, program, mode):
    rng, sent, log = random.Random(1), Counter(), Path("logs/access.log").absolute()
    for number in range(30):
        for part in range(2):
            paths = [f"/p{rng.randrange(12)}" for _ in range(rng.choice([0, 1, 40]) + (not sent))]
            sent.update(paths)
            append(
                log,
                [
                    line(path, hours=number * DAY + part * 11 + n / 99)
                    for n, path in enumerate(paths)
                ],
            )
            if part == 0:
                text = f"{log} {{\nrotate 4\n{MODES[mode].format(night=number)}\n}}"
                subprocess.run(
                    [program("logrotate"), "-f", "-s", "status", write("rotate.conf", text)],
                    check=True,
                )
                for old in sorted(log.parent.glob("*-*"))[:-4]:  # It can't tell our dates.
                    old.unlink()
            for _ in range(0 if number % 7 in (2, 3) else rng.choice([1, 1, 2])):
                assert night() == sent
    assert len(list(log.parent.iterdir())) == 5


def test_a_half_written_line_waits(night):
    whole = log_bytes([line("/b")])
    append("logs/a", log_bytes([line("/a")]) + whole[:-9])
    assert night() == night() == {"/a": 1}
    append("logs/a", whole[-9:])
    assert (night(), night.summary.lines) == ({"/a": 1, "/b": 1}, 1)


def test_an_archives_last_line_needs_no_newline(night):
    write("logs/a.gz", gzip.compress(log_bytes([line("/a"), line("/b")])[:-1]))
    assert night() == night() == {"/a": 1, "/b": 1}


@pytest.mark.slow
def test_copies_old_and_new_and_leading_nuls(night, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1000)
    lines = [line("/a", hours=n / 9) for n in range(90)]
    append("logs/a", b"\0" * 5000 + log_bytes(lines[:30]))
    shutil.copy("logs/a", "stale")
    night()
    append("logs/a", lines[30:60])
    shutil.copy("logs/a", "logs/b")
    assert night() == night("stale") == {"/a": 60}
    write("c.gz", gzip.compress(Path("logs/a").read_bytes() + log_bytes(lines[60:])))
    assert night("c.gz") == night() == {"/a": 90}


def test_logs_that_start_alike_are_told_apart(night):
    write_log("logs/a", [line("/"), line("/a"), line("/a")])
    night()
    write_log("logs/a", [line("/"), line("/b")])
    assert night() == {"/": 2, "/a": 2, "/b": 1}


def test_iis_goes_on_with_the_fields_in_force(night):
    append("logs/a", [IIS_FIELDS, iis_line("/a"), "#Fields: sc-status cs-uri-stem date time"])
    night()
    append("logs/a", ["200 /b 2026-12-07 11:00:00"])
    assert night() == {"/a": 1, "/b": 1}


def test_what_was_skipped_of_a_damaged_archive_is_read_once_it_is_whole(night):
    packed = gzip.compress(log_bytes(line("/a", hours=n / 99) for n in range(2000)))
    write("logs/a.gz", packed[: len(packed) // 2])
    assert 0 < night(skip_damaged=True)["/a"] < 2000
    write("logs/a.gz", packed)
    assert night() == {"/a": 2000}


def test_a_run_with_nothing_new_inflates_no_archive(night, monkeypatch):
    write("logs/a.1.gz", gzip.compress(log_bytes([line("/a")])))
    write_log("logs/a", [line("/b")])
    night()
    Path("logs/a.1.gz").rename("logs/a.2.gz")
    monkeypatch.delattr(streams, "Gunzipped")
    assert (night(), night.summary.lines) == ({"/a": 1, "/b": 1}, 0)


def test_a_page_stays_until_it_has_had_no_hit_for_the_window(night):
    write_log("logs/a", [line("/old"), line("/a")])
    night()
    write_log("logs/a", [line("/a", hours=days * DAY) for days in (30, 60, 90)])
    assert night() == {"/a": 4, "/old": 1}
    write_log("logs/a", [line("/a", hours=91 * DAY)])
    assert night() == {"/a": 4}
    assert night.summary.changes == {"added": 0, "changed": 0, "removed": 1}
    assert not list(Path("state/build").glob(f"day.{MONDAY:%Y-%m-%d}*"))


def test_one_narrow_window_loses_nothing_and_needs_no_state(night, verdicts):
    lines = [line("/old"), line("/a", hours=9 * DAY)]
    write_log("logs/a", lines)
    night()
    assert night(window="1w") == verdicts(*lines, window=7) == {"/a": 1}
    assert night() == {"/a": 1, "/old": 1}


@pytest.mark.parametrize(
    ("requests", "newest"),
    [
        ({100: 5, 101: 5}, 101),
        ({100: 5, 9000: 1}, 100),
        ({100: 500, 200: 1}, 100),
        ({100: 5, 200: 1}, 200),
        ({100: 500, 600: 500}, 600),
        ({999: 500, 2000: 500}, 999),
        ({1: 1, 900: 2}, 900),
    ],
)
def test_a_wild_date_does_not_move_the_window(requests, newest):
    assert newest_day(requests, today=1000) == newest


def test_since_and_until_select_days_and_leave_nothing_unread(night):
    write_log("logs/a", [line("/a"), line("/b", hours=DAY), line("/c", hours=2 * DAY)])
    tuesday = (MONDAY + timedelta(days=1)).date()
    assert night(since=tuesday, until=tuesday) == {"/b": 1}
    assert night() == {"/a": 1, "/b": 1, "/c": 1}


def test_a_changed_read_setting_rereads_and_keeps_the_days_whose_logs_are_gone(night):
    write_log("logs/old", [line("/a?n=1"), line("/a"), line("/a", hours=DAY)])
    write_log(
        "logs/new",
        [line("/b", hours=DAY), line("/c?n=1", hours=2 * DAY), line("/c", hours=2 * DAY)],
    )
    night()
    Path("logs/old").unlink()
    append("logs/new", [line("/b", hours=DAY + 1)])
    assert night(keep_query="n") == {"/a": 2, "/b": 2, "/c": 1, "/c?n=1": 1}
    assert "keep_query changed" in " ".join(night.summary.notes)
    night(keep_query="n", exclude="/b")
    assert night.summary.lines == 0


def test_a_catch_all_servers_referrers_are_remembered(night):
    probes = map(line, ["/.env", "/wp-login.php", "/shell.php", "/junk"])
    write_log("logs/a", [*probes, line("/a"), line("/a.js", referrer=BASE + "a")])
    night()
    write("logs/a")
    assert night() == {"/a": 1}


def test_a_week_with_no_new_request_is_a_warning_even_when_quiet(cli, monkeypatch):
    arguments = (
        "build",
        write_log("a.log", [line("/a")]),
        "--base-url",
        BASE,
        "--state",
        "state",
        "-q",
    )
    now = time.time()
    for days, warns in ((0, False), (6.9, False), (7.1, True)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
        assert ("Have the logs moved?" in cli(*arguments).err) == warns


def test_a_new_lastmod_is_a_change_and_a_new_priority_is_not(night):
    os.utime(write("www/a.html"), (1e9, 1e9))
    append("logs/a", [line("/b"), line("/c")])
    night(docroot="www")
    os.utime("www/a.html", (1.1e9, 1.1e9))
    append("logs/a", [line("/b"), line("/d")])
    night(docroot="www")
    assert night.summary.changes == {"added": 1, "changed": 1, "removed": 0}


def test_losing_most_pages_stops_the_run_unless_it_is_forced_or_asked_for(night):
    append("logs/a", [line(f"/{name}") for name in "abcde"])
    night()
    assert night(only="/a") == {"/a": 1}
    night()
    append("logs/a", [line(f"/{name}", 404, hours=1) for name in "abc"])
    for _ in range(2):
        with pytest.raises(logmap.LogmapError, match=r"3 of the 5 .*404.*--force"):
            night()
    assert len(locations()) == 5
    assert night(force=True) == night() == {"/d": 1, "/e": 1}


def test_a_dry_run_leaves_the_state_alone(night):
    append("logs/a", [line("/a")])
    night(dry_run=True)
    assert not Path("state").exists()
    night()
    append("logs/a", [line("/b")])
    before = snapshot("state")
    assert night(dry_run=True) == {"/a": 1, "/b": 1}
    assert snapshot("state") == before


def test_the_state_is_private_and_holds_no_client(night):
    write_log("logs/a", [line("/a", user="editor"), line("/b", vhost="198.51.100.9"), line("/c")])
    night()
    paths = [Path("state"), *Path("state").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}
    texts = [str(pl.read_parquet(path).rows()) for path in paths if path.suffix == ".parquet"]
    assert not [word for word in ("203.0.113", "198.51.100", "editor") if word in "".join(texts)]


def test_a_state_is_refused_in_the_docroot_with_a_pipe_or_while_in_use(cli):
    log, state = write_log("a.log", [line("/a")]), ("--base-url", BASE, "--state", "state")
    assert cli("build", log, "--docroot", ".", *state).status == 2
    piped = subprocess.run(
        [*LOGMAP, "build", "-", *state], input=log.read_bytes(), capture_output=True
    )
    assert (piped.returncode, b"standard input with a state" in piped.stderr) == (2, True)
    with open_store(Path("state"), "build"):
        outcome = cli("build", log, *state)
    assert (outcome.status, "Another logmap run" in outcome.err) == (1, True)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[20] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("pattern", "damage", "way_out"),
    [
        ("manifest.json", lambda path: path.write_text(json.dumps({"version": 99})), "Upgrade"),
        ("manifest.json", lambda path: path.write_text("{"), "Restore"),
        ("manifest.json", Path.unlink, "Restore"),
        ("day.*.pages.*", Path.unlink, "Restore"),
        ("day.*.pages.*", flip_a_bit, "Restore"),
    ],
)
def test_a_newer_or_damaged_state_is_refused_and_left_alone(night, pattern, damage, way_out):
    write_log("logs/a", [line("/a")])
    night()
    damage(next(Path("state/build").glob(pattern)))
    before = snapshot("state")
    with pytest.raises(logmap.InputError, match=way_out):
        night()
    assert snapshot("state") == before


def test_a_damaged_table_is_not_read_ahead(monkeypatch):
    with open_store(Path("state"), "build") as store:
        store.stage(name := f"sums{READ_AHEAD}", pl.DataFrame({"requests": [1]}))
        store.commit()
    flip_a_bit(next(Path("state/build").glob("sums*")))
    monkeypatch.setattr(pl, "read_parquet", lambda *_, **__: pytest.fail("It was parsed."))
    with open_store(Path("state"), "build") as store:
        [ahead] = store._ahead.values()
        assert isinstance(ahead.exception(), logmap.InputError)
        with pytest.raises(logmap.InputError, match="Restore"):
            store.read(name)


def test_a_version_1_state_opens_whole(night):
    """It was made from these lines, with /gone in a log that is no longer on disk."""
    shutil.copytree(Path(__file__).with_name("state_v1") / "build", "state")
    write("logs/a.1.gz", gzip.compress(log_bytes([line("/a", hours=DAY)] * 2), mtime=0))
    write_log("logs/a", [line("/b", hours=2 * DAY), line("/a", hours=2 * DAY)])
    assert night() == {"/a": 3, "/b": 1, "/gone": 1}
    assert (night.summary.lines, night.summary.changes["added"]) == (4, 0)
    assert night() == {"/a": 3, "/b": 1, "/gone": 1}
    assert night.summary.lines == 0


def visits(count, day=0):
    return [line(f"/p{n % 5}", hours=day * DAY + n / 99) for n in range(count)]


@pytest.mark.parametrize(
    "rewrite",
    [
        "cat a.log.1 a.log | gzip > month.gz; rm a.log.1; : > a.log",
        "tail -n 20 a.log > cut; mv cut a.log",
        "sed -i 's/^[^ ]*/0.0.0.0/' a.log a.log.1",
        "sed -i 30d a.log",
    ],
)
def test_logs_that_were_merged_or_edited_count_once(night, rewrite):
    append("logs/a.log.1", visits(100))
    append("logs/a.log", visits(50, day=1))
    night()
    subprocess.run(rewrite, shell=True, cwd="logs", check=True)
    append("logs/a.log", visits(10, day=2))
    assert sum(night().values()) == 160
    append("logs/a.log", visits(5, day=3))
    assert sum(night().values()) == 165


def test_a_request_in_the_future_neither_counts_nor_moves_the_window(night):
    append("logs/a.log", visits(5, day=TODAY - 10))
    append("logs/a.log", [line("/p0", status=404, hours=(TODAY + 20) * DAY)])
    for _ in range(3):
        assert night(window="14d") == {f"/p{n}": 1 for n in range(5)}


def test_a_wider_window_gets_back_the_days_on_disk(night):
    append("logs/a.log", visits(5, day=-30) + visits(5))
    for _ in range(2):
        assert sum(night(window="9d").values()) == 5
    assert sum(night(window="90d").values()) == 10


def test_a_state_serves_one_site(night):
    append("logs/a.log", visits(5))
    night()
    other = {"base_url": "https://example.org/", "state": "state"}
    with pytest.raises(logmap.LogmapError, match="is that of"):
        logmap.build("logs", **other)
    assert logmap.build("logs", force=True, **other).urls == 5


@pytest.mark.skipif(not IS_ROOT, reason="only root can give files away")
def test_a_run_as_root_leaves_the_state_to_its_owner(night):
    append("logs/a.log", visits(5))
    night()
    os.chown("state/build", 33, 33)
    append("logs/a.log", visits(5, day=1))
    night()
    assert {path.stat().st_uid for path in Path("state/build").iterdir()} == {33}


def test_a_first_run_may_outgrow_its_dictionaries(monkeypatch):
    monkeypatch.setattr("logmap.traffic.tally.MAX_DICTIONARY_BYTES", 20_000)
    monkeypatch.setattr("logmap.logs.reader.BLOCK_BYTES", 4096)
    lines = [line(f"/p{n % 500}", hours=n // 50, referrer=f"{BASE}p{n % 7}") for n in range(2000)]
    summary = logmap.build(write_log("a.log", lines), base_url=BASE, state="state")
    assert (summary.urls, summary.top_pages[0].hits) == (500, 4)


@pytest.mark.skipif(not IS_ROOT, reason="only root can give files away")
def test_a_first_run_as_root_leaves_the_state_to_the_owner_of_its_folder(night):
    append("logs/a.log", visits(5))
    Path("state").mkdir()
    os.chown("state", 33, 33)
    night()
    assert {path.stat().st_uid for path in Path("state").rglob("*")} == {33}


def test_a_parameter_that_is_no_longer_kept_leaves_the_sitemap_though_its_log_is_gone(night):
    write_log("logs/a", [line("/a"), line("/list?q=private")])
    assert "/list?q=private" in night(keep_query="q")
    write_log("logs/a", [line("/a", hours=3 * DAY)])
    assert night() == {"/a": 2}


def test_a_site_that_has_moved_keeps_its_pages(night):
    write_log("logs/a", browsed(BASE[:-1], ["/a", "/b"]))
    write_log("logs/crm", browsed("https://crm.example", ["/c", "/d"]))
    night()
    for force in (True, False):
        logmap.build("logs", base_url="https://new.example", state="state", force=force)
        assert locations() == ["https://new.example/a", "https://new.example/b"]


@pytest.mark.slow
def test_sums_over_spans_of_days_change_nothing_and_go_with_their_days(night, monkeypatch):
    monkeypatch.setattr(plan, "MANY_ROWS", 0)
    rng, sent, window = random.Random(1), [], 21

    def send(day, name):
        paths = [f"/day{day}", *(f"/p{rng.randrange(9)}" for _ in range(20))]
        sent.extend((day, path) for path in paths)
        hour = day * DAY + rng.random()
        write_log(f"logs/{name}.log", [line(path, hours=hour) for path in paths])

    for day in range(60):
        send(day, day)
        if day % 7 == 6:
            send(day - 5, f"late{day}")
        if day > 24 and day % 3 == 0:
            expected = Counter(path for then, path in sent if then >= day - window)
            assert night(window=f"{window}d", force=True) == expected
    spans = list(Path("state/build").glob("span.*.pages.*"))
    assert len(spans) > 3
    assert "/day30" not in pl.concat(map(pl.read_parquet, spans))["path"]


@pytest.mark.slow
def test_one_running_sum_grows_with_the_window_and_survives_late_lines(night, monkeypatch):
    monkeypatch.setattr(plan, "MANY_ROWS", 0)
    sent, kept = Counter(), set()
    for day in range(30):
        for then in [day, *[day - 12] * (day == 21)]:
            paths = [f"/day{then}", f"/p{day % 4}"]
            sent.update(paths)
            write_log(
                f"logs/{day}-{then}.log", [line(it, hours=then * DAY + day / 9) for it in paths]
            )
        if day >= 14:
            assert night() == sent
            [running] = Path("state/build").glob("span.*.pages.*.ahead.*")
            kept.add(running)
            assert f"/day{day - 5}" in pl.read_parquet(running)["path"]
    assert 4 <= len(kept) <= 6
