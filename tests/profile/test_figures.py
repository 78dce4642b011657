"""The report's figures, against what the logs were made from and against GoAccess."""

import gzip
import json
import math
import random
import shutil
import subprocess
from collections import Counter
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

import logmap
from logmap.logs import pieces
from logmap.report.ranking import Order, Ranking
from logmap.traffic import sketches, spill, tally
from logmap.traffic.networks import networks
from tests.support.helpers import (
    IIS_FIELDS,
    MONDAY,
    ROOT,
    iis_line,
    line,
    snapshot,
    write,
    write_log,
)

GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
CHROME = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36"
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1"
AGENTS = {
    CHROME: ("People", "Chrome", "Windows"),
    f"{CHROME} Edg/141.0.0.0": ("People", "Edge", "Windows"),
    IPHONE: ("People", "Safari", "iOS"),
    GOOGLEBOT: ("Search crawlers", "Googlebot", None),
    "Mozilla/5.0 (compatible; GPTBot/1.2; +https://openai.com/gptbot)": (
        "AI crawlers",
        "GPTBot",
        None,
    ),
    "Mozilla/5.0 (compatible; ClaudeBot/1.0)": ("AI crawlers", "ClaudeBot", None),
    "curl/8.5.0": ("Other bots", "curl", None),
    "-": ("No user agent", None, None),
}
TIMED = '%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i" %D'


def made_up_requests(count=6000):
    rng = random.Random(1)
    return [
        {
            "time": MONDAY + timedelta(seconds=rng.randrange(14 * 86400)),
            "network": f"10.0.{rng.randrange(150)}",
            "machine": rng.randrange(1, 20),
            "method": rng.choice(["GET", "GET", "HEAD", "POST"]),
            "path": f"/s{rng.randrange(5)}/{int(400 ** rng.random())}{rng.choice(['', '.png'])}",
            "query": rng.choice(["", f"?token=secret{rng.random()}"]),
            "status": rng.choice([200, 200, 200, 304, 301, 403, 404, 500]),
            "bytes": rng.randrange(1 << 31),
            "referrer": rng.choice(["-", "https://a.example/x", "http://www.b.example/"]),
            "agent": rng.choice(list(AGENTS)),
            "duration": int(10 ** rng.uniform(2, 7)),
        }
        for _ in range(count)
    ]


def lines_of(requests):
    template = '{network}.{machine} - - [{time:%d/%b/%Y:%H:%M:%S} +0000] "{method} {path}{query} HTTP/1.1" {status} {bytes} "{referrer}" "{agent}" {duration}'
    return [template.format(**each) for each in requests]


def profile(*lines, **options):
    return logmap.profile(write_log("access.log", lines), **options)


def pairs(report, id, value="requests"):
    panel = report.panel(id)
    return [(row[panel.columns[0].key], row[value]) for row in panel.rows]


def top(names):
    return sorted(Counter(names).items(), key=lambda pair: (-pair[1], pair[0]))[:100]


def figures(report):
    return [asdict(panel) for panel in report.panels if panel.id != "files"]


@pytest.fixture(scope="module")
def requests():
    return made_up_requests()


@pytest.fixture(scope="module")
def report(requests, tmp_path_factory):
    log = write_log(tmp_path_factory.mktemp("logs") / "access.log", lines_of(requests))
    return logmap.profile(log, log_format=TIMED)


