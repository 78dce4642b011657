"""Each failure has a clear message, and leaves the old sitemap whole."""

import bz2
import errno
import gzip
import lzma
import os
import signal
import subprocess
import zlib
from pathlib import Path

import pytest
import zstandard

import logmap
from tests.support.helpers import (
    BASE,
    LOGMAP,
    line,
    locations,
    log_bytes,
    snapshot,
    write,
    write_log,
)

LINES = [line(f"/p{number}", hours=number) for number in range(3000)]


@pytest.fixture(autouse=True)
def old_sitemap(in_empty_folder):
    Path("www").mkdir()
    old = write_log("old.log", [line("/a"), line("/b")])
    logmap.build(old, base_url=BASE, output="www/sitemap.xml", max_urls=1)
    return snapshot("www")


@pytest.fixture
def fails(cli, old_sitemap):
    def check(*arguments, saying, status=1):
        outcome = cli(
            "build", *([] if "-o" in arguments else ["-o", "www/sitemap.xml"]), *arguments
        )
        assert (outcome.status, outcome.out) == (status, "")
        assert saying in outcome.err
        assert status == 2 or "sitemap.xml is unchanged" in outcome.err
        assert snapshot("www") == old_sitemap

    return check


def test_a_missing_input(fails):
    fails("old.log", "absent.log", saying="absent.log does not exist")
    fails("absent*", saying="No file matches absent*")
    fails("old.log", "--docroot", "absent", saying="absent does not exist")
    fails("old.log", "--robots", "absent", saying="absent does not exist")


@pytest.mark.parametrize(
    "compress", [gzip.compress, zstandard.compress, bz2.compress, lzma.compress]
)
def test_a_truncated_or_corrupt_archive(fails, compress):
    packed = compress(log_bytes(LINES))
    fails(write("cut", packed[:-20]), saying="cut ends in the middle of its")
    fails(write("junk", packed + b"trailing junk"), saying="junk has damaged")


def test_what_precedes_the_damage_can_be_used(cli, fails):
    packed = gzip.compress(log_bytes(LINES))[:9000]
    whole_lines = zlib.decompressobj(31).decompress(packed).count(b"\n")
    fails(write("a.gz", packed), saying=f"after line {whole_lines:,}.")
    outcome = cli("build", "a.gz", "--base-url", BASE, "--skip-damaged", "-q")
    assert (outcome.status, len(locations())) == (0, whole_lines)
    assert "warning: a.gz ends" in outcome.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "[Mon Dec 07 10:00:00.1 2026] [core:error] [pid 1] AH00126: Invalid URI\n",
            "Apache error log",
        ),
        ("2026/12/07 10:00:00 [error] 7#7: *1 open() failed\n", "nginx error log"),
        ("2026-12-07 10:00:00 192.0.2.1 GET /a - 443 200\n", "#Fields:"),
        ("#Fields: date time cs-uri-stem\n2026-12-07 10:00:00 /a\n", "sc-status"),
        (bytes(range(1, 256)), "not text"),
        (b"x" * 257 + b"ustar\0" + log_bytes(LINES[:9]), "tar archive"),
        ("Dear reader,\n", "line 1"),
    ],
)
def test_a_file_that_is_not_an_access_log(fails, cli, content, cause):
    fails("old.log", write("logs/other", content), saying=cause)
    write_log("logs/access.log", LINES)
    skipped = cli("build", "logs", "--base-url", BASE, "--json").json["skipped"]["logs/other"]
    assert skipped == "not an access log" if cause == "line 1" else cause in skipped


def test_no_pages(fails):
    fails(write_log("a.log", [line("/a.css")]), saying="--include-assets")
    fails(write("empty.log"), saying="no request")


def test_a_full_disk(fails, monkeypatch):
    synced = []

    def fill_up(file):
        synced.append(file)
        if len(synced) > 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_up)
    fails(write_log("a.log", LINES), "--max-urls", 500, saying="No space left on device")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_ctrl_c(old_sitemap, number):
    command = [*LOGMAP, "build", "-", "-o", "www/sitemap.xml"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(log_bytes(LINES) * 100)  # Returns once logmap is well into reading.
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(30) == 130
        assert process.stderr.read() == b"error: Interrupted.\nwww/sitemap.xml is unchanged.\n"
    assert snapshot("www") == old_sitemap


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ("", "nothing to read"),
        ("old.log --base-url example.com", "https://"),
        ("old.log --max-urls 50001", "50,000"),
        ("old.log --pages pages.xls", ".csv"),
        ("old.log --docroot www --pages www/pages.csv", "docroot"),
        ("old.log --exclude blog/*", "start it with /"),
        ("old.log -o robots.txt", "destroy"),
        ("a.txt -o a.txt", "destroy"),
        ("old.log --exclud /a", "--exclude"),
    ],
)
def test_wrong_usage(fails, arguments, saying):
    fails(*arguments.split(), saying=saying, status=2)
