"""The verdicts depend on the lines alone, and not on how or when they were read."""

import random
import re
from pathlib import Path

import polars as pl
import pytest

import logmap
from logmap.logs import pieces, reader
from logmap.sources.logs import counting
from logmap.traffic import counter, plan, seen, tally
from tests.support.helpers import BASE, append, snapshot, write_log
from tests.support.traffic import members_site


def table(logs, **options):
    logmap.build(logs, base_url=BASE, pages="pages.parquet", explain=None, force=True, **options)
    return pl.read_parquet("pages.parquet").sort("url").rows()


@pytest.fixture(params=[1, 2])
def site(request):
    """A site's lines, and its verdicts when they are read at once."""
    lines, public, private = members_site(request.param)
    whole = table(write_log("whole.log", lines))
    listed = {url.removeprefix(BASE[:-1]) for url, *_, is_listed, _, _ in whole if is_listed}
    assert (listed, listed & private) == (public, set())
    return lines, whole


@pytest.mark.parametrize("most_bytes", [30_000, 1 << 30])
def test_order_pieces_and_workers_change_nothing(site, monkeypatch, most_bytes):
    lines, whole = site
    random.Random(0).shuffle(lines)
    for number in range(3):
        write_log(f"logs/{number}.log", lines[number::3])
    monkeypatch.setattr(pieces, "PIECE_BYTES", 20_000)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 9_000)
    monkeypatch.setattr(seen, "PENDING_LINES", 50)
    monkeypatch.setattr(tally, "MAX_DICTIONARY_BYTES", most_bytes)
    for module in (counter, plan):
        monkeypatch.setattr(module, "MANY_ROWS", 0)
    monkeypatch.setattr(counter, "SORTED_EARLY", 0)
    for threads in (1, 3):
        monkeypatch.setattr(pl, "thread_pool_size", lambda count=threads: count)
        assert table("logs") == whole


def test_a_log_that_is_large_enough_to_be_sampled_gives_the_same(site, monkeypatch):
    monkeypatch.setattr(counting, "LARGE_BYTES", 0)
    monkeypatch.setattr(counting, "SAMPLED_BYTES", 0)
    assert table("whole.log") == site[1]


@pytest.mark.slow
def test_the_nights_change_nothing_and_the_state_holds_no_address(site):
    lines, whole = site
    cuts = [0, *sorted(random.Random(len(lines)).sample(range(100, len(lines)), 3)), len(lines)]
    for night in range(4):
        append(f"logs/{night // 2}.log", lines[cuts[night] : cuts[night + 1]])
        tonight = table("logs", state="state")
    assert tonight == whole

    stored = [str(pl.read_parquet(path).rows()) for path in Path("state").rglob("*.parquet")]
    stored += [content.decode("latin-1") for content in snapshot("state").values()]
    assert any("/news/3" in text for text in stored)
    assert not [text for text in stored if re.search(r"192\.0\.2\.|198\.51\.|66\.249\.", text)]
