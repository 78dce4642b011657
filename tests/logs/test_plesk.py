"""In Plesk's logs each request counts once, with the size that its visitor was sent."""

import gzip

import pytest

import logmap
from logmap.logs import pieces
from tests.support.helpers import BASE, append, line, log_bytes, write, write_log

FILES = {f"/page{n}.html": 9000 + 700 * n for n in range(12)}


def logged(protocol, target, status=200, *, seconds, **options):
    return line(target, status, hours=seconds / 3600, **options).replace("HTTP/1.1", protocol)


def day(number):
    """Apache's lines, nginx's lines, and the path, status and size of each true request."""
    apache, nginx, truth = [], [], []
    for place, (path, size) in enumerate([*FILES.items()] * 2):
        at, client = number * 86_400 + place * 900, f"203.0.113.{place}"
        status, size = (304, 0) if place == 20 else (200, size)
        protocol = ("HTTP/2.0", "HTTP/1.1", "HTTP/1.0")[place % 3 if place < 20 else 0]
        apache += [
            logged("HTTP/1.0", path, seconds=at, client=client, size=230 + len(path)),
            logged("HTTP/1.0", path, seconds=at, client=client, size=150, method="HEAD"),
            logged("HTTP/1.0", "/poll.php", seconds=at, client=client, size=300),
            logged("HTTP/1.0", "/poll.php", seconds=at, client=client, size=310),
        ]
        nginx += [
            logged(protocol, "/poll.php", 301, seconds=at, client=client, size=162),
            logged(protocol, path, status, seconds=at + place % 4, client=client, size=size),
        ]
        truth += [(path, status, size), (path, 200, 150), ("/poll.php", 301, 162)]
        truth += [("/poll.php", 200, 300), ("/poll.php", 200, 310)]
    return apache, nginx, truth


def requests(logs):
    return sorted(logmap.scan(logs).select("path", "status", "bytes").collect().rows())


def write_folder(name="access_ssl_log"):
    days = [day(number) for number in range(4)]
    joined = [apache + nginx for apache, nginx, _ in days]
    write(f"logs/{name}.processed.1.gz", gzip.compress(log_bytes(joined[0])))
    write_log(f"logs/{name}.processed", joined[1] + joined[2])
    write_log(f"logs/{name}.webstat", joined[2])
    write_log(f"logs/{name}", days[3][0])
    write_log(f"logs/proxy_{name}", days[3][1])
    return sorted(request for *_, truth in days for request in truth)


@pytest.mark.parametrize("name", ["access_log", "access_ssl_log"])
@pytest.mark.parametrize("piece_bytes", [pieces.PIECE_BYTES, 3000])
def test_a_folder_gives_each_request_once(monkeypatch, name, piece_bytes):
    monkeypatch.setattr(pieces, "PIECE_BYTES", piece_bytes)
    truth = write_folder(name)
    assert requests("logs") == truth


def test_a_build_counts_each_hit_once_and_says_why(verdicts):
    truth = write_folder()
    found = verdicts(logs="logs")
    assert [found[path] for path in FILES] == [8] * len(FILES)
    summary = logmap.build("logs", base_url=BASE)
    assert (summary.requests, summary.warnings) == (len(truth), [])
    assert any("96 of Apache's lines" in note for note in summary.notes)


def test_a_processed_log_needs_no_other_file():
    apache, nginx, truth = day(0)
    assert requests(write_log("access_log.processed", apache + nginx)) == sorted(truth)


def test_apaches_line_stays_where_nginx_has_none():
    apache = day(0)[0]
    write_log("logs/access_log", apache)
    write("logs/proxy_access_log")
    write_log("logs/other/proxy_access_log", day(0)[1])
    assert len(requests("logs")) == len(apache) + len(day(0)[1])


def test_another_request_of_the_same_second_and_size_is_not_lost():
    refusal = logged("HTTP/1.0", "/staff/", 401, seconds=0, size=241)
    write_log("logs/access_log", [*day(0)[0], refusal])
    write_log("logs/proxy_access_log", day(0)[1])
    assert ("/staff/", 401, 241) in requests("logs")


def test_a_state_counts_each_night_once(verdicts):
    for number in range(3):
        apache, nginx, _ = day(number)
        append("logs/access_log.processed", apache + nginx)
        found = verdicts(logs="logs", state="state", explain=None)
        assert found["/page1.html"] == 2 * (number + 1)


def test_a_state_knows_the_live_lines_once_plesk_has_moved_them(verdicts):
    for number in range(3):
        apache, nginx, _ = day(number)
        write_log("logs/access_log", apache[:40])
        write_log("logs/proxy_access_log", nginx[:20])
        found = verdicts(logs="logs", state="state", explain=None)
        assert found["/page1.html"] == 2 * number + 1
        append("logs/access_log.processed", apache + nginx)
