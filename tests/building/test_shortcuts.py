"""The shortcuts that large sites take give the verdicts and the bytes of the long way."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import polars as pl
import pytest

import logmap
from logmap.pages import screen
from logmap.pages.screen import Screen
from logmap.series import merge_repeats, sparing_nulls, take_apart
from logmap.state.published import changes
from logmap.traffic.plan import MANY_ROWS
from logmap.traffic.tally import Tally
from logmap.urls.normal_form import UNRESERVED, normalise_paths, normalise_text
from logmap.urls.queries import classify_queries
from tests.support.helpers import BASE, line

FOLDERS = "/", "/blog/", "/admin/", "//", "/Blog/", "/%D0%B1/", "/%d0%b1/", "/wiki/", "/a/../"
ENDINGS = (
    *("", "", "", "", "/", "/", ".html", "/index.html", "/start.htm", ".css", ".pdf", ".bak"),
    *("?id=7", "?q=x", ";jsessionid=1", "/feed", "/edit", "%2Flogin", "%27s", "'s", "%7e", ")"),
    *("/aB3dE5fG7hJ9kL1mN3pQ", "/ann@example.org"),
)
PLATFORMS = (
    (),
    ("/wp-includes/js/jquery.js", "/wp-content/themes/a/style.css", "/blog/author/ann/page/2"),
    ("/load.php?modules=x", "/wiki/Special:Search", "/wiki/Main_Page", "/wiki/Special:Version"),
)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(PLATFORMS)))
def test_setting_screened_urls_aside_changes_no_verdict(verdicts, monkeypatch, seed):
    pick = random.Random(seed)
    targets = [
        f"{pick.choice(FOLDERS)}p{pick.randrange(60)}{pick.choice(ENDINGS)}" for _ in range(900)
    ]
    lines = [
        line(
            target,
            pick.choice([200] * 12 + [206, 301, 403, 404]),
            hours=hour,
            user=pick.choice("-" * 9 + "u"),
            client=f"203.0.113.{pick.randrange(200)}",
            size=pick.randrange(2000, 90_000),
        )
        for hour, target in enumerate([*targets, *PLATFORMS[seed], "/sitemap.xml", "/health"] * 2)
    ]
    options = {"url": [f"{BASE}blog/p1"] * (seed == 1)}

    def table(fewest):
        monkeypatch.setattr(screen, "MIN_URLS", fewest)
        monkeypatch.setattr(screen, "FEW_URLS", fewest)
        verdicts(*lines, **options)
        return pl.read_parquet("pages.parquet")

    examined = table(10**9)
    assert examined["reason"].n_unique() > 10
    assert table(0).rows() == examined.rows()


def test_a_url_is_judged_in_normal_form_where_most_are_not(verdicts, monkeypatch):
    monkeypatch.setattr(screen, "MIN_URLS", 0)
    monkeypatch.setattr(screen, "FEW_URLS", 0)
    targets = *(f"/%d0%b1-{n}" for n in range(20)), "/%61dmin/users", "/dump.%73ql"
    found = verdicts(*(line(target, size=900 * n) for n, target in enumerate(targets, 1)))
    assert (found["/admin/users"], found["/dump.sql"]) == ("private", "sensitive")


def test_a_platform_is_recognised_where_most_urls_are_its_signs(verdicts, monkeypatch):
    monkeypatch.setattr(screen, "MIN_URLS", 0)
    targets = *(f"/user_avatar/site/ann/{n}/" for n in range(20)), "/badges"
    found = verdicts(*(line(target, size=900 * n) for n, target in enumerate(targets, 1)))
    assert found["/badges"] == "not_content"


def test_a_regex_that_the_screen_lacks_is_searched_for_in_screened_urls_too():
    rows = pl.DataFrame(
        {"url": ["/a", "/b", "/c", "/ab"], "is_screened": [False, True, True, False]}
    )
    assert Screen(frozenset("a")).places(rows, "url", "a").to_list() == [0, 3]
    assert Screen(frozenset("a")).places(rows, "url", "a", "b").to_list() == [0, 1, 3]


def test_escapes_are_normalised_as_rfc_3986_says():
    def normal(match):
        if len(match[0]) == 1:
            return quote(match[0], safe="/")
        byte = chr(int(match[0][1:], 16))
        return byte if byte in UNRESERVED else match[0].upper()

    pick = random.Random(1)
    paths = [f"/a%{byte:02{case}}" for byte in range(256) for case in "xX"]
    paths += ["/a" + "".join(pick.choices("%%%01247ADFadfgG <", k=5)) for _ in range(2000)]
    expected = [re.sub("%[0-9A-Fa-f]{2}|.", normal, path) for path in paths]
    assert normalise_paths(pl.Series(paths)).to_list() == expected
    assert list(map(normalise_text, paths)) == expected


def test_a_query_is_kept_whole_only_if_each_part_is():
    kept = {
        "id=7": "id=7",
        "id=7&t=a/b": "id=7&t=a/b",
        "t=%7e": "t=~",
        "id=7&": "id=7",
        "id=7x": None,
        "id=7&tt=1": "id=7",
        "t=1&sid=2": "t=1",
        "T=1": None,
    }
    found = classify_queries(pl.Series([*kept, None]), ["t"], ignore_case=False)
    assert found["kept"].to_list() == [*kept.values(), None]
    assert found["removed"].to_list() == [*[False] * 3, *[True] * 5, False]


@pytest.mark.parametrize("is_told", [False, True])
def test_only_repeated_rows_are_merged(is_told):
    rows = pl.DataFrame({"key": list("abcbd"), "count": [1, 2, 3, 4, 5]})
    alone = rows["key"] == "a" if is_told else None
    merged = merge_repeats(rows, ["key"], lambda some: some.group_by("key").sum(), alone)
    assert merged.rows() == [("a", 1), ("c", 3), ("d", 5), ("b", 6)]


def test_a_frame_is_taken_apart_in_order():
    rows = pl.DataFrame({"n": [1, 2, 3], "none": pl.Series([None] * 3, dtype=pl.String)})
    odd, even = take_apart(rows, rows["n"] % 2 == 1)
    assert (odd.rows(), even.rows()) == ([(1, None), (3, None)], [(2, None)])
    assert odd.schema == even.schema == {"n": pl.Int64, "none": pl.String}


@pytest.mark.parametrize("places", [[2, 0, 0, 1], []])
def test_columns_of_nulls_follow_the_picked_rows(places):
    rows = pl.DataFrame({"none": pl.Series([None] * 3, dtype=pl.String), "n": [1, None, 3]})
    picked = sparing_nulls(rows, lambda some: some.select(pl.all().gather(places)))
    assert picked.schema == rows.schema
    assert picked.rows() == [rows.row(place) for place in places]


def test_every_thread_gets_the_whole_of_a_large_table_that_is_being_merged():
    tally, size = Tally(), 4 * MANY_ROWS
    for start in (0, size - 10):
        rows = pl.DataFrame({"path": range(start, start + size), "requests": 1})
        tally.add("pages", rows, None, None)

    def table_after(milliseconds):
        time.sleep(milliseconds / 1000)
        return tally.table("pages")

    with ThreadPoolExecutor(40) as pool:
        tables = list(pool.map(table_after, range(40)))
    assert {(len(it), it["requests"].sum()) for it in tables} == {(2 * size - 10, 2 * size)}


@pytest.mark.parametrize("fields", [(), ("priority",), ("lastmod", "changefreq", "priority")])
def test_each_entry_has_its_own_fields(fields):
    values = {"lastmod": "2024-05-06", "changefreq": "daily", "priority": "0.3"}
    pick = random.Random(2)
    rows = [
        {"url": f"{BASE}{n:02}{pick.choice(['', '?a&b', chr(39)])}"}
        | {name: values[name] for name in fields if pick.random() < 0.5}
        for n in range(25)
    ]
    logmap.write_sitemap(rows, max_urls=8)
    written = [
        {field.tag.partition("}")[2].replace("loc", "url"): field.text for field in entry}
        for shard in sorted(Path().glob("sitemap?*.xml"))
        for entry in ElementTree.parse(shard).getroot()
    ]
    assert written == rows


@pytest.mark.parametrize("in_order", [sorted, list])
def test_changes_are_those_between_two_sets_of_dated_urls(in_order):
    pick = random.Random(3)
    old, new = (
        {
            f"/{n}": pick.choice([None, "2024-01-01", "2025-01-01"])
            for n in pick.sample(range(90), 60)
        }
        for _ in range(2)
    )
    expected = dict.fromkeys(old.keys() - new, "removed") | dict.fromkeys(new.keys() - old, "added")
    expected |= {url: "changed" for url in old.keys() & new if new[url] not in (None, old[url])}
    sides = (
        pl.DataFrame(in_order(side.items()), ["url", "lastmod"], orient="row")
        for side in (old, new)
    )
    assert changes(*sides).rows() == sorted(expected.items())
