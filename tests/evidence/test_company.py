"""What one sighting is worth depends on the page's neighbours, and on who the visitor is."""

import random
import string

import polars as pl
import pytest

from tests.support.helpers import BASE, write
from tests.support.traffic import (
    DAY,
    STAFF,
    TOPICS,
    crawl,
    listed,
    login,
    public_site,
    size_of,
    visit,
)

SITE = public_site()
PUBLIC = {"/", *(f"/{topic}" for topic in TOPICS)}
MEMBERS = [f"192.0.2.{n}" for n in range(20, 24)]


@pytest.mark.parametrize(
    ("closed", "readers", "is_listed"), [(8, 3, False), (2, 3, True), (8, 60, True)]
)
def test_a_page_without_a_crowd_goes_with_its_folder(verdicts, closed, readers, is_listed):
    lines = [visit("/jury/marks", 300 + n) for n in range(readers)]
    lines += [
        visit(f"/jury/{topic}", STAFF if n % 3 == 0 else 400 + n)
        for n, topic in enumerate(TOPICS[:closed])
    ]
    assert ("/jury/marks" in listed(verdicts(*SITE, login(), *lines))) == is_listed


@pytest.mark.parametrize(("closed", "verdict"), [(5, "insiders"), (2, 1)])
def test_one_stranger_is_too_few_in_a_series_that_has_many_closed_pages(verdicts, closed, verdict):
    lines = [*public_site([f"/item/{n}" for n in range(16)]), *map(login, MEMBERS)]
    lines += [visit(f"/item/{50 + n}", member) for n in range(closed) for member in MEMBERS]
    found = verdicts(*lines, visit("/item/70", 700), visit("/item/71", 701), visit("/item/71", 702))
    assert (found["/item/70"], found["/item/71"]) == (verdict, 2)


@pytest.mark.parametrize(("also_read", "verdict"), [([], "insiders"), (["/pots", "/pans"], 1)])
def test_a_visitor_who_keeps_to_uncrawled_pages_is_no_witness(verdicts, also_read, verdict):
    lines = [visit("/minutes", STAFF), visit("/minutes", 700), visit("/budget", 700)]
    lines += [line for path in also_read for line in (crawl(path), visit(path, 700))]
    lines = [*SITE, login(), *lines, visit("/offer", 701)]
    random.Random(1).shuffle(lines)
    found = verdicts(*lines)
    assert (found["/budget"], found["/offer"]) == (verdict, 1)


def test_a_file_in_the_docroot_does_not_go_with_its_neighbours(verdicts):
    write("www/jury/marks.html")
    lines = [visit("/jury/marks.html", 300 + n) for n in range(3)]
    lines += [visit(f"/jury/{TOPICS[n]}", STAFF if n % 3 == 0 else 400 + n) for n in range(8)]
    assert verdicts(*SITE, login(), *lines, docroot="www")["/jury/marks.html"] == 3


def members_who_send(*forms):
    lines = [crawl(form) for form in forms]
    for topic, member in zip(TOPICS, MEMBERS, strict=False):
        lines += *(login(member, form) for form in forms), visit(f"/{topic}-rota", member)
    return lines


def test_a_login_form_is_known_by_what_its_senders_see(verdicts):
    assert verdicts(*SITE, *members_who_send("/kirjaudu"))["/kirjaudu"] == "not_content"


def test_another_form_that_members_send_is_no_login(verdicts):
    assert verdicts(*SITE, *members_who_send("/login", "/courts"))["/courts"] == 1


def test_a_form_whose_senders_see_nothing_more_is_no_login(verdicts):
    lines = [login(member, "/courts") for member in MEMBERS]
    assert verdicts(*SITE, crawl("/courts"), *lines, login(), visit("/rota", STAFF))["/courts"] == 1


