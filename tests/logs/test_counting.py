"""Hits equal the generator's truth, however the log is cut, ordered or compressed."""

import bz2
import gzip
import lzma
import os
import pickle
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

import logmap
from bench import make_logs
from logmap.config.entries import Input
from logmap.config.settings import NightlySettings, ReadSettings
from logmap.evidence.page_table import PAGES, page_plan
from logmap.logs import pieces, reader
from logmap.reading import passes
from logmap.reading.finding import find_logs
from logmap.reading.logset import LogSet
from logmap.traffic import counter, seen, tally
from tests.support.helpers import (
    BASE,
    IIS_FIELDS,
    LOGMAP,
    iis_line,
    line,
    locations,
    log_bytes,
    write,
    write_log,
)

COMPRESSORS = [bytes, gzip.compress, zstandard.compress, bz2.compress, lzma.compress]


def listed(found):
    return {path: hits for path, hits in found.items() if isinstance(hits, int)}


@pytest.fixture(params=["combined", "common", "iis"])
def generated(request):
    truth = make_logs.write_log(Path("made.log"), 20_000, 3_000, request.param)
    return Path("made.log"), dict(truth.rows())


def test_hits_equal_the_truth(generated, verdicts, monkeypatch):
    log, truth = generated
    assert listed(verdicts(logs=log)) == truth
    monkeypatch.setattr(pieces, "PIECE_BYTES", 100_000)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 30_000)
    monkeypatch.setattr(seen, "PENDING_LINES", 500)
    monkeypatch.setattr(tally, "MAX_DICTIONARY_BYTES", 60_000)
    assert listed(verdicts(logs=log)) == truth


def test_a_log_whose_fields_never_change_is_read_once(generated, monkeypatch):
    calls, read = [], passes.tally_on_threads
    monkeypatch.setattr(pieces, "PIECE_BYTES", 100_000)
    monkeypatch.setattr(passes, "tally_on_threads", lambda *a: calls.append(a) or read(*a))
    logmap.build(generated[0], base_url=BASE)
    assert len(calls) == 1


@pytest.mark.slow
def test_shuffled_cut_and_compressed_logs_give_the_same_sitemap(generated, verdicts):
    log, truth = generated
    lines = log.read_bytes().splitlines(keepends=True)
    header = b"".join(text for text in lines if text.startswith(b"#"))
    lines = [text for text in lines if not text.startswith(b"#")]
    random.Random(1).shuffle(lines)
    for number, compress in enumerate(COMPRESSORS):
        content = header + b"".join(lines[number :: len(COMPRESSORS)])
        # Two members, cut in the middle of a line, and no telling name.
        write(f"parts/{number}", compress(content[:99_999]) + compress(content[99_999:]))
    assert listed(verdicts(logs="parts/*")) == truth
    logmap.build("parts", base_url=BASE, output="a.xml")
    logmap.build(log, base_url=BASE, output="b.xml")
    assert Path("a.xml").read_bytes() == Path("b.xml").read_bytes()


OTHER_FIELDS = "#Fields: sc-status cs-uri-stem cs-method date time"


