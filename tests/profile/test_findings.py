"""Findings, on generated logs whose incidents are known."""

import json
import subprocess

import numpy as np
import polars as pl
import pytest

import logmap
from bench import incidents
from bench.incidents import DAY, HOUR, Planted, Site, eventful, ordinary, ranges_flags, tells
from tests.support.helpers import LOGMAP, line, write_log

slow = pytest.mark.slow


def findings(site, folder, **options):
    return logmap.profile(site.write(folder / "a.log"), panel="findings", **options).panels[0].rows


def assert_tells_just(rows, planted):
    assert [each for each in planted if not any(tells(row, each) for row in rows)] == []
    assert [row for row in rows if not any(tells(row, each) for each in planted)] == []


@slow
@pytest.mark.parametrize("seed", range(20))
def test_a_log_with_only_its_rhythm_has_none(seed, tmp_path):
    assert findings(ordinary(seed), tmp_path) == []


@slow
@pytest.mark.parametrize("seed", [0, 3, 7])
def test_each_planted_incident_is_found_dated_and_traced(seed, tmp_path):
    site = eventful(seed)
    assert_tells_just(
        findings(site, tmp_path, crawler_ranges=ranges_flags(site, tmp_path)), site.planted
    )


@slow
@pytest.mark.parametrize("days", [1, 3.5])
def test_a_short_log_shows_an_outage_and_a_spike(days, tmp_path):
    site = Site(2, 3000, days)
    site.plant_outage(0, hours=1.5)
    site.plant_server_errors(0, hours=2)
    assert_tells_just(findings(site, tmp_path), site.planted)


@slow
def test_a_silence_in_a_slice_does_not_say_that_the_site_was_down(tmp_path):
    site = Site(2, 3000, 1)
    site.plant_outage(0, hours=1.5)
    [whole], [sliced] = findings(site, tmp_path), findings(site, tmp_path, where="status < 500")
    assert ["was down" in row["finding"] for row in (whole, sliced)] == [True, False]


@slow
def test_an_outage_within_one_hour_is_dated_to_the_minute(tmp_path):
    site = Site(2, 6000, 5)
    start = site.busy_moment(1) // HOUR * HOUR + HOUR + 600
    site.rows = site.rows.filter(~incidents.time.is_between(start, start + 1200))
    assert_tells_just(
        findings(site, tmp_path), [Planted("outage", start, start + 1200, tolerance=90)]
    )


@slow
@pytest.mark.parametrize(
    "template", ["/shop/all?tint={}&kind={}", "/shop/all/{}/{}/page", "/maze/{}{}"]
)
def test_a_trap_may_vary_in_any_way(template, tmp_path):
    site = Site(2, 300, 10)
    targets = np.array(
        [template.format(a, b) for a in incidents.WORDS for b in incidents.WORDS[:20]]
    )
    site.add(site.crawl("Bingbot", site.moments(len(targets), site.at(5)), targets))
    assert_tells_just(
        findings(site, tmp_path), [Planted("crawl_trap", site.at(5), urls=template[:6])]
    )


@slow
@pytest.mark.parametrize("template", ["/2009/{}-and-{}.html", "/old/a/b/c/{}_in_{}/"])
def test_an_archive_that_only_crawlers_read_is_no_trap(template, tmp_path):
    site = Site(2, 300, 10)
    targets = np.array(
        [template.format(a, b) for a in incidents.WORDS for b in incidents.WORDS[:20]]
    )
    site.add(site.crawl("Bingbot", site.moments(len(targets)), targets))
    assert findings(site, tmp_path) == []


@slow
@pytest.mark.parametrize(
    ("template", "traps"),
    [
        ("/page/{}", 0),
        ("/blog/tag/herbs/page/{}/", 0),
        ("/blog/page-{}.html", 0),
        ("/blog/?paged={}", 0),
        ("/page/7000{}", 1),
        ("/blog/?paged={0}&sort={0}", 1),
    ],
)
def test_a_numbered_archive_is_no_trap_unless_it_has_no_end(template, traps, tmp_path):
    site = Site(2, 300, 10)
    targets = np.array([template.format(number) for number in range(2, 1400)])
    site.add(site.crawl("Bingbot", site.moments(len(targets)), targets))
    assert [row["kind"] for row in findings(site, tmp_path)] == ["crawl_trap"] * traps


