"""The quick ways to count, against the plain ones."""

import random
from collections import Counter

import polars as pl
import pytest

import logmap
from logmap.logs import backlog, reader
from logmap.report import slices
from logmap.traffic import sketches
from logmap.traffic.wildcards import wildcards
from tests.profile.test_figures import CHROME, GOOGLEBOT, pairs, profile
from tests.support.helpers import IIS_FIELDS, iis_line, line, write_log

pytestmark = pytest.mark.slow


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 200_000)


@pytest.mark.parametrize("sketches_held", [1, 256])
def test_clients_give_the_networks_and_the_estimate_of_all_lines(
    small_blocks, sketches_held, monkeypatch
):
    monkeypatch.setattr(sketches, "_MAX_SKETCHES", sketches_held)
    rng, requests = random.Random(1), []
    for _ in range(60_000):
        network = f"{rng.choice([1, 10, 203])}.{rng.randrange(4)}.{rng.choice([0, 7, 45, 255])}"
        address, six = f"{network}.{rng.randrange(256)}", f"2001:db8:1::{rng.randrange(9999)}"
        logged, client, shown = rng.choice(
            [
                *[(address, address, f"{network}.0/24")] * 5,
                (f"{address}:{rng.randrange(99)}", address, f"{network}.0/24"),
                (f"::ffff:{address}", f"::ffff:{address}", f"{network}.0/24"),
                (f"{network}.x", f"{network}.x", f"{network}.0/24"),
                (six, six, "2001:db8:1::/48"),
                (f"{address}.example.net", f"{address}.example.net", "*.example.net"),
            ]
        )
        requests.append((logged, client, shown, rng.choice([CHROME, GOOGLEBOT])))
    log = write_log("a.log", [line("/", client=it[0], agent=it[3]) for it in requests])
    report = logmap.profile(log, panel=["totals", "clients"])
    assert dict(pairs(report, "clients")) == Counter(it[2] for it in requests)
    for key, agents in (("clients", (CHROME, GOOGLEBOT)), ("visitors", (CHROME,))):
        clients = pl.Series([it[1] for it in requests if it[3] in agents])
        expected = sketches.count_distinct(pl.DataFrame(sketches.registers(clients)))
        assert report.panel("totals").rows[0][key] == expected


@pytest.mark.parametrize(("most_lines", "most_bytes"), [(1500, 1 << 20), (48_000, 1000)])
def test_errors_that_wait_to_be_counted_lose_nothing(
    small_blocks, most_lines, most_bytes, monkeypatch
):
    monkeypatch.setattr(backlog, "MAX_ROWS", most_lines)
    monkeypatch.setattr(backlog, "ENOUGH_BYTES", most_bytes)
    rng = random.Random(2)
    requests = [
        ("/" + "a" * int(3000 ** rng.random()), rng.choice([200, 404, 410, 500]), referrer)
        for referrer in rng.choices(
            ["-", *(f"https://b.example/{'c' * n}" for n in (1, 99))], k=8000
        )
    ]
    lines = [line(path, status, referrer=referrer) for path, status, referrer in requests]
    rows = profile(*lines, panel="broken_links").panels[0].rows
    links = Counter((it[0], it[2]) for it in requests if it[1] in (404, 410) and it[2] != "-")
    assert {(row["url"], row["referrer"]): row["requests"] for row in rows} == links


PATH_PARTS = [
    *"/ / / a a b A ab .png .PNG . .. - _ 7 tag example.com aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa".split(),  # noqa: SIM905
    *r"%61 %2e %2F %20 %C3%A9 %c3%a9 é \xc3\xa9 % %C ;a=b #a + ~ /(S(a)) %3Fa=b".split(),  # noqa: SIM905
]
GLOB_PARTS = "* * * * / / a b A ab .png tag é %20 com 7 aaaaaaaaa id= ? [ab] [!a]".split()  # noqa: SIM905
LOGS = {
    "plain": lambda path, query: line(path + f"?{query}" * bool(query)),
    "hosts": lambda path, query: line(path + f"?{query}" * bool(query), vhost="tag.example:443"),
    "iis": lambda path, query: iis_line(path, query or "-"),
}


@pytest.mark.parametrize("kind", LOGS)
def test_globs_leave_the_same_urls_whether_or_not_they_are_matched_as_bytes(kind, monkeypatch):
    rng, quick = random.Random(kind), []
    paths = ["/" + "".join(rng.choices(PATH_PARTS, k=rng.randrange(5))) for _ in range(3000)]
    paths += ["/" + "".join(rng.choices(PATH_PARTS[:17], k=rng.randrange(7))) for _ in range(3000)]
    queries = ["", "", "", "id=7", "x=.png", "utm_source=a&id=7"]
    lines = [LOGS[kind](path, rng.choice(queries)) for path in paths]
    log = write_log("a.log", [IIS_FIELDS] * (kind == "iis") + lines)

    def globs():
        starts = ["/", "/", "*", "*", "https://example.com/", "http*", "*.com"]
        return [
            rng.choice(starts) + "".join(rng.choices(GLOB_PARTS, k=rng.randrange(1, 4))) + end
            for end in rng.choices(["", "*"], k=rng.randrange(3))
        ]

    def noted(*arguments):
        quick.append(wildcards(*arguments))
        return quick[-1]

    for _ in range(20):
        options = {"only": globs(), "exclude": globs(), "panel": "pages", "keep_query": "x"}
        found = []
        for compile_globs in (noted, lambda *_: None):
            monkeypatch.setattr(slices, "wildcards", compile_globs)
            report = logmap.profile(
                log, base_url="https://example.com/" if kind != "hosts" else None, **options
            )
            found.append((report.counted, report.panels))
        assert found[0] == found[1], options
    assert sum(map(bool, quick)) >= 3
