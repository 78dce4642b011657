"""A folder or a script that was removed takes along the pages that nobody asked for again."""

import pytest

from tests.support.traffic import DAY, crawl, listed, public_site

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