@slow
@pytest.mark.parametrize("days", [1, 10])
def test_bursts_of_bots_hide_no_outage(days, tmp_path):
    site = Site(2, 3000, days)
    bursts = site.moments(15 * days).repeat(site.numbers.integers(1, 800, 15 * days))
    site.add(site.requests(bursts, site.pages, "curl/8"))
    site.plant_outage(days // 2, hours=0.75)
    assert_tells_just(findings(site, tmp_path), site.planted)


@slow
def test_idle_days_of_a_little_used_site_are_no_outages(tmp_path):
    site = Site(2, 40, 300)
    day = (incidents.time - site.start) // DAY
    idle = [each for start in site.random.sample(range(8, 295), 25) for each in (start, start + 1)]
    site.rows = site.rows.filter(~day.is_in(idle))
    assert [row for row in findings(site, tmp_path) if row["kind"] == "outage"] == []


@slow
@pytest.mark.parametrize("seed", [1005, 1020, 1025, 1030])
def test_office_hours_and_nightly_jobs_hide_no_incident(seed, tmp_path):
    site = eventful(seed)
    options = {"crawler_ranges": ranges_flags(site, tmp_path)}
    assert_tells_just(findings(site, tmp_path, **options), site.planted)


@slow
def test_summer_time_is_no_drop(tmp_path):
    site = Site(0, 30, 28)
    office = np.arange(site.start // DAY, site.end // DAY + 1).repeat(1500) * DAY + 8 * HOUR
    times = office + site.numbers.integers(0, 9 * HOUR, len(office)) + HOUR * (office > site.at(20))
    site.add(site.requests(times, site.pages))
    assert findings(site, tmp_path) == []


@slow
def test_the_week_after_a_surge_is_no_drop(tmp_path):
    site = Site(2, 600, 20)
    site.add(site.requests(site.moments(20_000, site.at(3), site.at(5)), site.pages))
    assert findings(site, tmp_path) == []


@slow
def test_scattered_pages_that_one_engine_dropped_are_named(tmp_path):
    site = Site(2, 300, 28)
    pages = ["/blog/dropped", "/news/dropped", "/shop/dropped"]
    site.add(site.requests(site.moments(300), pages))
    site.add(site.crawl("Googlebot", site.moments(200, site.start, site.at(18)), pages))
    site.add(site.crawl("Bingbot", site.moments(200), pages))
    [row] = findings(site, tmp_path)
    assert row["finding"].startswith("Googlebot last fetched 3 pages")
    assert sorted(row["urls"].split()) == pages


@slow
def test_an_engine_that_left_is_told_once(tmp_path):
    site = Site(2, 300, 28)
    site.add(site.requests(site.moments(300), ["/poll/7", "/poll/8"]))
    site.add(site.crawl("Bingbot", site.moments(900), ["/poll/7", "/poll/8"]))
    site.rows = site.rows.filter(
        ~(incidents.agent.str.contains("bingbot") & (incidents.time > site.at(20)))
    )
    [row] = findings(site, tmp_path)
    assert row["finding"].startswith("Bingbot has fetched nothing since")
    assert tells(row, Planted("crawl_stopped", site.at(20), tolerance=DAY // 2))


@slow
def test_a_slice_of_only_client_errors_has_no_spike(tmp_path):
    site = Site(2, 300, 6)
    site.add(site.requests(site.moments(6000, site.at(1)), site.pages, code=404))
    rows = findings(site, tmp_path, where="status = 404")
    assert [row for row in rows if row["kind"] == "client_errors"] == []


@slow
def test_a_site_that_fails_all_through_the_period_is_told_with_no_comparison(tmp_path):
    lines = [line("/", status, hours=at / 60) for at in range(180) for status in (200, 502)]
    [row] = logmap.profile(write_log(tmp_path / "a.log", lines), panel="findings").panels[0].rows
    assert "180 requests got a server error (502): 50% of all in those hours. " in row["finding"]


@slow
def test_a_sections_share_of_a_spike_counts_urls_that_also_fail_at_other_times(tmp_path):
    lines = [line("/", hours=hour) for hour in range(48)] * 50
    lines += [line("/shop/flaky", 500, hours=hour) for hour in (*range(48), *[3] * 4)]
    lines += [line(f"/shop/{item}", 500, hours=3) for item in range(45)]
    [row] = logmap.profile(write_log(tmp_path / "a.log", lines), panel="findings").panels[0].rows
    assert (row["requests"], "all were under /shop/" in row["finding"]) == (50, True)


def page_that_answers(*later):
    served = [line("/menu", hours=hour) for hour in range(10)]
    return [*served, *(line("/menu", status, hours=12 + at * 4) for at, status in enumerate(later))]


def test_a_broken_page_is_told_with_its_times_in_the_reports_zone(tmp_path):
    log = write_log(tmp_path / "a.log", page_that_answers(*[404] * 12))
    [row] = logmap.profile(log, panel="findings", tz="Asia/Kolkata").panels[0].rows
    assert row["finding"] == (
        "The page /menu was served until 2026-12-08 00:30, and has answered 404 since "
        "2026-12-08 03:30, to 12 requests from visitors and crawlers."
    )
    assert row["start"] == "2026-12-08T03:30:00+05:30"


@slow
@pytest.mark.parametrize("later", [[404] * 12 + [200], [404] * 12 + [301], [410] * 12, [404] * 3])
def test_a_page_that_is_back_redirected_or_removed_on_purpose_is_not_broken(later, tmp_path):
    log = write_log(tmp_path / "a.log", page_that_answers(*later))
    assert logmap.profile(log, panel="findings").panels[0].rows == []


@slow
@pytest.mark.parametrize("agent", ["Browser/1", "curl/8"])
def test_a_page_that_keeps_failing_is_told_once_and_raises_either_alarm(agent, tmp_path):
    lines = [line("/", hours=hour) for hour in range(72)] * 20
    lines += page_that_answers(*[500] * 15)
    lines += [line("/menu", 500, hours=hour, agent=agent) for hour in range(60, 72)] * 10
    earlier_spike = [line("/pay", 503, hours=3)] * 60
    log = write_log(tmp_path / "a.log", lines + earlier_spike)
    report = logmap.profile(log, panel="findings", fail_on="server_errors:6h")
    told = {(row["kind"], row["also"], row["urls"]) for row in report.panels[0].rows}
    assert told == {("broken_pages", "server_errors", "/menu"), ("server_errors", None, "/pay")}
    assert [alarm[:14] for alarm in report.alarms] == ["The page /menu"]


@slow
def test_findings_depend_on_neither_order_nor_memory_nor_nights(tmp_path, monkeypatch):
    site = eventful(0)
    whole = findings(site, tmp_path)
    lines = (tmp_path / "a.log").read_text().splitlines()
    for end in (len(lines) // 2, None):
        log = write_log(tmp_path / "b.log", lines[:end])
        stored = logmap.profile(log, state=tmp_path / "state")
    assert stored.panels[0].rows == whole
    kept = pl.concat(pl.read_parquet(it) for it in tmp_path.glob("state/**/*failed_clients*"))
    assert kept["client"].str.ends_with(".0/24").all()

    monkeypatch.setattr("logmap.traffic.tally.is_too_large", lambda parts: True)
    monkeypatch.setattr("logmap.traffic.tally.MAX_SPILLING_DICTIONARY_BYTES", 1)
    site.random.shuffle(lines)
    assert (
        logmap.profile(write_log(tmp_path / "c.log", lines), panel="findings").panels[0].rows
        == whole
    )


@pytest.fixture
def failing_log(tmp_path):
    """Two days, with server errors in the fourth hour."""
    lines = [line("/", hours=hour) for hour in range(48)] * 5
    return write_log(tmp_path / "a.log", [*lines, *[line("/pay", 500, hours=3)] * 40])


@slow
@pytest.mark.parametrize(
    ("fail_on", "count"),
    [("server_errors", 1), ("any", 1), ("outage,Server-Errors", 1), ("outage", 0), ("any:1d", 0), ("any:44h", 1)],
)  # fmt: skip
def test_fail_on_picks_by_kind_and_age(failing_log, fail_on, count):
    report = logmap.profile(failing_log, fail_on=fail_on, panel="status")
    assert len(report.alarms) == count
    assert [panel.id for panel in report.panels] == ["status"]


@slow
def test_fail_on_exits_with_3_and_says_why(failing_log):
    def run(*flags):
        return subprocess.run(
            [*LOGMAP, "profile", failing_log, *flags], capture_output=True, text=True
        )

    quiet = run("--fail-on", "server_errors", "-q")
    assert (quiet.returncode, quiet.stdout) == (3, "")
    assert quiet.stderr.startswith(
        "finding: On 2026-12-07 at 13:00, 40 requests got a server error (500)"
    )
    shown = run("--fail-on", "outage")
    assert shown.returncode == 0
    assert shown.stdout.index("all were for /pay") < shown.stdout.index("Totals")
    assert len(json.loads(run("--fail-on", "any", "--json").stdout)["alarms"]) == 1


@slow
def test_a_period_without_requests_is_an_outage(failing_log):
    assert logmap.profile(failing_log, since="2026-12-20", fail_on="outage").alarms


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fail_on": "outages"}, "The kinds are outage"),
        ({"fail_on": "any:soon"}, "such as 6h"),
        ({"fail_on": "false_crawlers"}, "needs --crawler-ranges"),
        ({"fail_on": "any", "only": "/pay*", "state": "state"}, "would need for findings"),
    ],
)
def test_an_alarm_that_could_never_go_off_is_refused(failing_log, options, message, monkeypatch):
    monkeypatch.chdir(failing_log.parent)
    with pytest.raises(logmap.UsageError, match=message):
        logmap.profile(failing_log, **options)
