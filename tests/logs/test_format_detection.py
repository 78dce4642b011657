import json
import logging
from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import logmap
from logmap.logs import reader
from logmap.logs.fields import REQUEST_SCHEMA, Field
from tests.support.helpers import BASE, IIS_FIELDS, iis_line, line, log_bytes, write, write_log

EVERY_COLUMN = {
    "time": datetime(2024, 3, 5, 4, 30, tzinfo=UTC),
    "client": "2001:db8::7",
    "user": "editor",
    "host": "www.example.com",
    "scheme": "https",
    "method": "GET",
    "path": "/caf%C3%A9",
    "query": "a=1&b=2",
    "protocol": "HTTP/2.0",
    "status": 200,
    "bytes": 512,
    "referrer": "https://search.example/",
    "agent": "Example Agent/1.0",
    "duration": 0.25,
}


def requests(*lines):
    return logmap.scan(write_log("access.log", lines)).collect()


def test_a_reordered_log_format_gives_all_fourteen_columns():
    template = r'%>s|%D "%{User-Agent}i" %t %v:%p %b "%r" %u <%{Referer}i> %a'
    logged = (
        r'200|250000 "Example Agent/1.0" [05/Mar/2024:10:00:00 +0530] WWW.Example.com:443 512 '
        r'"GET /caf\xc3\xa9?a=1&b=2 HTTP/2.0" editor <https://search.example/> 2001:db8::7'
    )
    frame = logmap.scan(write_log("a.log", [logged]), log_format=template)
    assert frame.collect().to_dicts() == [EVERY_COLUMN]


def test_iis_gives_all_fourteen_columns():
    frame = requests(
        "#Fields: date time s-port cs-host cs-method cs-uri-stem cs-uri-query cs-username c-ip "
        "cs-version cs(User-Agent) cs(Referer) sc-status sc-bytes time-taken\r",
        "2024-03-05 04:30:00 443 www.example.com GET /café a=1&b=2 editor 2001:db8::7 "
        "HTTP/2.0 Example+Agent/1.0 https://search.example/ 200 512 250\r",
    )
    assert frame.to_dicts() == [EVERY_COLUMN]
    assert frame.schema == REQUEST_SCHEMA


CLOUDFRONT = {
    "date": "2024-03-05",
    "time": "04:30:00",
    "sc-bytes": "512",
    "c-ip": "2001:db8::7",
    "cs-method": "GET",
    "cs-uri-stem": "/caf%25C3%25A9",
    "sc-status": "200",
    "cs(Referer)": "https://search.example/",
    "cs(User-Agent)": "Example%20Agent/1.0",
    "cs-uri-query": "a=1&b=2",
    "x-host-header": "www.example.com",
    "cs(Host)": "d1.cloudfront.net",
    "cs-protocol": "https",
    "time-taken": "0.250",
    "cs-protocol-version": "HTTP/2.0",
}


@pytest.mark.parametrize("without", [["timestamp(ms)"], ["date", "time"], []])
@pytest.mark.parametrize("is_json", [True, False])
def test_cloudfront_with_the_fields_that_its_owner_chose(without, is_json):
    entry = CLOUDFRONT | {"timestamp(ms)": "1709613000000"}
    entry = {name: value for name, value in entry.items() if name not in without}
    as_w3c = ["#Version: 1.0", "#Fields: " + " ".join(entry), "\t".join(entry.values())]
    frame = requests(*([json.dumps(entry)] if is_json else as_w3c))
    assert frame.to_dicts() == [EVERY_COLUMN | {"user": None}]


CLF = "[05/Mar/2024:10:00:00 +0530]"


