"""Plain local files are mapped, which gives what a copy gives, and survives their truncation."""

import mmap
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from logmap.config.entries import Input
from logmap.errors import ChangedInputError
from logmap.files.source import find_source
from logmap.logs import pieces, reader
from logmap.logs.account import Account
from logmap.logs.fields import Field
from logmap.logs.scanner.faults import CAN_GUARD
from logmap.reading.finding import find_logs
from logmap.traffic.executors import threads
from tests.support.helpers import ROOT, line, log_bytes, write, write_log

pytestmark = pytest.mark.skipif(not CAN_GUARD, reason="other systems don't map")

LINES = log_bytes(line(f"/{number % 2}?id={number % 3}") for number in range(600))
FOREIGN_FAULT = """
import faulthandler, mmap, sys
from logmap.logs.scanner.faults import guarded
if sys.argv[1] == "faulthandler":
    faulthandler.enable()
with open("other", "w+b") as file, guarded(4096, 8192):
    file.truncate(4096)
    pages = mmap.mmap(file.fileno(), 4096)
    file.truncate(0)
    pages[0]
"""
SENT_SIGNAL = """
import signal
from logmap.logs.scanner.faults import guarded, libc
import numpy as np
def handler():
    action = np.zeros(32, np.int64)
    libc().sigaction(signal.SIGBUS, 0, action.ctypes.data)
    return action[0]
signal.signal(signal.SIGBUS, lambda *_: print("handed on"))
before = handler()
with guarded(4096, 8192):
    with guarded(8192, 12288):
        signal.raise_signal(signal.SIGBUS)
    print(handler() == before)
print(handler() == before)
"""


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 10_000)


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


def only_piece(content):
    write("access.log", content)
    [piece] = pieces.cut_into_pieces(find_logs([Input("access.log")], None).logs)
    return piece


def paths(piece, account, on_block=lambda _: None):
    """Each request's path, and whether it was mapped."""
    lines = reader.Reader()
    with piece.mapped(lines):
        for block in piece.format.blocks(piece, lines, (Field.PATH,), account, None):
            on_block(block)
            for cell in block.cells[Field.PATH, : block.size]:
                yield block.data[cell >> 32 :][: cell & 0xFFFFFFFF].tobytes(), block.spare > 0


def is_mapped():
    return str(Path("access.log").resolve()) in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize(
    "rest",
    [
        b"",
        b"bad\n" + line("/last").encode(),
        b"x" * 30_000 + b"\n" + LINES,
        bytes(3000) + LINES,
        b"x" * ((-len(LINES) - 1) % mmap.PAGESIZE) + b"\n",
    ],
    ids=["plain", "no last newline", "a long line", "a hole", "whole pages"],
)
def test_mapping_gives_what_copying_gives(monkeypatch, rest):
    piece, mapping, copying = only_piece(LINES + rest), Account(), Account()
    mapped = list(paths(piece, mapping))
    assert all(was_mapped for _, was_mapped in mapped[:600])
    assert not is_mapped()
    monkeypatch.setattr(reader, "CAN_GUARD", False)
    assert list(paths(piece, copying)) == [(path, False) for path, _ in mapped]
    assert mapping == copying


@pytest.mark.parametrize("refusals_from", [2, 4])  # The first is for copies.
def test_a_file_is_copied_once_mapping_fails(monkeypatch, refusals_from):
    real, calls = mmap.mmap, []

    def refusing(*arguments, **options):
        calls.append(arguments)
        if len(calls) >= refusals_from:
            raise OSError
        return real(*arguments, **options)

    piece = only_piece(LINES)
    monkeypatch.setattr(mmap, "mmap", refusing)
    found = list(paths(piece, Account()))
    assert (len(found), found[-1]) == (600, (b"/1", False))


def test_kept_parameters_survive_mapping(verdicts):
    pages = verdicts(logs=write("access.log", LINES), keep_query=["id"])
    assert pages == {f"/{page}?id={number}": 100 for page in range(2) for number in range(3)}


def test_json_with_escapes_is_read(verdicts):
    write_log("access.log", [r'{"time":1796637600,"uri":"\/a","status":200}'] * 600)
    assert verdicts(logs="access.log") == {"/a": 600}


def test_lost_pages_are_noticed_even_if_the_file_is_restored():
    def lose_pages(block):
        write("access.log")
        block.data.max()
        write("access.log", LINES)

    with pytest.raises(ChangedInputError):
        list(paths(only_piece(LINES), Account(), lose_pages))


def test_an_error_after_a_change_is_put_down_to_it():
    def fail(_):
        write("access.log", bytes(len(LINES)))
        raise ValueError("nonsense")

    with pytest.raises(ChangedInputError):
        list(paths(only_piece(LINES), Account(), fail))
    assert not is_mapped()


@pytest.mark.parametrize(("handler", "says"), [("default", ""), ("faulthandler", "Bus error")])
def test_a_fault_elsewhere_still_ends_the_process(handler, says):
    result = python("-c", FOREIGN_FAULT, handler)
    assert result.returncode == -signal.SIGBUS
    assert says in result.stderr


def test_the_previous_handler_gets_other_signals_and_is_restored():
    assert python("-c", SENT_SIGNAL).stdout == "handed on\nFalse\nTrue\n"


@pytest.mark.slow
def test_a_thousand_truncations_during_runs():
    result = python("-m", "tests.support.truncations", "1000")
    assert result.returncode == 0, result.stderr
    noticed, faulted = map(int, result.stdout.split())
    assert noticed == 1000
    assert faulted > 0


def test_pieces_that_come_from_disk_ahead_give_the_same(verdicts, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2000)
    monkeypatch.setattr(threads, "PREFETCHED_BYTES", 0)
    with write("access.log", LINES).open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    found = verdicts(logs="access.log", keep_query=["id"])
    assert found == {f"/{path}?id={number}": 100 for path in range(2) for number in range(3)}


def test_only_a_range_that_is_not_cached_is_fetched_ahead(monkeypatch):
    source, sent = find_source(str(write("access.log", LINES))), []
    monkeypatch.setattr(os, "sendfile", lambda _, __, *where: sent.append(where))
    source.prefetched(100, 900)
    monkeypatch.setattr(os, "preadv", Mock(side_effect=BlockingIOError))
    source.prefetched(900, 2000)
    Path("access.log").unlink()
    source.prefetched(2000, 3000)
    assert sent == [(900, 1100)]
