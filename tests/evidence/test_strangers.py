"""A URL that only the logs know needs a stranger who was served it."""

import re

import polars as pl
import pytest

import logmap
from tests.support.helpers import BASE, append, write, write_log
from tests.support.traffic import DAY, STAFF, TOPICS, crawl, listed, login, public_site, visit

SITE = public_site()


def evidence_for(path):
    return pl.read_parquet("pages.parquet").filter(url=BASE + path[1:])["evidence"].item()


@pytest.mark.parametrize(
    "sign",
    [
        login(),
        login(path="/zugang.php"),
        login(path="/api/v2/login", status=200),
        login(path="/save-article", status=200),
        visit("/wp-admin/edit.php", STAFF),
        visit("/backend/orders", STAFF),
    ],
)
def test_what_only_an_insider_saw_is_withheld(verdicts, sign):
    found = verdicts(*SITE, sign, visit("/pay-scales", STAFF), visit("/ferns", STAFF))
    assert (found["/pay-scales"], found["/ferns"]) == ("insiders", 5)


@pytest.mark.parametrize("form", ["/contact", "/cart/add", "/wp-comments-post.php", "/search"])
def test_a_form_that_is_open_to_all_makes_no_insider(verdicts, form):
    assert verdicts(*SITE, login(path=form), visit("/offer", STAFF))["/offer"] == 1


def test_a_refused_login_makes_no_insider(verdicts):
    assert verdicts(*SITE, login(status=403), visit("/offer", STAFF))["/offer"] == 1


def test_the_evidence_is_given_in_words(verdicts, cli):
    staff = STAFF, "192.0.2.11"
    verdicts(*SITE, *map(login, staff), *(visit("/pay-scales", each) for each in staff))
    assert evidence_for("/pay-scales") == "seen only by 2 visitors who logged in"
    assert evidence_for("/ferns") == "served to a search crawler"
    explained = cli("build", "access.log", "--base-url", BASE, "--explain", "/pay-scales")
    assert "een only by 2 visitors who logged in" in explained.out


def test_one_stranger_is_enough_on_a_site_that_few_visit(verdicts):
    found = verdicts(
        login(), visit("/a", STAFF), visit("/a", 1), visit("/b", 2), visit("/c", STAFF)
    )
    assert listed(found) == {"/a", "/b"}


def test_an_insiders_other_address_is_no_stranger(verdicts):
    phone = "203.0.113.99"
    office = [visit(f"/desk/{n}", STAFF) for n in range(8)]
    found = verdicts(*SITE, login(), *office, visit("/desk/3", phone), visit("/draft", phone))
    assert listed(found) == listed(verdicts(*SITE))


def test_an_ipv6_visitor_is_known_by_the_network(verdicts):
    lines = login("2001:db8:5:6:1:2:3:4"), visit("/draft", "2001:db8:5:6:a:b:c:d")
    found = verdicts(*SITE, *lines, visit("/new", "2001:db8:5:7:a:b:c:d"))
    assert (found["/draft"], found["/new"]) == ("insiders", 1)


def test_whoever_is_let_through_where_others_are_turned_away_is_an_insider(verdicts):
    turned_away = [visit("/lounge", n, 302, hours=n) for n in range(3)]
    found = verdicts(*SITE, *turned_away, visit("/lounge", STAFF, hours=5), visit("/rota", STAFF))
    assert (found["/lounge"], found["/rota"]) == ("denied", "insiders")


@pytest.mark.parametrize(
    "addresses", [["10.0.0.1"] * 3, ["162.158.1.1", "172.70.2.2", "104.23.3.3"]]
)
def test_behind_a_proxy_only_a_crawler_is_a_witness(verdicts, addresses):
    first, second, third = addresses
    crawled = visit("/about", third, agent="Googlebot/2.1")
    found = verdicts(login(first), visit("/", first), visit("/draft", second), crawled)
    assert listed(found) == {"/", "/about"}
    assert "can't tell" in evidence_for("/draft")


def test_when_nothing_is_left_the_error_names_the_cause_and_the_way_out():
    log = write_log("access.log", [login(), visit("/a", STAFF), visit("/b", STAFF)])
    with pytest.raises(logmap.LogmapError, match=r"forwarded address.*--verify"):
        logmap.build(log, base_url=BASE)


@pytest.mark.parametrize("agent", ["curl/8.5.0", "Dart/3.4 (dart:io)"])
def test_an_insiders_tool_is_no_crawler(verdicts, agent):
    assert verdicts(*SITE, login(), visit("/report", STAFF, agent=agent))["/report"] == "insiders"