@pytest.mark.parametrize(
    ("template", "logged"),
    [
        ('%h %t "%r" %s %>s', f'::1 {CLF} "GET /5%25?a=1 HTTP/1.1" 404 200'),
        ('%h %t %U %q "%r" %>s', f'::1 {CLF} /5% ?a=1 "GET /5%25?a=1 HTTP/1.1" 200'),
        ("%{c}h %{end}t %m %>U%q %s", f"::1 {CLF} GET /5%?a=1 200"),
        ("%h %{sec}t%{msec_frac}t %m %U%q %s", "::1 1709613000000 GET /5%?a=1 200"),
        ("%h %{%F %T}t %{usec_frac}t %m %U%q %s", "::1 2024-03-05 04:30:00 000000 GET /5%?a=1 200"),
        (
            '{"c":"$remote_addr","t":$msec,"m":"$request_method","u":"$uri","q":"$args","s":$status}',
            '{"c":"::1","t":1709613000.000,"m":"GET","u":"/5%","q":"a=1","s":200}',
        ),
        (
            '{"c":"$remote_addr","t":$msec,"m":"$request_method","uri":"$request_uri","q":"$args","s":$status}',
            '{"c":"::1","t":1709613000.000,"m":"GET","uri":"/5%25?a=1","q":"a=1","s":200}',
        ),
        (None, '{"ip":"::1","ts":1709613000,"method":"GET","uri":"/5%25?a=1","args":"a=1","status":200}'),
        (None, '{"ts":"2024/03/05 04:30:00.000","request":{"remote_ip":"::1","method":"GET","uri":"/5%25?a=1"},"status":200}'),
    ],
)  # fmt: skip
def test_other_ways_to_log_one_request(template, logged):
    frame = logmap.scan(write_log("a.log", [logged]), log_format=template)
    row = frame.select("client", "time", "method", "path", "query", "status").collect().row(0)
    assert row == ("::1", EVERY_COLUMN["time"], "GET", "/5%25", "a=1", 200)


def test_what_a_log_lacks_is_null():
    row = requests('203.0.113.7 - - [05/Mar/2024:10:00:00 +0000] "GET /a" 200 5').row(0, named=True)
    lacking = {"user", "host", "scheme", "query", "protocol", "referrer", "agent", "duration"}
    assert {name for name, value in row.items() if value is None} == lacking


def test_fields_change_in_the_middle_of_a_file():
    frame = requests(
        IIS_FIELDS,
        iis_line("/a"),
        "#Software: restarted",
        "#Fields: sc-status cs-uri-stem cs-method date time",
        "404 /b POST 2026-12-07 11:00:00",
    )
    assert frame.select("method", "path", "status").rows() == [
        ("GET", "/a", 200),
        ("POST", "/b", 404),
    ]


def test_an_iis_path_is_encoded_again():
    frame = requests(IIS_FIELDS, iis_line("/100%+a#b?c&d"), iis_line("/caf\udce9"))
    assert frame["path"].to_list() == ["/100%25%20a%23b%3Fc&d", "/caf%E9"]


def test_formats_are_told_apart_file_by_file():
    common = line("/a").partition(' "-"')[0]
    write_log("logs/1", [common])
    write_log("logs/2", [line("/b")])
    write_log("logs/3", ["example.com " + common])
    write_log("logs/4", [line("/b", vhost="example.com:443")])
    write_log("logs/5", [IIS_FIELDS, iis_line("/c")])
    summary = logmap.build("logs", base_url=BASE)
    assert [file.format for file in summary.files] == [
        *("Common", "Combined", "Common with vhost", "Combined with vhost", "IIS W3C")
    ]
    assert summary.bad_lines == 0


def test_a_file_may_mix_the_apache_formats():
    frame = requests(
        line("/a").partition(' "-"')[0],
        line("/b", vhost="example.com"),
        line("/c", user="two words"),
        line("/d").replace(" - - ", " ident name "),
    )
    assert frame.select("host", "client", "user", "agent").rows() == [
        (None, "203.0.113.7", None, None),
        ("example.com", "203.0.113.7", None, "Browser/1"),
        (None, "203.0.113.7", "two words", "Browser/1"),
        (None, "203.0.113.7", "name", "Browser/1"),
    ]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("http://Other.example:8080/a?b", ("other.example", "http", "/a", "b")),
        ("https://other.example", ("other.example", "https", "/", None)),
        ("/go?to=http://other.example/", (None, None, "/go", "to=http://other.example/")),
        ("/a b  ", (None, None, "/a%20b", None)),
        (r"/a\\\"b\x22", (None, None, "/a%5C%22b%22", None)),
        ("/a#part", (None, None, "/a", None)),
        ("/a?", (None, None, "/a", None)),
    ],
)
def test_a_target_is_cut_as_a_browser_would_send_it(target, expected):
    assert requests(line(target)).select("host", "scheme", "path", "query").row(0) == expected


