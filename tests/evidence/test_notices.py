"""A section whose front page closes with a notice that is answered 200."""

import random

import polars as pl
import pytest

from logmap.traffic.measures import smallest_size, was_empty
from tests.support.traffic import DAY, STAFF, crawl, listed, login, public_site, visit

FRONT, CONTENT, NOTICE = "/forum/swaps/", 21_000, 3000
THREADS = [f"{FRONT}topic/offer-number-{n}/" for n in range(6)]
OPEN = {"/", *(line.split()[6] for line in public_site())}
SITE = [
    login(),
    crawl("/robots.txt"),
    *(crawl(FRONT, size=CONTENT, hours=hours) for hours in (0, 40)),
    *(line for hours in range(0, 2 * DAY, 4) for line in public_site(THREADS, hours=hours)),
    *public_site(hours=9 * DAY),
]


def notices(sizes=(NOTICE,) * 6):
    return [visit(FRONT, 900 + n, size=size, hours=(3 + n) * DAY) for n, size in enumerate(sizes)]


def empty(day):
    return visit(FRONT, 950, size="0", hours=day * DAY)


def by_a_member(path=FRONT):
    return visit(path, STAFF, size=CONTENT, hours=9 * DAY - 1)


CUT_SHORT = visit(FRONT, 951, size=1400, hours=3)
CLOSINGS = {
    "plain": notices(),
    "a member was last": [*notices(), by_a_member()],
    "members read on": [*notices(), *map(by_a_member, THREADS[:3])],
    "an empty answer": [*notices(), empty(1)],
    "an empty answer, and a member was last": [*notices(), empty(1), by_a_member()],
    "an answer cut short": [*notices(), CUT_SHORT],
    "an answer cut short, and a member was last": [*notices(), CUT_SHORT, by_a_member()],
    "a notice that varies": [*notices(), visit(FRONT, 960, size=NOTICE - 9, hours=9 * DAY - 2)],
    "strangers get the notice below too": [
        *notices(),
        *(visit(THREADS[n], 970 + n, size=NOTICE, hours=8 * DAY) for n in range(2)),
    ],
}


@pytest.mark.parametrize("closing", CLOSINGS)
def test_the_pages_below_a_notice_go_with_it(verdicts, closing):
    lines = [*SITE, *CLOSINGS[closing]]
    random.Random(1).shuffle(lines)
    assert listed(verdicts(*lines)) == OPEN


@pytest.mark.parametrize("closing", CLOSINGS)
def test_they_stay_if_strangers_are_still_served_them(verdicts, closing):
    reading = [visit(THREADS[-n], 980 + n, hours=9 * DAY - 12) for n in (1, 2)]
    found = listed(verdicts(*SITE, *CLOSINGS[closing], *reading))
    assert found >= set(THREADS[2:])
    assert FRONT not in found


def test_a_fresh_notice_gives_strangers_a_day(verdicts):
    busy = public_site(THREADS, hours=9 * DAY - 5)
    found = listed(verdicts(*SITE, *busy, visit(FRONT, 900, size=NOTICE, hours=9 * DAY - 1)))
    assert found == {*OPEN, *THREADS}


@pytest.mark.parametrize("stray", [empty(1), CUT_SHORT])
def test_a_stray_answer_closes_nothing(verdicts, stray):
    assert listed(verdicts(*SITE, stray)) == {*OPEN, FRONT, *THREADS}


def test_an_older_states_empty_answer_is_still_no_size():
    rows = pl.DataFrame({"smallest": [400_000], "largest": [CONTENT], "seen": [2]})
    assert rows.select(smallest_size, was_empty=was_empty).row(0) == (CONTENT, True)