def test_totals_and_times(report, requests):
    assert (report.counted, report.bytes) == (6000, sum(each["bytes"] for each in requests))
    assert report.status == Counter(str(each["status"]) for each in requests)
    assert report.first == f"{min(each['time'] for each in requests).isoformat()}Z"
    starts = (each["time"].replace(hour=each["time"].hour // 6 * 6) for each in requests)
    assert pairs(report, "timeline") == sorted(
        Counter(f"{t:%Y-%m-%dT%H}:00:00Z" for t in starts).items()
    )
    assert sum(n for _, n in pairs(report, "timeline", "server_errors")) == report.status["500"]
    week = {
        (row["weekday"], f"{h:02}"): row[f"{h:02}"]
        for row in report.panel("week").rows
        for h in range(24)
    }
    assert week == Counter((f"{each['time']:%a}", f"{each['time']:%H}") for each in requests)
    assert pairs(report, "methods") == top(each["method"] for each in requests)


def test_urls(report, requests):
    served = [each["path"] for each in requests if each["status"] in (200, 304)]
    exact = {(each["path"], each["status"]) for each in requests if not each["query"]}

    def url(request):
        is_doubted = request["path"] in served and (request["path"], request["status"]) not in exact
        return request["path"] + "?…" * is_doubted

    assert pairs(report, "pages") == top(path for path in served if "." not in path)
    assert pairs(report, "assets") == top(path for path in served if "." in path)
    assert report.panel("assets").total_rows == len({path for path in served if "." in path})
    assert pairs(report, "sections") == top(path[:4] for path in served)
    for id, status in {
        "not_found": 404,
        "redirects": 301,
        "refused": 403,
        "server_errors": 500,
    }.items():
        assert pairs(report, id) == top(url(each) for each in requests if each["status"] == status)
    links = [
        (url(r), r["referrer"]) for r in requests if r["status"] == 404 and r["referrer"] != "-"
    ]
    found = report.panel("broken_links").rows
    assert [((row["url"], row["referrer"]), row["requests"]) for row in found] == top(links)


def test_audience(report, requests):
    agents = [AGENTS[each["agent"]] for each in requests]
    assert pairs(report, "people_and_bots") == top(kind for kind, _, _ in agents)
    assert pairs(report, "systems") == top(system for _, _, system in agents if system)
    panels = {
        "browsers": "People",
        "search_crawlers": "Search crawlers",
        "ai_crawlers": "AI crawlers",
        "other_bots": "Other bots",
    }
    for id, wanted in panels.items():
        assert pairs(report, id) == top(name for kind, name, _ in agents if kind == wanted)
    assert pairs(report, "clients") == top(f"{each['network']}.0/24" for each in requests)
    sites = {"https://a.example/x": "a.example", "http://www.b.example/": "b.example"}
    assert pairs(report, "referrers") == top(
        sites[r["referrer"]] for r in requests if r["referrer"] in sites
    )


def test_estimates_are_within_their_stated_error(report, requests):
    def assert_near(panel, row, key, truth):
        error = next(column.error for column in panel.columns if column.key == key)
        assert row[key] == pytest.approx(truth, rel=error)

    totals, slowest = report.panel("totals"), report.panel("slowest")
    people = [each for each in requests if AGENTS[each["agent"]][0] == "People"]
    for key, some in (("clients", requests), ("visitors", people)):
        assert_near(totals, totals.rows[0], key, len({(r["network"], r["machine"]) for r in some}))
    assert len(slowest.rows) == 100
    for row in slowest.rows:
        times = sorted(each["duration"] / 1e6 for each in requests if each["path"] == row["url"])
        for percent in (50, 95, 99):
            assert_near(
                slowest, row, f"p{percent}", times[math.ceil(len(times) * percent / 100) - 1]
            )


@pytest.mark.parametrize("count", [1, 40, 30_000, 500_000])
def test_distinct_counts_hold_at_any_size(count):
    names = pl.select(pl.format("10.{}", pl.int_range(count))).to_series()
    estimate = sketches.count_distinct(pl.DataFrame(sketches.registers(names)))
    assert estimate == pytest.approx(count, rel=sketches.DISTINCT_ERROR)


@pytest.mark.slow
def test_neither_order_nor_spilling_changes_the_report(requests, monkeypatch):
    sitemap = write("sitemap.txt", "".join(f"https://example.com/s1/{n}\n" for n in range(300)))
    expected = figures(profile(*lines_of(requests), log_format=TIMED, sitemap=sitemap))
    monkeypatch.setattr(pieces, "PIECE_BYTES", 400_000)
    monkeypatch.setattr(tally, "MAX_SPILLING_DICTIONARY_BYTES", 1)
    monkeypatch.setattr(spill, "MAX_ROWS_IN_MEMORY", 3)
    monkeypatch.setattr(spill, "PARTITIONS", 5)
    spills = []
    monkeypatch.setattr(
        tally, "spill", lambda *given: spills.append(spill.spill(*given)) or spills[-1]
    )
    assert (
        figures(profile(*lines_of(requests[::-1]), log_format=TIMED, sitemap=sitemap)) == expected
    )
    assert {each.key for each in spills} >= {"path", "client", "section", "agent"}
    assert not any(path.exists() for each in spills for path in each.files.values())


@pytest.mark.slow
def test_a_finished_table_that_is_too_large_to_rank_whole_moves_to_disk(
    report, requests, monkeypatch
):
    monkeypatch.setattr(tally, "MAX_ROWS_AT_LAST", 100)
    monkeypatch.setattr(tally, "SPILLED_AT_ONCE", 1000)
    keys = []
    monkeypatch.setattr(tally, "spill", lambda *given: keys.append(given[1]) or spill.spill(*given))
    assert figures(profile(*lines_of(requests), log_format=TIMED)) == figures(report)
    assert {"path", "client"} <= {*keys}


@pytest.mark.parametrize("by", [("requests",), ("requests", "bytes")])
def test_a_ranking_keeps_the_first_rows_of_all_its_partitions(by):
    rng = random.Random(4)
    rows = [
        (f"/{n}", int(4 ** rng.random()), rng.randrange(3)) for n in rng.sample(range(900), 900)
    ]
    frame = pl.DataFrame(rows, ["url", "requests", "bytes"], orient="row")
    for limit in (1, 20, 400):
        ranking = Ranking(Order("url", by), limit)
        for some in frame.iter_slices(70):
            ranking.add(some)
        expected = sorted(rows, key=lambda row: (*(-it for it in row[1 : 1 + len(by)]), row[0]))
        assert (ranking.rows().kept.rows(), ranking.rows().total) == (expected[:limit], 900)


@pytest.mark.slow
def test_a_state_adds_up_to_the_same_report_and_holds_no_address(report, requests):
    lines = lines_of(requests)
    profile(*lines[:2500], log_format=TIMED, state="state")
    second = profile(*lines, log_format=TIMED, state="state")
    Path("access.log").write_text("")
    third = logmap.profile("access.log", log_format=TIMED, state="state")
    assert (second.lines, third.lines, third.counted) == (3500, 0, 6000)
    assert figures(second) == figures(third) == figures(report)
    stored = str([pl.read_parquet(path).rows() for path in Path("state").rglob("*.parquet")])
    assert "secret" not in stored
    assert not any(f"{each['network']}.{each['machine']}" in stored for each in requests[:50])
    with pytest.raises(logmap.UsageError, match="networks"):
        logmap.profile("access.log", state="state", show_clients=True)


def test_a_period(cli):
    log = write_log("access.log", [line("/", hours=hours) for hours in (0, 24, 48)])
    day = cli("profile", log, "--since", "2026-12-08", "--until", "2026-12-08", "--json").json
    assert [day[key] for key in ("lines", "counted", "bytes", "status")] == [3, 1, 512, {"200": 1}]
    nothing = cli("profile", log, "--since", "2030-01-01", "--html", "report.html")
    assert (nothing.status, "No requests" in nothing.out) == (0, True)


def test_a_lost_day_is_a_gap_and_a_quiet_night_is_not():
    open_hours = [hours for hours in range(24 * 7) if hours % 24 < 12 and hours // 24 != 3]
    report = profile(*[line("/", hours=hours) for hours in open_hours] * 30)
    gap = {"start": "2026-12-09T21:00:00Z", "end": "2026-12-11T10:00:00Z", "seconds": 37 * 3600}
    assert report.panel("gaps").rows == [gap]


def test_a_panel_names_the_field_that_it_lacks(cli):
    log = write_log("u_ex.log", ["#Fields: cs-uri-stem sc-status", "/a 200", "/A 200"])
    report = logmap.profile(
        log, html="report.html", sitemap=write("s.txt", "https://example.com/a")
    )
    needs = {"timeline": "%t", "hosts": "%v", "slowest": "%D", "clients": "%h", "methods": "%r"}
    needs |= {"browsers": "User-Agent", "never_crawled": "User-Agent", "broken_links": "Referer"}
    assert [id for id, field in needs.items() if field not in report.panel(id).needs] == []
    assert "cs(Referer)" in cli("profile", log, "--panel", "referrers").out


def test_urls_name_their_host_where_there_are_several():
    report = profile(line("/", vhost="a.example:443"), *[line("/", vhost="b.example:443")] * 2)
    assert pairs(report, "hosts") == [("b.example", 2), ("a.example", 1)]
    assert pairs(report, "pages") == [("b.example/", 2), ("a.example/", 1)]


def test_bad_lines_are_counted_by_file():
    write_log("logs/a.log", [line("/")] * 3)
    write_log("logs/b.log", [line("/"), "rubbish", line("/")])
    assert pairs(logmap.profile("logs"), "files", "bad_lines") == [
        (str(Path("logs/b.log")), 1),
        (str(Path("logs/a.log")), 0),
    ]


def test_clients_and_query_values_show_only_when_asked_for(cli):
    referrer = "https://user:hush1@a.example/x;sid=hush2?q=hush3#hush4"
    lines = [
        line("/a;jsessionid=hush5?key=hush6&user=777123&id=hush9&page=2", 404, referrer=referrer),
        line("/b%3Ftoken%3Dhush8"),
    ]
    log = write_log("access.log", [*lines, "203.0.113.7 GET /?hush7"])
    shown = cli("profile", log, "--html", "r.html").out + cli("profile", log, "--json").out
    shown += Path("r.html").read_text()
    assert [text for text in ("hush", "777123", "203.0.113.7") if text in shown] == []
    asked = logmap.profile(log, show_clients=True, keep_query="page")
    assert pairs(asked, "clients") == [("203.0.113.7", 2)]
    assert pairs(asked, "not_found") == [("/a;jsessionid=?page=2", 1)]


@pytest.mark.parametrize("state", [None, pytest.param("state", marks=pytest.mark.slow)])
def test_a_referrer_that_is_an_address_is_masked_like_a_client(state):
    hosts = ["198.51.100.23:8080", "me@198.51.100.42", "[2001:db8:1:2::9]", "198.51.100.7.example"]
    lines = [line("/a", 404, referrer=f"http://{host}/x") for host in hosts]
    report = profile(*lines, state=state)
    sites = [("198.51.100.0/24", 2), ("198.51.100.7.example", 1), ("2001:db8:1::/48", 1)]
    assert pairs(report, "referrers") == sites
    assert [row["referrer"] for row in report.panel("broken_links").rows] == [
        "http://(address)/x",
        "http://(address):8080/x",
        "http://198.51.100.7.example/x",
    ]
    stored = str([pl.read_parquet(path).rows() for path in Path("state").rglob("*.parquet")])
    assert "100.23" not in stored
    asked = profile(*lines, show_clients=True)
    assert ("198.51.100.23", 1) in pairs(asked, "referrers")
    assert ("/a", "http://198.51.100.42/x") in pairs(asked, "broken_links", "referrer")


def test_a_state_forgets_a_parameter_that_is_no_longer_kept():
    first = profile(line("/a?token=secret"), state="state", keep_query="token")
    assert pairs(first, "pages") == [("/a?token=secret", 1)]
    assert pairs(profile(line("/a", hours=24), state="state"), "pages") == [("/a", 2)]


@pytest.mark.slow
def test_a_state_forgets_an_id_that_is_no_number_once_it_is_no_longer_kept():
    profile(line("/a?id=secret"), line("/a?id=7"), state="state", keep_query="id")
    later = profile(line("/a", hours=24), state="state")
    assert pairs(later, "pages") == [("/a", 2), ("/a?id=7", 1)]


def test_a_version_1_state_opens_whole_and_takes_new_lines():
    """The state's README lists the requests that it holds."""
    shutil.copytree(ROOT / "tests/nightly/state_v1/profile", "state")
    new = line("/a", hours=30, agent=GOOGLEBOT, referrer="https://news.example.org/")
    for _ in range(2):
        report = profile(new, state="state")
        assert (report.counted, report.status) == (7, {"200": 6, "404": 1})
        assert pairs(report, "pages") == [("/a", 3), ("/gone", 2)]
        kinds = [("People", 4), ("Search crawlers", 2), ("AI crawlers", 1)]
        assert pairs(report, "people_and_bots") == kinds
        assert ("news.example.org", 2) in pairs(report, "referrers")
        assert pairs(report, "broken_links") == [("/missing", 1)]


@pytest.mark.parametrize("state", [None, "state"])
def test_numbered_pages_are_told_apart_and_audited(state):
    numbered = ["/?cat=4", "/?p=12", "/?page_id=3", "/item?id=9"]
    others = ["/?p=hush1", "/?p=12&token=hush2", "/?user=777123", "/?ID=777124"]
    listed = [*numbered, "/?p=77", "/?p=78"]
    report = profile(
        *(line(target, agent=GOOGLEBOT) for target in numbered + others),
        line("/?p=77", 404),
        sitemap=write("s.txt", "".join(f"https://example.com{each}\n" for each in listed)),
        **({"state": state} if state else {}),
    )
    assert dict(pairs(report, "pages")) == dict.fromkeys(numbered, 1) | {"/": 3, "/?p=12": 2}
    assert pairs(report, "not_found") == pairs(report, "listed_broken") == [("/?p=77", 1)]
    assert pairs(report, "never_crawled") == [("/?p=77", 1), ("/?p=78", 0)]
    assert "Not checked" not in report.panel("audit").note
    assert "hush" not in str(report) and "77712" not in str(report)


def test_iis_ignores_the_case_of_a_parameters_name_but_not_of_its_value():
    queries = ["ID=5", "id=5", "Sku=aB", "sku=aB", "sku=ab"]
    listed = ["/P.aspx?Id=5", "/P.aspx?SKU=aB"]
    report = profile(
        "#Software: Microsoft Internet Information Services 10.0",
        IIS_FIELDS,
        *(iis_line("/p.aspx", query, 404) for query in queries),
        keep_query="sku",
        sitemap=write("s.txt", "".join(f"https://example.com{each}\n" for each in listed)),
    )
    missing = [("/p.aspx?id=5", 2), ("/p.aspx?sku=aB", 2), ("/p.aspx?sku=ab", 1)]
    assert pairs(report, "not_found") == missing
    assert pairs(report, "listed_broken") == [(each, 2) for each in listed]


def test_a_referrer_is_an_echo_only_if_its_whole_path_is_the_same():
    referrers = ["https://example.com/pricing", "/pricing", "https://example.com/en/pricing"]
    report = profile(*(line("/pricing", 404, referrer=each) for each in referrers))
    assert pairs(report, "broken_links", "referrer") == [("/pricing", referrers[-1])]


def test_an_article_with_the_name_of_a_script_is_a_page():
    report = profile(line("/wiki/Node.js"), line("/js/node.js"), line("/robots.txt"))
    assert pairs(report, "pages") == [("/wiki/Node.js", 1)]
    assert pairs(report, "assets") == [("/js/node.js", 1), ("/robots.txt", 1)]


@pytest.mark.slow
def test_a_wider_window_counts_nothing_twice():
    lines = [line("/a", hours=hours) for hours in (0, 1, 240)]
    for _ in range(2):
        assert profile(*lines, state="state", window="2d").counted == 1
    report = profile(*lines, state="state")
    assert (report.counted, report.bytes) == (3, 3 * 512)


def test_a_builds_state_and_kept_parameters_are_not_inherited():
    config = write("logmap.toml", 'state = "state"\nkeep_query = ["token"]')
    assert pairs(profile(line("/a?token=secret"), config=config), "pages") == [("/a", 1)]
    assert not Path("state").exists()


def test_secrets_in_escapes_and_asp_sessions_are_left_out():
    report = profile(
        line("/a", 404, referrer=r"https://example.com/p\x3Fq=secret"), line("/(S(secret))/a.aspx")
    )
    assert "secret" not in str(report)


def test_a_program_that_no_list_has_is_a_bot():
    report = profile(line("/", agent="Chef Client/10.18.2 (ruby-1.9.3)"), line("/", agent=CHROME))
    assert pairs(report, "other_bots") == [("Chef Client", 1)]


def test_logs_without_sizes_show_none(cli):
    report = profile(IIS_FIELDS, iis_line("/a"), html="report.html")
    assert not any("bytes" in row for each in report.panels for row in each.rows)
    assert "The logs lack the size" in cli("profile", "access.log").out


def test_a_sitemap_of_another_site_is_warned_of():
    sitemap = write("sitemap.txt", "https://example.org/a\n")
    report = profile(line("/a", vhost="example.com:443"), sitemap=sitemap)
    assert (report.site, "example.org" in report.warnings[0]) == ("example.com", True)


def test_a_wrong_clock_does_not_stretch_the_timeline():
    report = profile(*[line("/a", hours=n / 100) for n in range(200)], line("/a", hours=500_000))
    assert [row["requests"] for row in report.panel("timeline").rows] == [100, 100]
    assert report.counted == 201


def test_networks():
    masks = {
        "203.0.113.7": "203.0.113.0/24",
        "::ffff:203.0.113.7": "203.0.113.0/24",
        "2001:DB8:1:2:3:4:5:6": "2001:db8:1::/48",
        "2001:db8::7": "2001:db8::/48",
        "fe80::1%eth0": "fe80::/48",
        "7.113.0.203.dsl.example.net": "*.example.net",
        "host-203-0-113-7.example.co.uk": "*.example.co.uk",
        "2002:c633:645e::1": "2002::/16",
        "203.0.113.x": "203.0.113.0/24",
        "laptop": "(other)",
        None: None,
    }
    assert networks(pl.Series(list(masks))).to_list() == list(masks.values())


def test_a_builds_own_probes_are_not_listed_as_not_found():
    probe = line("/logmap-no-such-page", 404, agent="logmap/1.2.0")
    report = profile(probe, line("/a", 404), line("/b", 404, agent="-"), panel="not_found")
    assert pairs(report, "not_found") == [("/a", 1), ("/b", 1)]


def test_a_page_that_has_gone_is_not_missed_in_the_sitemap():
    answers = {"/gone": (200, 404), "/moved": (200, 301), "/new": (404, 200), "/busy": (200, 503)}
    lines = [
        line(path, status, hours=hours)
        for path, statuses in answers.items()
        for hours, status in enumerate(statuses)
    ]
    sitemap = write("sitemap.txt", "https://www.example.com/\n")
    report = profile(*lines, sitemap=sitemap, panel="unlisted")
    assert pairs(report, "unlisted") == [("/busy", 1), ("/new", 1)]


def test_the_audit():
    listed = ["/", "/old", "/dead", "/fixed", "/ignored", "/unseen", "/caf%C3%A9", "/?q=1"]
    sitemap = write("sitemap.txt", "".join(f"https://www.example.com{path}\n" for path in listed))
    crawls = [
        ("/", 200, 5),
        ("/old", 200, 0),
        ("/old", 301, 1),
        ("/fixed", 500, 2),
        ("/fixed", 200, 3),
    ]
    crawls += [
        ("/caf%c3%a9", 200, 4),
        ("/extra/a", 200, 0),
        ("/ignored?sort=1", 200, 0),
        ("/a.css", 200, 0),
    ]
    report = profile(
        *(
            line(path, status, hours=hours, agent=GOOGLEBOT, vhost="example.com:443")
            for path, status, hours in crawls
        ),
        *(
            line(path, status, vhost="example.com:443")
            for path, status in [("/dead", 404), ("/ignored", 200), ("/hit", 200), ("/a.css", 200)]
        ),
        line("/", 404, hours=6, method="POST", vhost="example.com:443"),
        line("/unseen", agent=GOOGLEBOT, vhost="other.example:443"),
        sitemap=sitemap,
    )
    assert pairs(report, "never_crawled") == [("/dead", 1), ("/ignored", 1), ("/unseen", 0)]
    last = [(url, time[11:13]) for url, time in pairs(report, "last_crawled", "last")]
    assert last == [("/old", "11"), ("/fixed", "13"), ("/caf%C3%A9", "14"), ("/", "15")]
    assert pairs(report, "listed_broken", "status") == [("/dead", 404), ("/old", 301)]
    assert pairs(report, "unlisted") == [("/hit", 1)]
    others = (
        "Assets and robots.txt",
        "Errors",
        "Pages not listed",
        "Redirects",
        "URLs with parameters",
    )
    assert pairs(report, "crawl_budget") == [("Listed URLs", 4), *((name, 1) for name in others)]
    assert pairs(report, "crawled_sections") == [("/", 8), ("/extra/", 1)]
    assert "fake" in report.panel("audit").note and "--keep-query: 1 " in report.panel("audit").note


def test_the_audit_follows_kept_parameters_and_the_case_rules_of_iis():
    lines = ["#Software: Microsoft Internet Information Services 10.0", IIS_FIELDS]
    lines += [
        iis_line("/OLD.aspx", status=404),
        iis_line("/Item.aspx", "id=1", 404),
        iis_line("/item.aspx", "id=2"),
    ]
    listed = ("/Old.aspx", "/item.aspx?id=1", "/item.aspx?id=2")
    sitemap = write("sitemap.txt", "".join(f"https://example.com{path}\n" for path in listed))
    report = profile(*lines, sitemap=sitemap, keep_query="id")
    assert pairs(report, "listed_broken") == [("/Old.aspx", 1), ("/item.aspx?id=1", 1)]


def test_html_never_replaces_a_log(cli):
    logs = [write_log(name, [line(f"/{name}")]) for name in ("a.log", "b.log")]
    before = snapshot()
    assert (cli("profile", "--html", *logs).status, snapshot()) == (2, before)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "format"), [("semicomplete", "COMBINED"), ("nasa-aug95", "COMMON")]
)
def test_real_logs_agree_with_goaccess(cli, shared, program, name, format):
    log = write("access.log", gzip.decompress((shared / f"logs/{name}.log.gz").read_bytes()))
    command = [
        program("goaccess"),
        log,
        f"--log-format={format}",
        "--no-global-config",
        "--no-ip-validation",
    ]
    theirs = json.loads(
        subprocess.run([*command, "-o", "json"], capture_output=True, check=True).stdout
    )
    ours = cli("profile", log, "--json").json
    keys = {
        "lines": "total_requests",
        "requests": "valid_requests",
        "bad_lines": "failed_requests",
        "bytes": "bandwidth",
    }
    assert {key: ours[key] for key in keys} == {
        key: theirs["general"][its] for key, its in keys.items()
    }
    codes = (code for group in theirs["status_codes"]["data"] for code in group["items"])
    assert ours["status"] == {code["data"][:3]: code["hits"]["count"] for code in codes}
    clients = theirs["hosts"]["metadata"]["data"]["total"]["value"]
    [totals] = (each for each in ours["panels"] if each["id"] == "totals")
    assert totals["rows"][0]["clients"] == pytest.approx(clients, rel=sketches.DISTINCT_ERROR)