@pytest.mark.parametrize("is_crawled", [False, True])
def test_many_short_random_names_are_secret_if_no_crawler_knows_one(verdicts, is_crawled):
    chance = random.Random(1)
    kinds = string.ascii_lowercase, string.digits, *[string.ascii_uppercase] * 3
    paths = [f"/bill/{''.join(map(chance.choice, kinds))}" for _ in range(12)]
    paths.append("/bill/ijyeu")  # By chance, one looks like a word.
    lines = [visit(path, 300 + n, came_from="/ferns") for n, path in enumerate(paths)]
    found = verdicts(*SITE, *lines, *[crawl(paths[0])] * is_crawled)
    assert listed(found) == PUBLIC | set(paths * is_crawled)


@pytest.mark.parametrize("agent", ["-", "Java/1.6.0_04"])
def test_a_program_that_follows_no_link_is_no_witness(verdicts, agent):
    lines = (
        visit("/x9/rates", 700, agent=agent),
        visit("/x9/fares", 701, agent=agent, came_from="/oak"),
        visit("/x9/how-to-prune-an-oak", 702, agent=agent),
    )
    assert listed(verdicts(*SITE, *lines)) == {*PUBLIC, "/x9/fares", "/x9/how-to-prune-an-oak"}


@pytest.mark.parametrize(
    ("others", "extra", "verdict"),
    [([STAFF], 900, 2), ([STAFF], 400, "insiders"), ([STAFF, 800], 900, "insiders")],
)
def test_a_page_that_was_served_without_the_toolbar_had_a_stranger(
    verdicts, others, extra, verdict
):
    """If strangers get the same bytes more, those are a handshake."""
    lines = [
        visit(f"/{topic}", client, size=size_of(f"/{topic}") + 900)
        for client, topics in zip(others, (TOPICS[:8], TOPICS[8:]), strict=False)
        for topic in topics
    ]
    lines += visit("/larch", 700, size=9000), visit("/larch", STAFF, size=9000 + extra)
    assert verdicts(*SITE, login(), *lines)["/larch"] == verdict


@pytest.mark.parametrize("status", [403, 404])
@pytest.mark.parametrize(("hours", "is_listed"), [(0, False), (3 * DAY, True)])
def test_a_spelling_goes_with_a_page_that_has_closed_since(verdicts, status, hours, is_listed):
    lines = [crawl("/club/"), visit("/club/", 70, status, hours=DAY)]
    lines += [visit("/club/", STAFF, hours=2 * DAY), crawl("/club/index.php", hours=hours)]
    found = listed(verdicts(*SITE, login(), *lines))
    assert bool(found & {"/club/", "/club/index.php"}) == is_listed


def test_one_stranger_does_not_open_a_members_page_by_another_spelling(verdicts):
    lines = visit("/club/", STAFF), visit("/club/", STAFF), visit("/club/index.php", 700)
    assert listed(verdicts(*SITE, login(), *lines)) == PUBLIC


@pytest.mark.parametrize(
    ("at_home", "refusals", "verdict"), [(3, 1, 4), (0, 1, "denied"), (3, 2, "denied")]
)
def test_one_403_is_a_block_where_the_home_page_blocks_bots(verdicts, at_home, refusals, verdict):
    blocks = [crawl("/", 403, hours=1 + n) for n in range(at_home)]
    lines = [crawl("/oak", 403, hours=50 + n) for n in range(refusals)]
    assert verdicts(*SITE, *blocks, visit("/", hours=60), *lines)["/oak"] == verdict


def test_a_withheld_page_is_given_no_evidence_in_its_favour(verdicts):
    assert verdicts(*SITE, crawl("/cart"))["/cart"] == "private"
    assert pl.read_parquet("pages.parquet").filter(url=f"{BASE}cart")["evidence"].item() is None


@pytest.mark.parametrize(
    ("crawled", "readers", "is_listed"), [(0, 3, False), (0, 60, True), (3, 3, True)]
)
def test_a_site_that_is_nearly_all_closed_needs_a_crowd(verdicts, crawled, readers, is_listed):
    lines = [crawl("/"), *map(login, MEMBERS), *map(crawl, ["/pots", "/pans", "/lids"][:crawled])]
    lines += [visit(f"/{topic}.php", MEMBERS[n % 4]) for n, topic in enumerate(TOPICS)]
    lines += [visit("/wall.php", 300 + n, came_from="/") for n in range(readers)]
    lines += [visit("/wall.php", member) for member in MEMBERS]
    assert ("/wall.php" in listed(verdicts(*lines))) == is_listed