@pytest.mark.parametrize("status", [404, 403, 302])
def test_a_page_that_turns_private_goes_though_insiders_still_see_it(verdicts, status):
    later = visit("/ferns", 70, status, hours=DAY), visit("/ferns", STAFF, hours=2 * DAY)
    assert "/ferns" not in listed(verdicts(*SITE, login(), *later))


@pytest.mark.parametrize("count", [1, 2, 9])
def test_a_login_form_that_is_answered_200_is_no_witness(verdicts, count):
    paths = [f"/minutes-{n}" for n in range(count)]
    forms = [visit(path, 60 + n, size=2200 + n) for path in ["/login", *paths] for n in range(4)]
    found = verdicts(*SITE, login(), *forms, *(visit(path, STAFF) for path in paths))
    assert listed(found) == listed(verdicts(*SITE))


def test_logmaps_own_requests_are_neither_hits_nor_witnesses(verdicts):
    own = [visit(path, 99, agent="logmap/0.1.0") for path in ("/ferns", "/draft", "/unseen")]
    found = verdicts(*SITE, login(), visit("/draft", STAFF), *own)
    assert (found["/ferns"], found["/draft"], found.get("/unseen")) == (4, "insiders", None)


def test_a_file_in_the_docroot_and_allow_need_no_witness(verdicts):
    write("www/notes.html")
    lines = login(), visit("/notes.html", STAFF), visit("/offer", STAFF)
    found = verdicts(*SITE, *lines, docroot="www", allow="/offer")
    assert (found["/notes.html"], found["/offer"]) == (1, 1)


def test_an_upload_is_not_listed_for_being_on_disk(verdicts):
    folder = "/wp-content/uploads/2026/"
    for name in ("draft", "unseen", "rules"):
        write(f"www{folder}{name}.pdf")
    lines = login(), visit(f"{folder}draft.pdf", STAFF), crawl(f"{folder}rules.pdf")
    found = verdicts(*SITE, *lines, docroot="www")
    assert {path for path in listed(found) if folder in path} == {f"{folder}rules.pdf"}


def test_a_crawled_page_that_redirects_now_and_then_is_listed(verdicts):
    lines = [visit("/ferns", n, 302 if n % 2 else 200, hours=n) for n in range(21)]
    assert "/ferns" in listed(verdicts(*public_site(hours=1), *lines))


def test_the_home_page_of_a_site_for_members_is_withheld_too(verdicts):
    members = [f"192.0.2.{n}" for n in range(1, 5)]
    inside = [line for each in members for line in (login(each), visit("/", each, hours=2))]
    inside += [visit("/help", n) for n in range(4)]
    assert verdicts(*inside)["/"] == 4
    assert verdicts(*inside, crawl("/", 302), crawl("/", 302, hours=1))["/"] == "insiders"


@pytest.mark.parametrize("status", [302, 403])
def test_one_refusal_closes_a_page_where_pages_do_not_refuse_by_accident(verdicts, status):
    refusal = visit("/oak", 99, status, hours=50)
    assert verdicts(*public_site(), refusal)["/oak"] == "denied"
    accidents = [visit(path, 99, status, hours=-1) for path in ("/elm", "/fir", "/yew")]
    assert verdicts(*public_site(), *accidents, refusal)["/oak"] == 4


def test_a_line_of_text_for_a_crawler_does_not_make_a_page_public(verdicts):
    refusals = [crawl(f"/loads{size}.php", size=size) for size in (38, 57, 81)]
    content = [visit(f"/loads{size}.php", STAFF, hours=1) for size in (38, 57, 81)]
    assert listed(verdicts(*public_site(), login(), *refusals, *content)) == listed(
        verdicts(*public_site())
    )


def test_the_guard_against_mass_removal_keeps_no_private_page_published(verdicts):
    office = [visit(f"/rota/{topic}", STAFF) for topic in TOPICS]
    options = {"base_url": BASE, "state": "state"}
    assert logmap.build(write_log("a.log", [crawl("/"), *office]), **options).urls == 17
    append("a.log", [login(hours=1)])
    assert logmap.build("a.log", **options).urls == 1


@pytest.mark.parametrize(("served", "verdict"), [(2, "denied"), (12, 12)])
def test_a_home_page_that_hardly_ever_serves_is_withheld(verdicts, served, verdict):
    refusals = [visit("/", n, 302, hours=n / 100) for n in range(700)]
    hits = [crawl("/", hours=n) for n in range(served)]
    assert verdicts(*refusals, *hits, *(crawl(f"/{topic}") for topic in TOPICS))["/"] == verdict


