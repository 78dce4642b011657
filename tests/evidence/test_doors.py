"""Logins that post no form, refusals that hide a page, and other ways to pass for a stranger."""

import pytest

from tests.support.traffic import STAFF, TOPICS, crawl, listed, login, public_site, visit

PUBLIC = [f"/{topic}/{n}" for topic in TOPICS for n in range(2)]
SITE = public_site(PUBLIC)
EXPECTED = {"/", *PUBLIC}
FOR_MEMBERS = [f"/{topic}/9" for topic in TOPICS[:4]]


def read_by(*clients, **options):
    return [visit(path, client, **options) for path in FOR_MEMBERS for client in clients]


@pytest.mark.parametrize(
    "door",
    [
        "/auth/google/callback?code=4f2&state=1",
        "/signin-oidc?code=4f2",
        "/login/oauth2/code/work?code=4f2",
        "/magic-link/4f2",
        "/logout",
        "/users/sign_out?token=4f2",
    ],
)
def test_a_login_by_get_makes_an_insider(verdicts, door):
    found = verdicts(*SITE, visit(door, STAFF, 302, came_from="/oak/1"), *read_by(STAFF))
    assert listed(found) == EXPECTED


def test_a_crawler_or_a_scanner_that_asks_to_log_out_is_no_insider(verdicts):
    asked = crawl("/logout", 302, came_from="/oak/1"), visit("/signout", STAFF, 302)
    assert listed(verdicts(*SITE, *asked, *read_by(STAFF))) == EXPECTED | {*FOR_MEMBERS}


@pytest.mark.parametrize(
    ("sign", "status"), [("/enter/9f3a1c7be2d84f60a5b1c9d2", 302), ("/me", 200)]
)
def test_a_mailed_link_or_an_own_page_counts_with_the_crawlers_help(verdicts, sign, status):
    found = verdicts(*SITE, visit(sign, STAFF, status), *read_by(STAFF, 700, came_from="/oak/1"))
    assert listed(found) == EXPECTED


@pytest.mark.parametrize("status", [404, 401, 302])
def test_one_refusal_between_visits_shows_a_hidden_page_and_its_readers(verdicts, status):
    reads = *read_by(701, hours=1), *read_by(702, hours=9)
    assert listed(verdicts(*SITE, *reads, visit(FOR_MEMBERS[0], 900, status, hours=5))) == EXPECTED


def test_a_page_that_was_missing_before_it_was_written_is_listed(verdicts):
    lines = visit("/fresh", 900, 404), visit("/fresh", 701, hours=1), visit("/fresh", 702, hours=9)
    assert "/fresh" in listed(verdicts(*SITE, *lines))


def test_where_crawled_pages_fail_now_and_then_a_refusal_shows_nothing(verdicts):
    paths = *FOR_MEMBERS[:1], *PUBLIC[:3]
    failures = [visit(path, 900, 404, hours=50 * n + 5) for n, path in enumerate(paths)]
    reads = [visit(path, 701, hours=hours) for path in paths for hours in (1, 300)]
    assert FOR_MEMBERS[0] in listed(verdicts(*SITE, *failures, *reads))


def test_pages_that_show_the_login_form_give_away_a_login_before_the_logs(verdicts):
    forms = [visit(path, 900, size=4000) for path in ("/login", *FOR_MEMBERS[:3])]
    assert listed(verdicts(*SITE, *forms, *read_by(701, hours=1))) == EXPECTED


def test_without_crawlers_a_page_that_insiders_favour_is_withheld(verdicts):
    members = [f"192.0.2.{n}" for n in range(1, 13)]
    site = public_site(PUBLIC, crawled=False)
    found = verdicts(*site, *map(login, members), *read_by(*members, *range(700, 705)))
    assert listed(found) == EXPECTED


def test_behind_any_cdn_only_a_crawler_is_a_witness(verdicts):
    edges = [f"203.0.113.{n}" for n in range(1, 41)]
    lines = [
        *(visit("/site.css", edge) for edge in edges),
        *(visit("/robots.txt", edge, agent="Googlebot/2.1") for edge in edges),
        *(visit(path, edges[n], agent="Googlebot/2.1") for n, path in enumerate(sorted(EXPECTED))),
        *(visit(path, edge) for path in EXPECTED for edge in edges[::3]),
    ]
    found = verdicts(*lines, login(edges[0]), *read_by(*edges[1:]))
    assert (listed(found), found[FOR_MEMBERS[0]]) == (EXPECTED, "proxied")


def test_a_monitor_at_many_addresses_is_no_witness(verdicts):
    polls = [visit("/lounge", 700 + n % 12, agent="UptimeRobot/2.0") for n in range(120)]
    assert listed(verdicts(*SITE, *polls)) == EXPECTED


def test_one_short_secret_link_is_withheld_though_previews_and_friends_fetch_it(verdicts):
    agents = {}, {}, {"agent": "Slackbot-LinkExpanding 1.0"}
    paths = "/s/x7Kp2mQa", "/files/Report2024Final"
    lines = [visit(path, 700 + n, **agent) for path in paths for n, agent in enumerate(agents)]
    assert listed(verdicts(*SITE, *lines)) == EXPECTED | {paths[1]}


def test_without_crawlers_one_page_that_two_insiders_share_with_a_few_is_withheld(verdicts):
    members = STAFF, "192.0.2.11"
    reads = [visit("/rota", client) for client in (*members, 700, 701, 702)]
    found = verdicts(*public_site(PUBLIC, crawled=False), *map(login, members), *reads)
    assert listed(found) == EXPECTED
