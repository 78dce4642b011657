"""A notice shows by a page's earliest and latest answers, however the rest of the site varies."""

import random

import pytest

from tests.support.traffic import DAY, STAFF, crawl, listed, login, visit

FRONT, NOTICE, TOOLBAR, UNPACKED = "/club/", 5200, 300, 4
BELOW = [f"{FRONT}minutes-{n}" for n in range(4)]
_chance = random.Random(5)
SIZES = {f"/news/story-{n}": round(_chance.uniform(7000, 14_000)) for n in range(40)}
SIZES |= {"/": 15_000, FRONT: 8000} | {path: 9000 + 700 * n for n, path in enumerate(BELOW)}
OPEN = set(SIZES) - {FRONT, *BELOW}
NOISES = {
    "pages grow": lambda size, day, chance: size * (1 + day / 100),
    "some take no compression": lambda size, day, chance: (
        size * chance.choice([1] * 9 + [UNPACKED])
    ),
    "some have a handshake": lambda size, day, chance: size + chance.choice([0, 0, 4800]),
    "some leave early": lambda size, day, chance: (
        size * chance.choice([1] * 30 + [0.3] * (day < 11))
    ),
}


def site(noise, closing_day=8):
    """Twelve days. Nobody asks for what has closed, whose earliest answers are undisturbed."""
    chance, lines = random.Random(1), [login(), visit("/", STAFF, size=SIZES["/"] + TOOLBAR)]
    for day in range(12):
        for number, (path, size) in enumerate(SIZES.items()):
            if path in OPEN or day < closing_day:
                noisy = round(NOISES[noise](size, day, chance)) if day or path in OPEN else size
                lines.append(visit(path, 50 * day + number, size=noisy, hours=day * DAY + 1))
                lines += [crawl(path, size=size, hours=2)] * (day == 0)
    return lines


def notices(*sizes):
    return [
        visit(FRONT, 900 + n, size=size, hours=8 * DAY + 20 * n) for n, size in enumerate(sizes)
    ]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("by_a_member", [False, True])
def test_a_section_that_closes_with_a_notice_goes(verdicts, noise, by_a_member):
    member = [visit(FRONT, STAFF, size=SIZES[FRONT] + TOOLBAR, hours=11 * DAY)] * by_a_member
    assert listed(verdicts(*site(noise), *notices(*[NOTICE] * 4), *member)) == OPEN


@pytest.mark.parametrize("noise", NOISES)
def test_noise_alone_closes_nothing(verdicts, noise):
    assert listed(verdicts(*site(noise, closing_day=99))) == set(SIZES)


def test_a_notice_without_compression_opens_nothing(verdicts):
    below = [visit(BELOW[n], 950 + n, size=NOTICE * UNPACKED, hours=11 * DAY) for n in range(2)]
    closing = notices(NOTICE, NOTICE, NOTICE, NOTICE * UNPACKED)
    assert listed(verdicts(*site("some take no compression"), *closing, *below)) == OPEN


def test_a_page_that_has_its_content_again_returns(verdicts):
    found = verdicts(*site("pages grow"), *notices(NOTICE, NOTICE, SIZES[FRONT] + 900))
    assert listed(found) == set(SIZES)


@pytest.mark.parametrize("first", [NOTICE * UNPACKED, NOTICE + 4800])
def test_a_short_page_stays_though_its_first_answer_was_larger(verdicts, first):
    noise = "some have a handshake" if first < 2 * NOTICE else "some take no compression"
    short = [
        crawl("/hours", size=first),
        *(visit("/hours", n, size=NOTICE, hours=9) for n in (1, 2)),
    ]
    assert "/hours" in listed(verdicts(*site(noise, closing_day=99), *short))


def later(size_of):
    """A third of the pages are served again, with other sizes, and so is the home page."""
    paths = ["/", *list(SIZES)[::3]]
    return [visit(path, 990, size=round(size_of(path)), hours=13 * DAY) for path in paths]


@pytest.mark.parametrize("noise", list(NOISES)[:3])
@pytest.mark.parametrize("share", [0.7, 0.3])
def test_a_lighter_design_closes_nothing(verdicts, noise, share):
    found = verdicts(*site(noise, closing_day=99), *later(lambda path: share * SIZES[path]))
    assert listed(found) == set(SIZES)


@pytest.mark.parametrize("at_home", [15_000, 10_000])
def test_one_notice_on_many_pages_is_no_lighter_design(verdicts, at_home):
    closing = later(lambda path: at_home if path == "/" else NOTICE + len(path))
    found = listed(verdicts(*site("pages grow", closing_day=99), *closing))
    assert found.isdisjoint(list(SIZES)[::3])


@pytest.mark.parametrize("added", [0, 6000], ids=["as it was", "a heavier design"])
def test_a_paywall_on_most_of_the_site_shows_by_its_one_size(verdicts, added):
    closed = list(SIZES)[:30]
    now = SIZES | {path: NOTICE + len(path) for path in closed}
    since = [visit(path, 990, size=size + added, hours=13 * DAY) for path, size in now.items()]
    found = verdicts(*site("some take no compression", closing_day=99), *since)
    assert listed(found) == set(SIZES) - set(closed)


def test_an_error_page_that_the_home_page_got_too_closes_nothing(verdicts):
    errors = [visit(path, 990, size=1300, hours=5 * DAY) for path in ("/", FRONT)]
    member = visit(FRONT, STAFF, size=SIZES[FRONT] + TOOLBAR, hours=13 * DAY)
    assert listed(verdicts(*site("pages grow", closing_day=99), *errors, member)) == set(SIZES)


def test_a_server_that_stops_logging_sizes_closes_nothing(verdicts):
    visitors = [STAFF, 990, 991]
    since = [
        visit(path, visitors[number % 3], size="-", hours=13 * DAY)
        for number, path in enumerate(SIZES)
    ]
    assert listed(verdicts(*site("pages grow", closing_day=99), *since)) == set(SIZES)
