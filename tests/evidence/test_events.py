"""What happens to a whole site neither removes its pages nor adds bad ones."""

import re
from datetime import date

import pytest

import logmap
from tests.support.helpers import BASE, locations, write_log
from tests.support.traffic import (
    DAY,
    GPTBOT,
    STAFF,
    TOPICS,
    crawl,
    listed,
    login,
    public_site,
    visit,
)

SITE = public_site()
PAGES = ["/", *(f"/{topic}" for topic in TOPICS)]
PROBES = "/.env", "/wp-login.php", "/phpmyadmin/", "/.git/config"


def bad_day(status, paths=PAGES, day=2, **options):
    return [
        visit(path, n, status, hours=day * DAY + n / 9, **options)
        for n, path in enumerate(paths * 3)
    ]


def warnings_of(cli, *lines):
    outcome = cli("build", write_log("access.log", lines), "--base-url", BASE, "-q")
    assert (outcome.status, locations()) == (0, [BASE + path[1:] for path in sorted(PAGES)])
    return outcome.err


@pytest.mark.parametrize("status", [404, 403, 302, 301, 503])
@pytest.mark.parametrize("afterwards", [[], public_site(PAGES[1:5], hours=4 * DAY)])
def test_an_outage_removes_no_page_and_is_a_warning(cli, status, afterwards):
    assert "outage" in warnings_of(cli, *SITE, *bad_day(status), *afterwards)


def test_an_outage_long_ago_is_no_warning(cli):
    assert not warnings_of(cli, *SITE, *bad_day(404), *public_site(PAGES[1:5], hours=30 * DAY))


def test_a_page_that_went_before_an_outage_stays_gone(verdicts):
    gone = visit("/ferns", 1, 404, hours=DAY), crawl("/moss", hours=2 * DAY)
    assert listed(verdicts(*SITE, *gone, *bad_day(404, day=9))) == set(PAGES) - {"/ferns"}


def test_many_pages_may_be_deleted_on_one_day(verdicts):
    still_there = public_site(PAGES[9:], hours=3 * DAY)
    assert listed(verdicts(*SITE, *bad_day(404, PAGES[1:9]), *still_there)) == {"/", *PAGES[9:]}


@pytest.mark.parametrize("afterwards", [[], public_site(hours=4 * DAY)])
def test_a_maintenance_page_changes_nothing_and_is_a_warning(cli, afterwards):
    before = [visit(path, 99, 404) for path in PROBES]
    during = bad_day(200, [*PAGES, *PROBES, "/guess", "/old/guess"], size=700)
    assert "maintenance" in warnings_of(cli, *SITE, *before, *during, *afterwards)


def test_a_blocked_crawler_removes_no_page(cli):
    assert not warnings_of(cli, *SITE, *bad_day(403, agent=GPTBOT))


def test_pages_that_refuse_search_crawlers_and_are_served_to_nobody_have_closed(verdicts):
    refused = [crawl(path, 403, hours=hours) for path in PAGES[1:7] for hours in (DAY, 9 * DAY)]
    found = verdicts(*SITE, *refused, crawl("/", hours=10 * DAY))
    assert listed(found) == {"/", *PAGES[7:]}


def test_a_site_that_has_moved_is_not_listed():
    redirects = [visit("/", day, 301, hours=day * DAY) for day in range(1, 40)]
    with pytest.raises(logmap.LogmapError, match=r"has moved.*--base-url"):
        logmap.build(write_log("access.log", SITE + redirects), base_url=BASE)


def test_a_home_page_that_redirects_is_no_move_of_the_site(verdicts):
    redirects = [visit("/", day, 301, hours=day * DAY) for day in range(1, 40)]
    found = verdicts(*SITE, *redirects, *(crawl(path, hours=30 * DAY) for path in PAGES[1:4]))
    assert listed(found) == set(PAGES[1:])


def test_an_early_redirect_does_not_hide_a_later_move(verdicts):
    redirects = [visit("/ferns", day, 301, hours=day * DAY) for day in range(-1, 40)]
    assert verdicts(*SITE, *redirects, crawl("/", hours=40 * DAY))["/ferns"] == "moved"


@pytest.mark.parametrize("status", [301, 403])
def test_one_visitor_who_is_turned_away_everywhere_removes_no_page(verdicts, status):
    refusals = [visit(f"/{topic}", 777, status, hours=30) for topic in TOPICS]
    found = verdicts(*public_site(), *refusals, visit("/", hours=31))
    assert len(listed(found)) == len(TOPICS) + 1


def test_an_outage_is_one_though_its_notice_is_served(cli):
    away = [visit(f"/{topic}", n, 302, hours=30 + n) for n, topic in enumerate(TOPICS * 4)]
    write_log("a.log", [*public_site(), *away, visit("/wartung.html", hours=200)])
    done = cli("build", "a.log", "--base-url", BASE, "-q")
    assert (len(locations()), "an outage from 2026-12-08" in done.err) == (len(TOPICS) + 1, True)


@pytest.mark.parametrize("busy", [[], PAGES[:3]], ids=["across midnight", "for days"])
def test_an_outage_is_reported_once_and_in_full(busy):
    night = [visit(path, n, 503, hours=9 * DAY + 8 + n) for n, path in enumerate(PAGES[3:])]
    days = [visit(path, 1, 503, hours=day * DAY) for path in busy for day in range(4, 15)]
    log = write_log("access.log", [*SITE, *night, *days, *public_site(hours=30 * DAY)])
    (note,) = [each for each in logmap.build(log, base_url=BASE).notes if "outage" in each]
    start, stop = map(date.fromisoformat, re.findall("[0-9-]{10}", note))
    assert (stop - start).days == (10 if busy else 1)


def test_a_day_on_which_members_pages_redirect_is_no_outage(cli):
    rotas = [f"/{topic}-rota" for topic in TOPICS[:6]]
    lines = [visit(path, STAFF, hours=hours) for path in rotas for hours in (1, 4 * DAY)]
    lines += [visit(path, 700, 302, hours=2 * DAY) for path in rotas]
    assert not warnings_of(cli, *SITE, login(), *lines)


def test_a_file_for_which_apache_offers_other_names_is_gone(verdicts):
    assert verdicts(*SITE, visit("/ferns", 1, 300, hours=2 * DAY))["/ferns"] == "gone"
