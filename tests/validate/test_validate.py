import gzip
import lzma
import random
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from lxml import etree

from logmap.jobs.validate import validate
from logmap.sitemap.validate.faults import KINDS
from logmap.web import http
from tests.support.helpers import ROOT
from tests.support.sitemaps import (
    BYTE_LIMIT,
    EVERY_ELEMENT,
    IMAGE,
    NEWS,
    SITE,
    index,
    links,
    mutate,
    url,
    urlset,
    write,
)


def faults(content, **options):
    return validate(write("sitemap.xml", content), **options).faults.select("line", "kind").rows()


def places(report):
    return report.faults.select("file", "line", "kind").rows()


VIDEO = (
    f"<v:video><v:thumbnail_loc>{SITE}/t</v:thumbnail_loc><v:title/><v:description/>%s</v:video>"
)
URL_KINDS = {"not_a_url", "escaping", "too_long"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("xsd", "document"),
    [(xsd, document) for xsd, documents in EVERY_ELEMENT.items() for document in documents],
    ids=["core", "image-mobile-link", "news", "video", "index"],
)
def test_it_agrees_with_the_xsds(shared, xsd, document):
    schema = etree.XMLSchema(file=str(shared / "xsd" / xsd))
    chance = random.Random(1)
    verdicts = set()
    for number in range(40):
        root = etree.fromstring(document)
        if number:
            mutate(chance, root)
        content = etree.tostring(root)
        kinds = {kind for _, kind in faults(content)}
        valid = schema.validate(etree.fromstring(content))
        verdicts.add(valid)
        # The XSDs let through much that is not a URL, so only one direction holds for URLs.
        assert "schema" not in kinds if valid else kinds & {"schema", *URL_KINDS}, content
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("entry", "kind"),
    [
        (url("/a b"), "escaping"),
        (url("/café"), "escaping"),
        (url("/%zz"), "escaping"),
        (url("/?a=1&amp;amp;b=2"), "escaping"),
        (url("/" + "a" * (2047 - len(SITE))), "too_long"),
        (url("example.com/page"), "not_a_url"),
        (url("http://example.com/"), "scope"),
        (url("https://example.com.example.org/"), "scope"),
        (url("https://example.com:8443/"), "scope"),
        (url("/~first"), "duplicate"),
        (url("HTTPS://EXAMPLE.com:443/a/../%7efirst"), "duplicate"),
        (url("/a", "<lastmod>2999-01-01</lastmod>"), "future_date"),
        (url("/a", "<lastmod>2020-01-01T10:00:00</lastmod>"), "no_zone"),
        (url("/a", "<lastmod>2020-01</lastmod>"), "schema"),
        (url("/a", "<priority>1</priority><changefreq>daily</changefreq>"), "schema"),
        (url("/a", links("/unlisted")), "hreflang"),
        (url("/a", links("/a", "/~first")), "hreflang"),
        (url("/a", VIDEO % ""), "video"),
        pytest.param(url("/a", IMAGE * 1001), "too_many", id="images"),
        (url("/?a=1&b=2"), "malformed"),
        (url("/&nbsp;"), "malformed"),
        (url("https://example.com:99999/"), "not_a_url"),
    ],
)
def test_a_fault_has_its_kind_and_line(entry, kind):
    assert faults(urlset(url("/~first"), entry, url("/last"))) == [(3, kind)]


def test_what_is_just_within_the_rules_passes():
    in_kiritimati = datetime.now(UTC) + timedelta(hours=14)
    content = urlset(
        url("/" + "a" * (2046 - len(SITE))),
        url("/caf%C3%A9?a=1&amp;b=2", IMAGE * 1000),
        url("/today", f"<lastmod>{in_kiritimati:%Y-%m-%d}</lastmod>"),
        url("/now", f"<lastmod>{in_kiritimati:%Y-%m-%dT%H:%M:%S}+14:00</lastmod>"),
        url("/file", VIDEO % f"<v:content_loc>{SITE}/c</v:content_loc>"),
        url("/player", VIDEO % f"<v:player_loc>{SITE}/p</v:player_loc>"),
        url("/en", links("/en", "/de", "/unlisted")),
        url("/de", links("/en", "/de")),
        *(url(f"/news/{number}", NEWS) for number in range(1000)),
    )
    assert faults(b"\xef\xbb\xbf" + content) == []


def test_the_entry_past_a_limit_is_a_fault():
    assert faults(urlset(*(url(f"/{n}", NEWS) for n in range(1001)))) == [(1002, "too_many")]
    assert faults(urlset(*(url(f"/{n}") for n in range(50_001)))) == [(50_002, "too_many")]