@pytest.mark.slow
@given(
    st.lists(st.sampled_from(["/a", "/b", "/" + "c" * 150, "restart", "", "junk"]), max_size=60),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 400),
    st.integers(1, 900),
)
def test_block_and_piece_boundaries_change_nothing(events, is_iis, newline, block, piece):
    events = ["/a", *events]
    lines, reordered = [IIS_FIELDS] * is_iis, False
    for event in events:
        if event == "restart":
            reordered = not reordered
            lines.append((OTHER_FIELDS if reordered else IIS_FIELDS) if is_iis else "#")
        elif not event.startswith("/"):
            lines.append(event)
        elif is_iis:
            lines.append(f"200 {event} GET 2026-12-07 10:00:00" if reordered else iis_line(event))
        else:
            lines.append(line(event))
    write("access.log", "".join(text + newline for text in lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "BLOCK_BYTES", block)
        patch.setattr(pieces, "PIECE_BYTES", piece)
        summary = logmap.build("access.log", base_url=BASE, dry_run=True)
    hits = {BASE + event[1:]: events.count(event) for event in events if event.startswith("/")}
    assert {page.url: page.hits for page in summary.top_pages} == hits
    assert (summary.lines, summary.bad_lines) == (len(lines), events.count("junk"))
    junk = [number for number, text in enumerate(lines, 1) if text == "junk"]
    assert [bad.line for bad in summary.first_bad_lines] == junk[:3]


@pytest.mark.slow
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 99)), min_size=1), st.randoms())
def test_tallies_travel_and_merge_in_any_order(requests, rng):
    write_log("access.log", [line(f"/{name}", hours=hours) for name, hours in requests])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE_BYTES", 500)
        parts = pieces.cut_into_pieces(find_logs([Input(path="access.log")]).logs)
    rng.shuffle(parts)
    plan = page_plan()

    def send(value):
        return pickle.loads(pickle.dumps(value))

    merged = tally.merge(
        send(tally.tally([send(part)], send(plan), ReadSettings())) for part in parts
    )
    start, hour = 1_796_637_600_000_000, 3_600_000_000
    expected = {
        (f"/{name}", len(hours), start + min(hours) * hour, start + max(hours) * hour)
        for name in "abc"
        if (hours := [hours for other, hours in requests if other == name])
    }
    assert set(merged.table(PAGES).select("path", "requests", "first", "last").rows()) == expected
    read = sum(account.whole_line_bytes for account in merged.accounts.values())
    assert read == Path("access.log").stat().st_size


def test_values_of_other_parameters_never_enter_a_tally():
    write_log("access.log", [line(f"/a?token=secret{n}&id=secret{n}&secret{n}") for n in range(50)])
    parts = pieces.cut_into_pieces(find_logs([Input(path="access.log")]).logs)
    table = tally.tally(parts, page_plan(), ReadSettings()).table(PAGES)
    assert len(table) == 1
    assert "secret" not in table.write_csv()


def test_unique_values_of_parameters_do_not_fill_a_dictionary(monkeypatch):
    def dictionary_bytes(values):
        sizes, add = [], counter.Counters.add

        def add_and_measure(counters, block):
            add(counters, block)
            sizes.append(counters.nbytes)

        clicks = [line(f"/a?click={value:0100}") for value in values]
        log = write_log("access.log", [*clicks, line("/b", size=9)])
        with monkeypatch.context() as patch:
            patch.setattr(counter.Counters, "add", add_and_measure)
            logmap.build(log, base_url=BASE, explain="/a")
        return max(sizes)

    assert dictionary_bytes(range(20_000)) == dictionary_bytes([0] * 20_000)


@pytest.mark.slow
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_standard_input(compress):
    content = compress(
        log_bytes([line("/a", vhost="example.com:443"), line("/b", vhost="example.com:443")])
    )
    subprocess.run([*LOGMAP, "build", "-", "-q"], input=content, check=True)
    assert locations() == [BASE + "a", BASE + "b"]


LINES = [line(f"/{n % 2}", hours=n) for n in range(6000)]


@pytest.mark.parametrize("written", [1, 0.5, 0.001])
def test_a_log_beside_its_own_compressed_copy_counts_once(verdicts, written):
    packed = gzip.compress(log_bytes(LINES))
    write_log("access.log.1", LINES)
    write("access.log.1.gz", packed[: int(len(packed) * written)])
    assert verdicts(logs="access.log*") == {"/0": 3000, "/1": 3000}


def test_the_longer_copy_is_the_one_read(verdicts):
    write_log("a.log", LINES[:10])
    write("b.gz", gzip.compress(log_bytes(LINES)))
    assert verdicts(logs=["a.log", "b.gz", "./b.gz"]) == {"/0": 3000, "/1": 3000}