@given(
    st.lists(st.datetimes(datetime(1971, 1, 1), datetime(2400, 1, 1)), min_size=1),
    st.integers(-14 * 60, 14 * 60),
)
@pytest.mark.slow
def test_times_are_read_in_utc(times, minutes):
    zone = timezone(timedelta(minutes=minutes))
    times = [time.replace(microsecond=0, tzinfo=zone) for time in times]
    lines = [f'::1 - - [{time:%d/%b/%Y:%H:%M:%S %z}] "GET / HTTP/1.1" 200 1' for time in times]
    assert requests(*lines)["time"].to_list() == times


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("07/Dec", "31/Nov"),
        ("07/Dec", "29/Feb"),
        ("Dec", "Dex"),
        (":10:", ":24:"),
        (" 200 ", " 2x0 "),
        (" 200 ", " 2000 "),
    ],
)
def test_an_impossible_time_or_status_is_a_bad_line(right, wrong, caplog):
    with caplog.at_level(logging.WARNING):
        assert len(requests(line("/a"), line("/b").replace(right, wrong))) == 1
    assert "access.log:2" in caplog.text


@pytest.mark.parametrize("clock", ["24:00:00", "10:60:00", "10:00:61", "10.00:00", "1a:00:00"])
def test_an_impossible_clock_is_noticed_among_times_of_the_same_day(clock):
    clocks = ["10:00:00", clock, "23:59:60", "23:59:59"]
    times = requests(*(line("/").replace("10:00:00", each) for each in clocks))["time"]
    assert times.dt.to_string("%d %T").to_list() == ["07 10:00:00", "08 00:00:00", "07 23:59:59"]


def test_sizes_and_agents_of_any_length():
    sizes = {"-": 0, "1x": None, "-1": None} | {str(10**n - 1): 10**n - 1 for n in range(18)}
    agents = ["a" * (57 + place) + '"' + "b" * 9 * place for place in range(len(sizes))]
    lines = [
        line("/", agent=agent.replace('"', '\\"')).replace("512", size)
        for size, agent in zip(sizes, agents, strict=True)
    ]
    found = requests(*lines).select("bytes", "agent").rows()
    assert found == list(zip(sizes.values(), agents, strict=True))


def test_every_line_is_accounted_for():
    too_long = line("/" + "a" * 3 * reader.MAX_LINE_BYTES)
    lines = [line("/a"), "", "  \r", "# note", "junk", too_long, line("/b")]
    write("access.log", b"\0" * 3_000_000 + log_bytes(lines) + b"203.0.113.7 - - [07/D")
    summary = logmap.build("access.log", base_url=BASE)
    counts = summary.lines, summary.requests, summary.bad_lines, summary.blank_and_header_lines
    assert counts == (8, 2, 3, 3)
    assert [bad.line for bad in summary.first_bad_lines] == [5, 6, 8]


@pytest.fixture
def blocks_read(monkeypatch):
    seen = []
    blocks = reader.Reader.blocks

    def spy(self, stream, format, fields, *rest):
        for block in blocks(self, stream, format, fields, *rest):
            seen.append(fields)
            yield block

    monkeypatch.setattr(reader, "BLOCK_BYTES", 4096)
    frame = logmap.scan(write_log("access.log", [line(f"/{n}") for n in range(20_000)]))
    monkeypatch.setattr(reader.Reader, "blocks", spy)
    return frame, seen


def test_head_reads_one_block(blocks_read):
    frame, seen = blocks_read
    assert seen == []
    assert frame.head(5).collect()["path"].to_list() == ["/0", "/1", "/2", "/3", "/4"]
    assert len(seen) == 1


def test_select_narrows_the_fields_cut(blocks_read):
    frame, seen = blocks_read
    assert frame.select("path").collect()["path"].to_list() == [f"/{n}" for n in range(20_000)]
    assert set(seen) == {(Field.PATH,)}


def test_filters_limits_and_counts_agree_with_an_eager_frame(blocks_read):
    frame, _ = blocks_read
    eager = frame.collect()
    sevens = pl.col("path").str.ends_with("7")
    for query in (
        lambda rows: rows.filter(sevens).head(900).select("status"),
        lambda rows: rows.head(900).filter(sevens),
        lambda rows: rows.select(pl.len()),
        lambda rows: rows.tail(3),
    ):
        assert query(frame).collect().equals(query(eager))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (
            "Mon Dec  7 10:00:00 2026 0 203.0.113.7 404 /home/a/b.php a _ o r ann ftp 1 * c",
            "not an access log: it is an FTP transfer log",
        ),
        ("Backup finished", "not an access log"),
    ],
)
def test_a_file_that_is_plainly_no_access_log_is_skipped_in_plain_words(text, why):
    write_log("logs/a.log", [line("/")])
    write_log("logs/other", [text] * 5)
    summary = logmap.build("logs", base_url="https://example.com/")
    assert (list(summary.skipped.values()), summary.warnings) == ([why], [])
