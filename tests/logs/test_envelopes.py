"""A log reads the same inside any envelope."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

import logmap
from logmap.errors import InputError
from logmap.logs import pieces, reader
from tests.support.helpers import ROOT, append, line, log_bytes, write, write_log
from tests.support.wrappers import WRAPPERS, cri, docker
from tests.support.writers import WRITERS, target

REQUEST = {
    **{"time": datetime(2026, 12, 7, tzinfo=UTC), "client": "192.0.2.7", "host": "example.com"},
    **{"user": None, "referrer": "https://a.example/?a&b", "agent": 'A/1 "é" \\ <b>: c'},
    **{"method": "GET", "path": "/caf%C3%A9", "query": "a=1&b=2", "protocol": "HTTP/1.1"},
    **{"status": 200, "bytes": 512, "duration": 0.25},
}
CHATTER = ["/docker-entrypoint.sh: Configuration complete", "", "2026/12/07 [notice] 1#1: start"]
QUICK = ("Combined",)


@pytest.mark.parametrize("envelope", WRAPPERS)
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in WRITERS]
)
def test_any_format_in_any_envelope_among_other_output(name, envelope):
    writer = WRITERS[name]
    lines = [*CHATTER, *writer.header.splitlines(), *[writer.line(REQUEST)] * 4, *CHATTER[:1]]
    log = write_log("a.log", map(WRAPPERS[envelope], lines))
    columns = ["time", "client", "method", "path", "query", "status", *writer.columns.split()]
    found = logmap.scan(log, log_format=writer.log_format).collect()
    assert found.select(columns).to_dicts() == [{name: REQUEST[name] for name in columns}] * 4
    assert set(found["host"]) <= {None, REQUEST["host"]}


def test_the_summary_names_the_envelope_and_the_true_line(cli):
    lines = [docker(line("/a"), part=50), docker("GET /oops", "stderr"), docker(line("/b"))[:90]]
    summary = cli("export", write_log("a.log", lines), "-o", "a.csv", "--json").json
    assert summary["files"][0]["format"] == "Combined in Docker JSON"
    assert (summary["lines"], summary["requests"], summary["bad_lines"]) == (4, 1, 2)
    assert [each["line"] for each in summary["first_bad_lines"]] == [3, 4]


@pytest.mark.parametrize("wrap", [docker, cri])
def test_another_stream_may_come_between_the_parts(verdicts, wrap):
    first, rest = wrap(line("/a"), part=50).split("\n", 1)
    assert verdicts(first, wrap(line("/b"), "stderr"), rest) == {"/a": 1, "/b": 1}


@pytest.mark.parametrize("wrap", [docker, cri])
def test_parts_are_joined_across_pieces_and_mapped_blocks(verdicts, monkeypatch, wrap):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 9000)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 500)
    caddy = (REQUEST | {"path": f"/{number % 2}", "query": None} for number in range(100))
    lines = [wrap(WRITERS["Caddy"].line(request), part=70) for request in caddy]
    assert verdicts(*lines) == {"/0": 50, "/1": 50}


@pytest.mark.parametrize("wrap", [docker, pytest.param(cri, marks=pytest.mark.slow)])
def test_a_state_waits_for_the_last_part(verdicts, wrap):
    first, second, rest = wrap(line("/b"), part=30).split("\n", 2)
    log = write_log("a.log", [wrap(line("/a")), first, second])
    assert verdicts(logs=log, state="state") == {"/a": 1}
    append(log, [rest, wrap(line("/a", hours=1))])
    assert verdicts(logs=log, state="state") == {"/a": 2, "/b": 1}


def test_parts_past_the_longest_line_are_one_bad_line(cli):
    lines = [cri(line("/a")), cri(line("/" + "b" * (3 << 20))), cri(line("/c"))]
    summary = cli("export", write_log("a.log", lines), "-o", "a.csv", "--json").json
    assert (summary["requests"], summary["bad_lines"]) == (2, 1)


def test_a_given_format_may_spell_out_the_prefix():
    log = write_log("a.log", [f"Dec 17 10:00:00 example.com nginx: {line('/a')}"])
    given = '%l %l %l %v nginx: %h - %u %t "%r" %>s %b'
    assert logmap.scan(log, log_format=given).collect()["host"].to_list() == ["example.com"]


def test_a_first_field_before_a_bar_is_no_container():
    log = write("a.log", log_bytes([f"POST | 1796637600 | {target(REQUEST)} | 200"]))
    found = logmap.scan(log, log_format="$request_method | $msec | $request_uri | $status")
    assert found.collect()["method"].to_list() == ["POST"]


@pytest.mark.parametrize("envelope", ["Docker", "CRI", "Compose", "rsyslog"])
def test_other_output_is_no_bad_line(envelope):
    error = '2026/12/07 10:00:00 [error] 7#7: no file, request: "GET /a HTTP/1.1"'
    lines = [line("/"), *CHATTER, error, "checkpoint: wrote 204 buffers", "GET /a is cut"] * 3
    summary = logmap.export(write_log("a.log", map(WRAPPERS[envelope], lines)), "a.csv")
    assert (summary.requests, summary.bad_lines) == (3, 3)


def _served(container, paths, **options):
    return [f"{container:8} | {line(path, hours=n, **options)}" for n, path in enumerate(paths)]


@pytest.mark.parametrize("order", [sorted, lambda lines: sorted(lines, key=lambda it: it[30:])])
def test_a_request_that_two_services_log_counts_once(order):
    pages = [f"/p{n}" for n in range(60)]
    lines = [
        *_served("app-1", pages[:40], client="172.18.0.2"),
        *_served("app-2", ["/health"] * 3, client="127.0.0.1"),
        *_served("admin-1", ["/ping"] * 3, client="127.0.0.1"),
        *["db-1     | checkpoint complete"] * 300,
        *_served("proxy-1", [f"/shop{page}" for page in pages]),
    ]
    summary = logmap.export(log := write_log("a.log", order(lines)), "a.csv")
    assert summary.files[0].format == "Combined in Compose without admin-1, app-1, app-2"
    assert (summary.requests, summary.bad_lines) == (60, 0)
    assert set(logmap.scan(log).collect()["client"]) == {"203.0.113.7"}


def test_replicas_and_services_that_name_their_hosts_are_all_read():
    lines = [
        *_served("web-1", ["/"], vhost="a.example"),
        *_served("web-2", ["/"], vhost="a.example"),
    ]
    lines += _served("blog-1", ["/post"], vhost="b.example")
    assert logmap.export(write_log("a.log", lines), "a.csv").requests == 3


def test_services_that_may_be_different_sites_are_refused():
    lines = [*_served("web-1", ["/", "/a", "/b"]), *_served("admin-1", ["/", "/users", "/keys"])]
    with pytest.raises(InputError, match="mixes the requests of admin, web"):
        logmap.scan(write_log("a.log", lines))


@pytest.mark.parametrize(
    ("prefix", "sites", "replicas"),
    [
        ("Dec  7 10:00:00 web {}: ", ["shop", "admin"], ["nginx[7]", "nginx[8]"]),
        ("<190>Dec  7 10:00:00 {}[7]: ", ["shop", "admin"], ["0b3d5c7e9f12", "a1b2c3d4e5f6"]),
        (
            "[pod/{}/nginx] ",
            ["shop-6d4f7b9c8-x2x4z", "admin-0"],
            ["shop-6d4f7b9c8-x2x4z", "shop-77bb5c6d4f-qwrt5"],
        ),
    ],
    ids=["syslog", "Docker's syslog", "kubectl"],
)
def test_tags_and_pods_that_may_be_different_sites_are_refused(prefix, sites, replicas):
    def log_of(names):
        lines = [prefix.format(names[n % 2]) + line(f"/p{n}", hours=n) for n in range(6)]
        return write_log("a.log", lines)

    assert logmap.export(log_of(replicas), "a.csv").requests == 6
    with pytest.raises(InputError, match="mixes the requests of admin, shop"):
        logmap.scan(log_of(sites))


@pytest.mark.slow
def test_a_refused_json_line_that_holds_an_escaped_newline_is_one_bad_line():
    good = WRITERS["Cloudflare"].line(REQUEST)
    bad = WRITERS["Cloudflare"].line(REQUEST | {"agent": "a\nb"}).replace("200", '"GET /"')
    log = write_log("access.log", map(docker, [good, good, bad, *CHATTER[:1], good]))
    summary = logmap.export(log, output="requests.csv")
    assert (summary.requests, summary.bad_lines) == (3, 1)


def test_a_short_mutation_run_with_bounds_checks():
    command = [sys.executable, "-m", "tests.support.fuzz_wrapped", "60", "1"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.stdout.endswith("round 60 passed\n"), result.stderr
