"""The guess follows a site that moved, and passes over names that are no other site."""

import gzip

import pytest

import logmap
from logmap.reading import samples
from tests.support.helpers import BASE, line, locations, log_bytes, write, write_log

OLD = "http://example.com/"
PAGES = ["/", "/about", "/contact", "/news"]


def visits(origin, count, start=0, vhost="", status=200, clients=50):
    """A request a minute from the hour `start`, each referred by another page of `origin`."""
    return [
        line(
            PAGES[n % 4],
            status,
            hours=start + n / 60,
            referrer=origin[:-1] + PAGES[n % 4 - 1] if origin else "-",
            vhost=vhost,
            client=f"203.0.113.{n % clients}",
        )
        for n in range(count)
    ]


def site_of(logs, **options):
    return logmap.build(logs, dry_run=True, **options).site


@pytest.mark.parametrize("name", ["a.log", "a.log.gz"])
@pytest.mark.parametrize("new", [BASE, "https://www.example.com/"])
def test_a_move_to_https_late_in_one_log(monkeypatch, name, new):
    monkeypatch.setattr(samples, "SAMPLE_SIZES", (100,))
    text = log_bytes(visits(OLD, 9000) + visits(new, 700, start=200))
    assert site_of(write(name, gzip.compress(text) if name.endswith("gz") else text)) == new


@pytest.mark.parametrize("after", [0, 300])
def test_a_larger_http_log_that_has_ended_or_only_redirects(after):
    write_log("logs/access_log.1", visits(OLD, 2000))
    write_log("logs/access_log", visits(OLD, after, start=100, status=301))
    write_log("logs/access_ssl_log", visits(BASE, 300, start=100))
    assert site_of("logs") == BASE
    logmap.build("logs", output="{site}.xml")
    assert BASE in locations("example.com.xml")


def test_each_of_several_sites_is_offered_under_its_latest_address():
    write_log("logs/a.log.1", visits(OLD, 2000))
    write_log("logs/a.log", visits(BASE, 300, start=100))
    write_log("logs/b.log", visits("https://example.org/", 900))
    with pytest.raises(logmap.LogmapError) as raised:
        site_of("logs")
    assert raised.value.hint.endswith(f"Candidates: {BASE} https://example.org/")


def test_the_newest_rotation_is_known_by_its_times():
    write_log("logs/s-Dec-2026", visits(OLD, 2000))
    write_log("logs/s-Apr-2027", visits(BASE, 900, start=3000))
    write_log("logs/s-Jan-2027", visits(OLD, 2000, start=700))
    assert site_of("logs") == BASE


def test_the_port_shows_a_move_where_there_are_no_referrers():
    lines = visits("", 900, vhost="example.com:80") + visits("", 600, 50, "example.com:443")
    log = write_log("a.log", lines)
    assert site_of(log) == BASE
    logmap.build(log, output="{site}.xml")
    assert BASE in locations("example.com.xml")


def test_a_few_visits_over_https_are_no_move():
    write_log("logs/access_log", visits(OLD, 600))
    write_log("logs/access_ssl_log", visits(BASE, 20, start=9.9))
    assert site_of("logs") == OLD


@pytest.mark.parametrize(("clients", "site"), [(50, "https://www.example.com/"), (1, BASE)])
def test_a_move_to_www_needs_several_visitors(clients, site):
    later = visits("https://www.example.com/", 600, start=100, clients=clients)
    assert site_of(write_log("a.log", visits(BASE, 2000) + later)) == site


def test_a_sitemap_does_not_go_back_to_http():
    logmap.build(write_log("a.log", visits(BASE, 20)))
    assert logmap.build(write_log("a.log", visits(OLD, 20))).site == BASE


def with_other(name, requests, site="example.com", hours=1):
    """A log of a busy site, whose last lines are another host's paths and sizes."""
    own = [*visits("", 4000, vhost=f"{site}:443"), line("/a.css", vhost=f"{site}:443")]
    others = [line(path, size=size, hours=hours, vhost=f"{name}:443") for path, size in requests]
    return write_log("a.log", own + others)


@pytest.fixture(params=["sample", "count"])
def seen_in(request, monkeypatch):
    """The other host is in the sample, or is first met in the whole count."""
    if request.param == "count":
        monkeypatch.setattr(samples, "SAMPLE_SIZES", (1,))


@pytest.mark.parametrize(
    ("name", "requests"),
    [
        ("alias.example", [("/", 520), ("/about", 530), ("/a.css", 512)]),
        ("s123456789.hoster.example", [("/defaultsite", 300)]),
        ("webmail.example.com", [("/inbox", 9000)]),
    ],
)
def test_an_alias_is_no_rival_and_its_lines_stay_out(seen_in, name, requests):
    summary = logmap.build(with_other(name, requests))
    assert (summary.site, summary.other_hosts) == (BASE, [name])
    assert locations() == [BASE + path[1:] for path in PAGES]
    assert sum(page.hits for page in summary.top_pages) == 4000


@pytest.mark.parametrize(
    ("requests", "options"),
    [
        pytest.param([("/shop", 512)], {}, id="a page of its own"),
        pytest.param([("/shop", 512), *[("/a.css", 512)] * 50], {}, id="the same platform"),
        pytest.param([("/", 9000), ("/about", 7000)], {}, id="the same paths"),
        pytest.param([("/", 512), ("/own.css", 512)], {}, id="a single page"),
        pytest.param([("/about", 512)] * 900, {}, id="a busy twin"),
        pytest.param([("/about", 512)], {"hours": 99}, id="where the site has just moved"),
        pytest.param([("/about", 512)], {"site": "dev.other.example"}, id="before its launch"),
        pytest.param([("/about", 512)], {"site": "shop.herokuapp.com"}, id="a new domain"),
    ],
)
def test_what_may_be_a_real_site_is_still_a_rival(seen_in, requests, options):
    with pytest.raises(logmap.UsageError, match=r"several sites.*//other\.example"):
        site_of(with_other("other.example", requests, **options))


@pytest.mark.parametrize(
    ("origin", "path"), [("vps.example.com", "/.well-known/a"), ("cpanel.example.com", "/login")]
)
def test_the_log_of_a_host_with_no_site_is_skipped(origin, path):
    write_log("logs/access_log", visits(BASE, 40))
    write_log("logs/other/access_log", [line("/"), line(path, referrer=f"http://{origin}{path}")])
    summary = logmap.build("logs")
    assert (summary.site, summary.requests, len(summary.skipped)) == (BASE, 40, 1)
