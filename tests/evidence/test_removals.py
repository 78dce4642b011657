"""A folder or a script that was removed or closed takes along the pages that nobody asked for again."""

import pytest

from tests.support.traffic import DAY, STAFF, crawl, listed, login, public_site, visit

STORIES = [f"/stories/tale-number-{n}" for n in range(60)]
SITE = [*public_site(), *public_site(STORIES), *public_site(hours=8 * DAY)]


def lost(count, over_days, status=404):
    hours = (2 * DAY + n * over_days * DAY / count for n in range(count))
    return [crawl(path, status, hours=hour) for path, hour in zip(STORIES, hours, strict=False)]


@pytest.mark.parametrize("status", [404, 301])
def test_a_removed_series_goes_whole(verdicts, status):
    found = verdicts(*SITE, *lost(25, 5, status))
    assert {found[path] for path in STORIES[25:]} == {"gone"}
    assert listed(found) == listed(verdicts(*public_site()))


@pytest.mark.parametrize(
    ("count", "days", "later"),
    [(25, 5, [crawl(STORIES[-1], hours=7 * DAY)]), (10, 5, []), (25, 1, [])],
    ids=["one is still served", "few are lost", "it has only begun"],
)
def test_a_series_that_only_lost_some_pages_keeps_the_rest(verdicts, count, days, later):
    found = verdicts(*SITE, *lost(count, days), *later)
    assert listed(found) >= set(STORIES[count:])


@pytest.mark.parametrize("status", [302, 401, 403])
@pytest.mark.parametrize("by_members", [[], [login(), visit(STORIES[-1], STAFF, hours=7 * DAY)]])
def test_a_series_that_was_put_behind_a_login_goes_whole(verdicts, status, by_members):
    found = verdicts(*SITE, *lost(12, 5, status), *by_members)
    assert {found[path] for path in STORIES[12:]} == {"insiders"}
    assert listed(found) == listed(verdicts(*public_site()))


def test_three_closed_pages_take_along_a_few_but_not_many(verdicts):
    small = [*public_site(STORIES[:5]), *public_site(hours=8 * DAY)]
    assert listed(verdicts(*small, *lost(3, 5, 302))).isdisjoint(STORIES)
    assert listed(verdicts(*SITE, *lost(3, 5, 302))) >= set(STORIES[3:])


def test_a_series_stays_open_if_a_stranger_is_served_it_since(verdicts):
    found = verdicts(*SITE, *lost(12, 5, 302), visit(STORIES[-1], 900, hours=3 * DAY))
    assert listed(found) >= set(STORIES[12:])


THREADS = [f"/forum/swaps/topic/offer-number-{n}/" for n in range(6)]
OTHERS = ["/forum/tips/", "/forum/swapshop/", "/old/forum/swaps/notes"]
FORUM = [*public_site(["/forum/swaps/", *THREADS, *OTHERS]), *public_site(hours=8 * DAY)]
CLOSING = [crawl("/forum/swaps/", 302, hours=day * DAY) for day in (2, 3)]
BY_A_MEMBER = [login(), visit("/forum/swaps/", STAFF, hours=4 * DAY)]


@pytest.mark.parametrize("later", [[], [visit(THREADS[0], 900, hours=5 * DAY)]])
def test_the_pages_below_a_closed_one_go_with_it(verdicts, later):
    found = verdicts(*FORUM, *CLOSING, *BY_A_MEMBER, *later)
    assert listed(found) == {*listed(verdicts(*public_site())), *OTHERS}


@pytest.mark.parametrize(
    "later",
    [
        [],
        [*BY_A_MEMBER, crawl(THREADS[0], hours=5 * DAY), crawl("/robots.txt")],
        [*BY_A_MEMBER, *(visit(THREADS[n], 900 + n, hours=5 * DAY) for n in range(2))],
    ],
    ids=["no logins", "a crawler", "two strangers"],
)
def test_the_pages_below_a_closed_one_may_stay_open(verdicts, later):
    assert listed(verdicts(*FORUM, *CLOSING, *later)) >= set(THREADS)


def test_a_fresh_refusal_takes_along_only_what_crawlers_never_found(verdicts):
    refusal = visit("/forum/swaps/", 900, 403, hours=8 * DAY - 1)
    uncrawled = [visit("/forum/swaps/topic/new-offer/", 910 + n) for n in range(8)]
    by_a_member = [login(), visit("/forum/swaps/", STAFF, hours=8 * DAY)]
    found = verdicts(*FORUM, *uncrawled, refusal, *by_a_member)
    assert listed(found) >= set(THREADS)
    assert found["/forum/swaps/topic/new-offer/"] == "insiders"


@pytest.mark.parametrize("status", [302, 403, 404])
@pytest.mark.parametrize("front", ["/forum/swaps", "/forum/swaps/", "/forum/swaps/index.php"])
def test_however_the_upper_page_is_spelled_or_refuses(verdicts, front, status):
    site = [*public_site([front, *THREADS]), *public_site(hours=8 * DAY)]
    closing = [crawl(front, status, hours=day * DAY) for day in (2, 3)]
    found = verdicts(*site, *closing, login(), visit(front, STAFF, hours=4 * DAY))
    assert listed(found) == listed(verdicts(*public_site()))


def test_a_deleted_upper_page_takes_nothing_along(verdicts):
    deleted = [crawl("/forum/swaps/", 404, hours=day * DAY) for day in (2, 3)]
    assert listed(verdicts(*FORUM, *deleted, login(), visit("/oak", STAFF))) >= set(THREADS)


def test_visits_after_a_stray_refusal_do_not_outweigh_a_later_closure(verdicts):
    stray = visit("/forum/swaps/", 900, 302, hours=1)
    still_open = [*public_site(THREADS, hours=20), visit("/forum/swaps/", 901, hours=21)]
    closing = [visit("/forum/swaps/", 910 + day, 302, hours=day * DAY) for day in range(2, 8)]
    found = verdicts(*FORUM, stray, *still_open, *closing, login(), visit("/oak", STAFF))
    assert not listed(found) & set(THREADS)


def test_a_member_at_a_new_address_does_not_start_the_wait_again(verdicts):
    closing = [visit("/forum/swaps/", 910 + day, 302, hours=day * DAY) for day in range(2, 8)]
    roaming = visit("/forum/swaps/", 950, hours=8 * DAY - 1)
    found = verdicts(*FORUM, *closing, roaming, login(), visit("/oak", STAFF))
    assert not listed(found) & set(THREADS)