def test_lines_are_right_late_in_a_long_file():
    late = "<url>\n<lastmod>\nsoon\n</lastmod>\n<m:mobile a='1'/>\n</url>"
    assert faults(urlset("\n" * 70_000 + late)) == [
        (line, "schema") for line in (70_002, 70_003, 70_006)
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", [(1, "schema")]),
        (urlset(), [(1, "schema")]),
        (b"<html><body/></html>", [(1, "html")]),
        (f"<urlset>{url('/')}</urlset>".encode(), [(1, "schema")]),
        (b'<!DOCTYPE a [<!ENTITY b "c">]>' + urlset(url("/&b;")), [(1, "malformed")]),
        (b"<!DOCTYPE a [%b;]>" + urlset(url("/&c;")), [(1, "malformed")]),
        (urlset(url("/")).decode().encode("utf-16"), [(1, "encoding")]),
        (b'<?xml version="1.0" encoding="ISO-8859-1"?>' + urlset(url("/")), [(1, "encoding")]),
        (urlset(url("/é")).decode().encode("latin-1"), [(2, "encoding"), (2, "escaping")]),
        (gzip.compress(urlset(url("/")))[:10], [(1, "unreadable")]),
        (lzma.compress(urlset(url("/"))), []),
        (f"{SITE}/a\r\n\r\n/b\r\n{SITE}/a\r\n".encode(), [(3, "not_a_url"), (4, "duplicate")]),
    ],
    ids=[
        *(
            "empty",
            "no-urls",
            "html",
            "no-namespace",
            "entities",
            "undeclared",
            "utf-16",
            "declared",
        ),
        *("latin-1", "cut-gzip", "xz", "text"),
    ],
)
def test_whole_files(content, expected):
    assert faults(content) == expected


@pytest.mark.slow
def test_the_byte_limit_is_exact_and_stops_a_bomb():
    line = f"{SITE}/".encode()
    assert faults(line.ljust(BYTE_LIMIT)) == []
    assert faults(line.ljust(BYTE_LIMIT + 1)) == [(1, "too_big")]
    assert faults(gzip.compress(b" " * (1 << 20)) * 10_000) == [(1, "too_big")]
    assert faults(urlset("<a/>" * 10_000_000)) == [(1, "too_big")]


def test_a_base_url_sets_the_folder():
    content = urlset(url("/shop/a"), url("/shopping"), url("/shop/../b"))
    assert faults(content, base_url=f"{SITE}/shop") == [(3, "scope"), (4, "scope")]


def test_a_local_index_is_followed_to_local_files():
    write("a.xml.gz", gzip.compress(urlset(url("/en", links("/en", "/de")))))
    write("b.xml", urlset(url("/de", links("/en", "/de")), url("/en")))
    write("shop/c.txt", f"{SITE}/shop/a\n{SITE}/b".encode())
    names = ("a.xml.gz", "b.xml", "shop/c.txt", "gone.xml", "index.xml", "b.xml")
    report = validate(write("index.xml", index(*(f"{SITE}/{n}" for n in names))), base_url=SITE)
    assert places(report) == [
        ("index.xml", 5, "unreadable"),
        ("index.xml", 6, "nested_index"),
        ("index.xml", 7, "duplicate"),
        ("b.xml", 3, "duplicate"),
        (str(Path("shop/c.txt")), 2, "scope"),
    ]
    assert "a.xml.gz:2" in report.faults["message"][3]
    assert report.urls == 5


@pytest.fixture
def serve():
    """Start a server. Its `answers` map a path to a body, or to a function of the handler."""
    servers = []

    def start():
        site = SimpleNamespace(answers={}, requests=[])

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append((self.path, self.headers["User-Agent"]))
                answer = site.answers.get(self.path, lambda handler: handler.send_error(404))
                with suppress(ConnectionError):
                    answer(self) if callable(answer) else self.answer(200, {}, answer)

            def answer(self, status, headers, body=b""):
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        servers.append(server)
        site.url = f"http://127.0.0.1:{server.server_port}"
        return site

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def redirect(location):
    return lambda handler: handler.answer(301, {"Location": location})


def endless(handler):
    handler.answer(200, {})
    while True:
        handler.wfile.write(b" " * (1 << 20))


def encoded_bomb(handler):
    handler.answer(200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (2 * BYTE_LIMIT), 1))