@pytest.mark.parametrize(
    ("script", "verdict"), [("/ajax/user.php", "insiders"), ("/wp-admin/admin-ajax.php", 1)]
)
def test_a_script_in_an_ajax_folder_may_be_a_login(verdicts, script, verdict):
    found = verdicts(*SITE, login(path=script, status=200), visit("/offer", STAFF))
    assert found["/offer"] == verdict


@pytest.mark.parametrize("form", ["/send.php", "/sendmail.php", "/planningsearch.php"])
def test_a_script_that_mails_or_searches_makes_no_insider(verdicts, form):
    assert verdicts(*SITE, login(path=form), visit("/offer", STAFF))["/offer"] == 1


def bookings(paths):
    """Each path is seen by one visitor, who has sent the booking form."""
    return [
        each
        for n, path in enumerate(paths)
        for each in (login(500 + n, "/book", 200), visit(path, 500 + n))
    ]


@pytest.mark.parametrize("address", ["/ticket/2025A{:03}", "/ticket.php?id={}"])
def test_tickets_that_only_a_forms_senders_see_are_withheld(verdicts, address):
    tickets = [address.format(n) for n in range(14)]
    found = verdicts(*public_site(["/ferns"]), *bookings(tickets))
    assert listed(found) == {"/", "/ferns"}
    assert "insiders" in {found[path] for path in tickets}


def test_a_series_that_other_strangers_read_too_is_no_tickets(verdicts):
    news = [f"/news/{n}" for n in range(14)]
    readers = [visit(path, 700 + n) for n, path in enumerate(news)]
    assert listed(verdicts(*public_site(["/ferns"]), *bookings(news), *readers)) > set(news)


def test_where_every_browser_posts_a_series_is_no_tickets(verdicts):
    news = [f"/news/{n}" for n in range(14)]
    beacons = [login(n, "/book", 200) for n in range(6)]
    assert listed(verdicts(*public_site(["/ferns"]), *beacons, *bookings(news))) > set(news)


@pytest.mark.parametrize(
    ("path", "verdict"),
    [("/privacy-policy", 2), ("/de/impressum.html", 2), ("/contacts", "insiders")],
)
def test_one_stranger_is_enough_for_a_page_that_is_meant_for_all(verdicts, path, verdict):
    assert verdicts(*SITE, login(), visit(path, STAFF), visit(path, 700))[path] == verdict


def test_a_page_that_is_meant_for_all_still_needs_a_stranger(verdicts):
    assert verdicts(*SITE, login(), visit("/about", STAFF))["/about"] == "insiders"


@pytest.mark.parametrize("status", [403, 302, 404])
@pytest.mark.parametrize(("days_later", "is_listed"), [(0.1, False), (9, True)])
def test_one_hit_from_a_new_address_opens_no_closed_page(verdicts, status, days_later, is_listed):
    lines = [*public_site(), login(), crawl("/rota"), visit("/rota", 1, came_from="/")]
    lines += [visit("/rota", 700 + n, status, hours=(3 + n) * DAY) for n in range(6)]
    lines.append(visit("/rota", 800, hours=(8 + days_later) * DAY))
    assert ("/rota" in listed(verdicts(*lines))) == is_listed


def behind_a_proxy(*lines):
    return [re.sub(r"^\S+", "10.0.0.2", line) for line in (*public_site(), *lines)]


def test_behind_a_proxy_a_login_that_is_answered_200_counts(verdicts):
    found = verdicts(*behind_a_proxy(login(status=200), visit("/rota", STAFF)))
    assert (found["/rota"], found["/ferns"]) == ("proxied", 4)


def test_behind_a_proxy_a_closed_page_goes_though_members_are_served_it(verdicts):
    refusals = [visit("/rota", n, 403, hours=(3 + n) * DAY) for n in range(6)]
    lines = login(), crawl("/rota"), *refusals, visit("/rota", STAFF, hours=8.5 * DAY)
    assert "/rota" not in listed(verdicts(*behind_a_proxy(*lines)))


def test_behind_a_proxy_one_ordinary_form_is_no_login(verdicts):
    assert verdicts(*behind_a_proxy(login(path="/quote", status=200), visit("/news")))["/news"] == 1


def test_a_crawler_opens_a_closed_page_at_once(verdicts):
    lines = [*public_site(), login(), crawl("/robots.txt"), crawl("/rota")]
    lines += [visit("/rota", 700 + n, 404, hours=(3 + n) * DAY) for n in range(6)]
    assert verdicts(*lines, crawl("/rota", hours=8.1 * DAY))["/rota"] == 2
