"""States from earlier versions open whole. The README beside them says what they hold."""

import json
import shutil
from datetime import date
from pathlib import Path

import polars as pl
import pytest

import logmap
from logmap.crawl.visits import EarlierVisits, Extras
from logmap.state.site_state import SiteState
from logmap.state.store import open_store
from logmap.urls.site import Site
from tests.support.helpers import BASE, line, locations, snapshot, write_log
from tests.support.traffic import DAY, STAFF, crawl, login, visit

FETCHED = Site.parse("http://127.0.0.1:18471/")


def restore(name, version=1):
    shutil.copytree(Path(__file__).with_name(f"state_v{version}") / name, "state")


def test_the_guard_against_mass_removal_holds_on_the_first_night():
    restore("build")
    write_log("logs/a", [line(path, 404, hours=4 * DAY) for path in ("/a", "/b")])
    for _ in range(2):
        with pytest.raises(logmap.LogmapError, match="remove 2 of the 3"):
            logmap.build("logs", state="state")


def test_a_dry_run_upgrades_nothing():
    restore("build")
    write_log("logs/a", [line("/c", hours=4 * DAY)])
    before = snapshot("state")
    assert logmap.build("logs", state="state", dry_run=True).urls == 4
    assert snapshot("state") == before


def test_its_days_stay_with_their_site_once_it_serves_many():
    restore("build")
    write_log("logs/a", [line("/c", hours=4 * DAY, vhost="other.example:443")])
    logmap.build("logs", state="state", output="{site}.xml")
    assert locations("example.com.xml") == [BASE + path for path in ("a", "b", "gone")]
    assert locations("other.example.xml") == ["https://other.example/c"]
    assert json.loads(Path("state/build/manifest.json").read_text())["version"] == 2


def test_a_wider_window_counts_nothing_twice():
    restore("build")
    write_log("logs/a", [line("/b", hours=2 * DAY), line("/a", hours=2 * DAY)])
    summary = logmap.build("logs", state="state", window="200d")
    assert {page.url: page.hits for page in summary.top_pages} == {
        f"{BASE}a": 3,
        f"{BASE}b": 1,
        f"{BASE}gone": 1,
    }


def test_what_was_fetched_published_and_queued_is_kept():
    restore("crawl")
    with open_store(Path("state"), "build") as store:
        store.commit()
    with open_store(Path("state"), "build") as store:
        state = SiteState(store, FETCHED)
        crawled = EarlierVisits(
            state.read("crawled"), Extras(graph=True, text=True).purpose(FETCHED)
        )
        verified = EarlierVisits(state.read("verified"), Extras(text=True).purpose(FETCHED))
        urls = [sorted(state.read(name)["url"]) for name in ("published", "queue")]
    # They lack the dates in markup, so each page is read in full once more.
    assert (crawled.is_complete, verified.is_complete) == (False, False)
    assert crawled.links_of(crawled.recall("/")) == ["/a"]
    assert (crawled.recall("/").etag, verified.recall("/hidden").noindex) == ('"home"', True)
    assert (
        verified.recall("/orphan").changed // 86_400 == (date(2020, 6, 1) - date(1970, 1, 1)).days
    )
    assert urls == [[f"{FETCHED}{path}" for path in ("", "a", "orphan")]] * 2
    assert state.facts.output == "/var/www/html/sitemap.xml"


def test_a_visit_outlives_a_new_field():
    restore("crawl")
    with open_store(Path("state"), "build") as store:
        visits = SiteState(store, FETCHED).read("crawled")
    earlier = EarlierVisits(visits.drop("description"), visits["purpose"][0])
    assert (earlier.is_complete, earlier.recall("/").etag) == (False, '"home"')


def test_days_whose_logs_are_gone_keep_their_pages_and_the_rest_gain_evidence():
    restore("build")
    write_log("logs/new", [login(hours=3 * DAY), visit("/draft", STAFF, hours=3 * DAY)])
    write_log("logs/more", [crawl("/c", hours=3 * DAY)])
    logmap.build("logs", state="state", pages="pages.csv")
    pages = {
        url: rest for url, *rest in pl.read_csv("pages.csv")["url", "listed", "evidence"].rows()
    }
    assert pages[BASE + "gone"] == [
        True,
        "served on days that were counted before evidence was kept",
    ]
    assert pages[BASE + "c"] == [True, "served to a search crawler"]
    assert pages[BASE + "draft"] == [False, "seen only by 1 visitor who logged in"]


def test_days_without_an_earliest_size_keep_their_evidence():
    restore("build", version=2)
    write_log("logs/new", [crawl("/a", hours=DAY), crawl("/c", hours=DAY)])
    logmap.build("logs", state="state", pages="pages.csv")
    assert pl.read_csv("pages.csv")["url", "hits", "reason"].rows() == [
        (BASE + "a", 3, None),
        (BASE + "b", 1, None),
        (BASE + "c", 1, None),
        (BASE + "draft", 1, "insiders"),
        (BASE + "session", 0, "not_served"),
    ]