@pytest.mark.parametrize(("closed", "verdict"), [(5, "insiders"), (2, 1)])
def test_a_visitor_of_several_closed_pages_is_no_witness_without_crawlers(
    verdicts, closed, verdict
):
    lines = [visit(f"/{topic}-rota", who) for topic in TOPICS[:closed] for who in (STAFF, 700)]
    found = verdicts(*public_site(crawled=False), login(), *lines, visit("/budget", 700))
    assert found["/budget"] == verdict


@pytest.mark.parametrize(("insiders", "verdict"), [(3, "insiders"), (1, 2)])
def test_one_stranger_among_several_insiders_is_too_few_on_a_quiet_site(
    verdicts, insiders, verdict
):
    lines = [visit(f"/{TOPICS[n % 16]}", n) for n in range(32)] + [*map(login, MEMBERS)]
    lines += [visit("/minutes", who) for who in (*MEMBERS[:insiders], 700)]
    assert verdicts(*lines)["/minutes"] == verdict


def test_a_title_that_looks_like_a_file_is_judged_as_any_other(verdicts):
    lines = [*SITE, visit("/load.php?modules=startup"), visit("/wiki/Special:Random"), login()]
    titles = "/wiki/Budget", "/wiki/Budget.xml"
    lines += [visit("/minutes", who) for who in (STAFF, 700)]
    lines += [visit(title, 700) for title in titles] + [crawl("/wiki/Build.xml")]
    found = verdicts(*lines)
    assert [found[title] for title in (*titles, "/wiki/Build.xml")] == ["insiders", "insiders", 1]


@pytest.mark.parametrize(("closed", "lone", "verdict"), [(4, 1, "insiders"), (3, 1, 1), (4, 5, 1)])
def test_one_stranger_is_too_few_where_that_costs_little(verdicts, closed, lone, verdict):
    lines = [visit(f"/admin/{topic}", STAFF) for topic in TOPICS[:closed]]
    lines += [visit(f"/notes-{n}", 700 + n, came_from="/oak") for n in range(lone)]
    lines += [visit(f"/offers-{n}", who) for n in range(4) for who in (800, 801 + n)]
    assert verdicts(*SITE, login(), *lines)["/notes-0"] == verdict


@pytest.mark.parametrize(("author", "is_listed"), [([STAFF], False), ([], True)])
def test_an_insiders_page_needs_a_crowd_where_most_others_are_closed(verdicts, author, is_listed):
    lines = [visit(f"/node/{n}", member) for n in range(12) for member in MEMBERS[:2]]
    lines += [crawl(f"/node/{n}") for n in range(20, 24)]
    lines += [visit("/node/50", who) for who in (*author, 700, 701, 702, 703)]
    crowd = [visit(path, who) for path in PUBLIC for who in (STAFF, 900)]
    found = verdicts(*SITE, *map(login, (STAFF, *MEMBERS)), *lines, *crowd)
    assert ("/node/50" in listed(found)) == is_listed


@pytest.mark.parametrize(("closed", "verdict"), [(200, "insiders"), (30, 2)])
def test_a_few_crawled_pages_do_not_open_a_large_application(verdicts, closed, verdict):
    lines = [*map(crawl, ["/", "/pots", "/pans", "/lids"]), login()]
    lines += [visit(f"/orders-{n}.php", STAFF) for n in range(closed)]
    lines += [visit("/payslip", 700 + n, came_from="/") for n in range(2)]
    assert verdicts(*lines)["/payslip"] == verdict


@pytest.mark.parametrize("office", ["admin", "werkstatt"])
def test_a_large_back_office_leaves_a_small_uncrawled_site_listed(verdicts, office):
    lines = [login(), *(visit(f"/{office}/page-{n}", STAFF) for n in range(30))]
    lines += public_site([f"/{topic}" for topic in TOPICS[:6]], crawled=False)
    assert listed(verdicts(*lines)) == {"/", *(f"/{topic}" for topic in TOPICS[:6])}