def test_a_remote_index_is_followed_once_and_only_on_its_host(serve):
    site, other = serve(), serve()
    paths = ("/a%2Cb.xml.gz", "/a%2Cb.xml.gz", "/gone.xml", "/away.xml")
    site.answers.update(
        {
            "/old.xml": redirect("/index.xml"),
            "/index.xml": index(*(site.url + path for path in paths), f"{other.url}/b.xml"),
            "/a%2Cb.xml.gz": gzip.compress(urlset(url(f"{site.url}/"), url(f"{other.url}/"))),
            "/away.xml": redirect(f"{other.url}/b.xml"),
        }
    )
    assert places(validate(f"{site.url}/old.xml")) == [
        (f"{site.url}/index.xml", 3, "duplicate"),
        *((f"{site.url}/index.xml", line, "unreadable") for line in (4, 5, 6)),
        (f"{site.url}/index.xml", 6, "scope"),
        (f"{site.url}/a%2Cb.xml.gz", 3, "scope"),
    ]
    assert [path for path, _ in site.requests] == ["/old.xml", "/index.xml", *paths[1:]]
    assert all(agent.startswith("logmap/") for _, agent in site.requests)
    assert other.requests == []


def test_a_local_index_never_leads_to_the_network(serve):
    site = serve()
    assert faults(index(f"{site.url}/a.xml")) == [(2, "unreadable")]
    assert site.requests == []


@pytest.mark.parametrize("answer", [endless, encoded_bomb])
def test_a_response_is_dropped_past_the_byte_limit(serve, answer):
    site = serve()
    site.answers["/s.xml"] = answer
    assert validate(f"{site.url}/s.xml").counts == {"too_big": 1}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda handler: handler.answer(503, {}), "answered 503"),
        (lambda handler: handler.rfile.read(), "took too long"),
        (lambda handler: handler.answer(200, {"Content-Length": "99"}, b"<"), "not completed"),
        (redirect("/s.xml"), "redirects more than"),
    ],
    ids=["status", "silence", "cut-short", "loop"],
)
def test_a_failed_fetch_is_a_clear_error(serve, cli, monkeypatch, answer, cause):
    monkeypatch.setattr(http, "TOTAL_SECONDS", 1)
    site = serve()
    site.answers["/s.xml"] = answer
    outcome = cli("validate", f"{site.url}/s.xml")
    assert outcome.status == 1
    assert f"Can't fetch {site.url}/s.xml" in outcome.err
    assert cause in outcome.err


@pytest.mark.parametrize("start", [b"\n<!DOCTYPE html>", b'<?xml version="1.0"?><!-- a --><HTML>'])
def test_a_web_page_is_called_one(serve, cli, start):
    site = serve()
    site.answers["/s.xml"] = start + b"<head><meta charset=utf-8></head><p>Log in"
    assert "is an HTML page" in cli("validate", f"{site.url}/s.xml").out


def test_several_files_are_refused_clearly(cli):
    outcome = cli("validate", "a.xml", "b.xml")
    assert outcome.status == 2
    assert "takes one file or URL" in outcome.err


def test_exit_statuses(cli):
    assert cli("validate", write("good.xml", urlset(url("/")))).status == 0
    assert cli("validate", write("bad.xml", urlset())).status == 1
    assert cli("validate", "missing.xml").status == 1
    assert cli("validate", "good.xml", "--base-url", "example").status == 2


def test_the_terminal_shows_a_few_faults_as_plain_text_and_json_shows_all(cli):
    write("s.txt", "".join(f"{SITE}/\x1b[2J[bold]{n}\n" for n in range(2000)).encode())
    shown = cli("validate", "s.txt").out
    assert len(shown.splitlines()) < 20
    assert "2,000 faults" in shown
    assert "s.txt:1:" in shown
    assert r"/\x1b[2J[bold]0" in shown
    report = cli("validate", "s.txt", "--json").json
    assert (report["valid"], report["counts"]) == (False, {"escaping": 2000})
    assert [fault["line"] for fault in report["faults"]] == list(range(1, 2001))


def test_every_kind_is_documented():
    page = (ROOT / "docs" / "validate.md").read_text()
    assert [kind for kind in KINDS.categories if f"`{kind}`" not in page] == []


@pytest.mark.parametrize(
    ("address", "is_hinted"),
    [
        ("www.example.com/sitemap.xml", True),
        ("example.com:8443/maps/sitemap.xml", True),
        ("www.example.com", True),
        ("sitemap.xml", False),
        ("public/sitemap.xml", False),
        ("../sitemap.xml", False),
        ("folder.example/sitemap.xml", False),
    ],
)
def test_a_url_without_its_scheme_gets_a_hint(cli, address, is_hinted):
    Path("folder.example").mkdir()
    outcome = cli("validate", address)
    assert (outcome.status, f"https://{address}" in outcome.err) == (1, is_hinted)