def test_logs_that_only_start_alike_both_count(verdicts):
    write_log("a.log", [*LINES, line("/a")])
    write_log("b.log", [*LINES, line("/b")])
    assert verdicts(logs="*.log") == {"/0": 6000, "/1": 6000, "/a": 1, "/b": 1}


@pytest.mark.parametrize("style", ["rename", "copytruncate"])
def test_a_log_that_rotates_while_it_is_read_counts_once(verdicts, monkeypatch, style):
    live = write_log("access.log", LINES)
    blocks = reader.Reader.blocks

    def rotate_midway(self, stream, format, fields, *rest):
        for block in blocks(self, stream, format, fields, *rest):
            yield block
            if fields and first.acquire(blocking=False):
                write_log("access.log.1", LINES)
                if style == "rename":
                    live.unlink()
                write_log(live, [line("/new")])
                rotated.set()
            elif fields:
                rotated.wait()  # Else this thread might read all the rest first.

    # Another thread may notice the rotation, and try again, before it is over.
    first, rotated = threading.Lock(), threading.Event()
    monkeypatch.setattr(time, "sleep", lambda _: rotated.wait())
    monkeypatch.setattr(reader, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 100_000)
    monkeypatch.setattr(reader.Reader, "blocks", rotate_midway)
    assert verdicts(logs="access.log*") == {"/0": 3000, "/1": 3000, "/new": 1}


def test_empty_rotated_files_are_normal(cli):
    write("access.log", "203.0.113.7 - - [07/De")
    write("access.log.1")
    write("access.log.2.gz", gzip.compress(b""))
    write_log("access.log.3", [IIS_FIELDS])
    write_log("access.log.4", [line("/a")])
    outcome = cli("build", "access.log*", "--base-url", BASE, "-q")
    assert (outcome.status, outcome.out, outcome.err) == (0, "", "")


@pytest.mark.parametrize(
    "odd_one", ["alike", "copy", "cut copy", "plain", "other format", "no log"]
)
def test_among_many_small_files_an_odd_one_is_noticed(verdicts, odd_one):
    def content(number):
        return log_bytes([line("/a", hours=number)] * 50)

    for number in range(200):
        write(f"logs/log.{number:03}.gz", gzip.compress(content(number)))
    odd, hits = {
        "alike": (gzip.compress(content(999)), 50),
        "copy": (gzip.compress(content(7)), 0),
        "cut copy": (gzip.compress(content(7))[:-10], 0),
        "plain": (content(999), 50),
        "other format": (gzip.compress(b'{"time":1796637600,"uri":"/a","status":200}\n'), 1),
        "no log": (gzip.compress(b"Dear reader,\n"), 0),
    }[odd_one]
    write("logs/log.101.gz", odd)
    assert verdicts(logs="logs") == {"/a": 199 * 50 + hits}


def test_a_wrong_presumption_costs_one_pass_and_not_one_for_each_count(monkeypatch):
    for number in range(120):
        write_log(f"logs/log.{number:03}", [line("/a", hours=number)])
    write("logs/log.101", "Dear reader,\n")
    counted, count = [], passes.tally_on_threads
    monkeypatch.setattr(passes, "tally_on_threads", lambda *it: counted.append(1) or count(*it))
    logs = LogSet(ReadSettings(logs=(Input("logs"),)), NightlySettings())
    totals = [logs.count(page_plan()).table(PAGES)["requests"].sum() for _ in range(2)]
    assert (totals, len(counted)) == ([119, 119], 3)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize(
    "command",
    [
        ["build", "--base-url", BASE, "--state", "state", "--json"],
        ["build", "--base-url", BASE, "-v"],
        ["profile", "--state", "state", "--html", "report.html", "--panel", "all"],
        ["profile", "--json"],
        ["query", "select file, path, count(*) from requests group by file, path"],
    ],
)
def test_a_log_whose_name_is_not_utf_8(cli, command):
    write_log(os.fsdecode(b"logs/caf\xe9.log"), [line("/page")])
    for _ in range(2):
        outcome = cli(*command, "logs")
        assert (outcome.status, "/page" in outcome.out) == (0, True), outcome.err
