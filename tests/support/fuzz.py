"""Run the scanner and the format compilers over mutated text, with bounds checks on.

`python -m tests.support.fuzz ROUNDS SEED`
"""

import io
import os
import random
import sys
from contextlib import suppress
from datetime import UTC, datetime

from logmap.traffic.tenants import Groups

os.environ["LOGMAP_BOUNDSCHECK"] = "1"

import numpy as np

from logmap.errors import UsageError
from logmap.evidence.page_table import page_plan
from logmap.logs.account import Account
from logmap.logs.fields import REQUEST_SCHEMA, Field, fields_of
from logmap.logs.formats.detect import detect
from logmap.logs.formats.given import compile_given
from logmap.logs.formats.successor import Successor
from logmap.logs.frames import to_frames
from logmap.logs.query_values import ValueDropper
from logmap.logs.reader import Reader
from logmap.logs.scanner.machine import PADDING
from logmap.traffic.counter import Counters
from tests.support.layouts import random_log
from tests.support.writers import WRITERS

REQUEST = {
    **dict.fromkeys(("user", "referrer", "agent"), 'a "é\\😀'),
    **{"time": datetime(2026, 12, 7, tzinfo=UTC), "client": "::1", "host": "a.example"},
    **{"method": "GET", "path": "/a%20b", "query": "id=1&b", "protocol": "HTTP/1.1"},
    **{"status": 200, "bytes": 512, "duration": 0.25},
}
SPICE = [
    *(bytes([byte]) for byte in b'\n\r\0 \t"\\[]?&=#%/:,-9\xff'),
    *b"{ } \\u \\ud83d $status %h %{ }t".split(),
    b"#Fields:",
    b"://",
    b' "192.0.2.1, [::1]:80"',
    b" HTTP/",
]
COLUMNS = list(REQUEST_SCHEMA)


def mutate(text, rng):
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(text) + 1)
        addition = rng.choice(
            [rng.choice(SPICE) * rng.choice([1, 1, 2, 70]), rng.randbytes(1), b""]
        )
        text = text[:at] + addition + text[at + rng.choice([0, 0, 1, 5, 1000]) :]
    return text


def checked(blocks, format, fields):
    """No cell may reach over the end of its line, or into the padding."""
    for block in blocks:
        for field in (field for field in fields if field < Field.TIME):
            cells = block.cells[field, : block.size]
            starts, stops = cells >> 32, (cells >> 32) + (cells & 0xFFFFFFFF)
            assert ((starts >= 0) & (stops <= len(block.data) - PADDING)).all()
            if not format.rewrites_text:  # In JSON, "\n" becomes a newline.
                newlines = np.flatnonzero(block.data[:100_000] == ord("\n"))
                assert (newlines.searchsorted(starts) == newlines.searchsorted(stops)).all()
        yield block


def one_round(rng):
    writer = rng.choice(list(WRITERS.values()))
    seed = [*writer.header.encode().splitlines(), writer.line(REQUEST).encode()]
    if is_inferred := rng.random() < 0.4:
        seed = [line.encode() for line in random_log(rng)[0][:6]]
        seed = [mutate(line, rng) if rng.random() < 0.1 else line for line in seed]
    format, _ = detect(b"\n".join(seed) + b"\n", Reader(1000))
    if writer.log_format and not is_inferred:
        with suppress(UsageError):
            format = compile_given(mutate(writer.log_format.encode(), rng).decode("latin-1"))
    lines = seed + [mutate(text, rng) for text in rng.choices(seed + seed[-1:] * 20, k=150)]
    content = b"\n".join(lines) + b"\n"
    detect(b"\n".join(lines[len(seed) :][:3]), Reader(1000))
    reader = Reader(rng.choice([37, 1000, 50_000]))

    whole, fields = Account(), fields_of(COLUMNS)
    blocks = checked(reader.blocks(io.BytesIO(content), format, fields, whole), format, fields)
    assert sum(map(len, to_frames(blocks, COLUMNS, first_rows=1000))) == whole.requests
    assert whole.lines == content.count(b"\n") >= whole.requests + whole.bad_lines

    changed, both = content + "\n".join(random_log(rng)[0][:30]).encode(), Account()
    blocks = reader.blocks(io.BytesIO(changed), format, fields, both, second=Successor())
    assert sum(block.size for block in blocks) == both.requests >= whole.requests
    assert both.lines >= both.requests + both.bad_lines

    narrow, plan, counters = Account(), page_plan(no_bots=True), {}
    for block in Reader(50_000).blocks(io.BytesIO(content), format, plan.fields, narrow):
        ValueDropper(plan.query_values).apply(block)
        dialect = block.dialect
        counters.setdefault(dialect, Counters(plan.tables, dialect, Groups())).add(block)
    assert narrow == whole
    tables = (each for counter in counters.values() for each in counter.drain())
    assert sum(rows["requests"].sum() for it, rows in tables if it is plan.main) == whole.requests


if __name__ == "__main__":
    rounds, seed = map(int, sys.argv[1:])
    for number in range(rounds):
        print(f"\rround {number + 1}", end="", flush=True)
        one_round(random.Random(f"{seed}/{number}"))
    print(" passed")
