"""The parameters that name pages are learned, and no other's values are kept."""

import gzip
import subprocess
from pathlib import Path

import polars as pl
import pytest

import logmap
from logmap.config.commands import BuildSettings
from logmap.config.resolve import resolve
from logmap.evidence.page_table import PAGES, page_plan
from logmap.reading import logset
from logmap.sources.logs import counting
from tests.support.helpers import BASE, LOGMAP, append, locations, log_bytes, write_log
from tests.support.traffic import DAY, TOPICS, crawl, listed, public_site, size_of, visit

ARTICLES = [f"/index.php?artikel={topic}" for topic in TOPICS]
SITE = public_site()


def test_a_parameter_that_names_pages_is_learned_and_named(cli):
    log = write_log("access.log", public_site(ARTICLES))
    outcome = cli("build", log, "--base-url", BASE)
    assert locations() == [BASE + path[1:] for path in ["/", *sorted(ARTICLES)]]
    assert "artikel" in outcome.out
    assert logmap.build(log, base_url=BASE).learned_parameters == ["artikel"]


@pytest.mark.slow
def test_it_is_learned_from_a_pipe_too():
    command = [*LOGMAP, "build", "-", "--base-url", BASE]
    subprocess.run(command, input=gzip.compress(log_bytes(public_site(ARTICLES))), check=True)
    assert len(locations()) == len(ARTICLES) + 1


def test_the_parameters_that_it_comes_with_are_learned_too(verdicts):
    paths = [f"/index.php?action=view&nr={n}" for n in range(9)]
    assert listed(verdicts(*public_site(paths))) == {"/", *paths}


@pytest.mark.parametrize("query", ["tx_news[item]={}", "nr={}&rubrik="])
def test_crawled_links_may_have_a_named_index_or_a_blank_value(verdicts, query):
    paths = [f"/index.php?{query.format(n)}" for n in range(9)]
    assert len(listed(verdicts(*public_site(paths)))) == 1 + len(paths)


def test_keep_query_adds_to_them(verdicts):
    found = verdicts(*public_site(ARTICLES), visit("/?lang=de"), keep_query="lang")
    assert listed(found) == {"/", "/?lang=de", *ARTICLES}


@pytest.mark.parametrize(
    "others",
    [
        pytest.param(
            [crawl(f"/?kampagne={topic}", size=size_of("/")) for topic in TOPICS], id="a label"
        ),
        pytest.param(
            [crawl(f"/{topic}?ansicht={n}") for topic in TOPICS for n in range(3)], id="a view"
        ),
        pytest.param([crawl(f"/finder?was={topic}+care") for topic in TOPICS], id="a search"),
        pytest.param([crawl(f"/?q={topic}") for topic in TOPICS], id="a search by name"),
        pytest.param([crawl(f"/compare?item[]={n}") for n in range(9)], id="ticked boxes"),
        pytest.param([crawl(f"/compare?item%5B0%5D={n}") for n in range(9)], id="a list"),
        pytest.param(
            [visit(f"/cars?make={it}&year=", n, came_from="/oak") for n, it in enumerate(TOPICS)],
            id="a form with a blank field",
        ),
        pytest.param([crawl(f"/open?token={topic}") for topic in TOPICS], id="a secret"),
        pytest.param([visit(f"/?wahl={topic}", n) for n, topic in enumerate(TOPICS)], id="guesses"),
    ],
)
def test_other_parameters_are_not(verdicts, others):
    assert not [path for path in verdicts(*SITE, *others) if "?" in path]


def test_another_script_that_takes_the_same_values_is_a_view(verdicts):
    views = [crawl(f"/senden.php?artikel={topic}") for topic in TOPICS]
    assert listed(verdicts(*public_site(ARTICLES), *views)) == {"/", *ARTICLES}


@pytest.mark.slow
def test_a_state_learns_over_several_nights_and_keeps_no_other_value():
    for night, paths in enumerate([ARTICLES[:1], ARTICLES[1:2], ARTICLES[2:]]):
        searches = [crawl(f"/finder?was=my+secret+{n}", hours=night * DAY) for n in range(9)]
        append("logs/access.log", public_site(paths, hours=night * DAY) + searches)
        logmap.build("logs", base_url=BASE, state="state")
        assert "secret" not in str(
            [pl.read_parquet(file).rows() for file in Path("state").rglob("*.parquet")]
        )
    assert len(locations()) == len(ARTICLES) + 1
    Path("logs/access.log").write_bytes(log_bytes([crawl("/", hours=5 * DAY)]))
    assert logmap.build("logs", base_url=BASE, state="state").urls == len(ARTICLES) + 1


@pytest.mark.parametrize("script", ["/index.php?/forum/", "/index.php?post/2025/", "/story.php?s="])
def test_a_route_or_a_single_letter_may_name_pages(verdicts, script):
    pages = [script + topic for topic in TOPICS]
    others = (
        visit("/index.php?/admin/users", came_from="/"),
        visit("/index.php?admin/users", came_from="/"),
        crawl("/index.php?feed/atom/comments"),
        visit("/story.php?s=bo", came_from="/"),
    )
    assert listed(verdicts(*public_site(pages), *others)) == {"/", *pages}


def test_probes_that_a_soft_404_answers_show_no_platform(verdicts):
    pages = [f"/story.php?s={topic}" for topic in TOPICS]  # On WordPress, `s` is a search.
    probes = [visit(path, size=300) for path in ("/wp-login.php", "/wp-admin/", "/xmlrpc.php")]
    assert listed(verdicts(*public_site(pages), *probes)) == {"/", *pages}


@pytest.mark.parametrize("name", ["brand", "design_id"])
def test_pages_that_only_the_home_page_links_to(verdicts, name):
    pages = [f"/show.php?{name}={n}" for n in range(8)]
    visits = [visit(path, n, came_from="/") for path in pages for n in range(3)]
    assert listed(verdicts(*public_site(), *visits)) >= set(pages)


def test_an_option_after_a_semicolon_makes_no_new_page(verdicts):
    pages = [f"/index.php?board={n}.0" for n in range(12)]
    views = [f"{page};sort=views" for page in pages[:4]]
    assert listed(verdicts(*public_site([*pages, *views]))) == {"/", *pages}


@pytest.mark.slow
@pytest.mark.parametrize("script", ["/", "/index.php?post/"])
def test_a_state_keeps_no_search_or_token_that_lacks_a_name(script):
    queries = ["secret", "secret+words/more", "Secret/x", "9secret/x"]
    queries += ["secret/secret"] * (script == "/")  # Where routes name pages, this is a path.
    others = [visit(f"/index.php?{query}", came_from="/") for query in queries]
    append("logs/access.log", public_site([script + topic for topic in TOPICS]) + others)
    assert logmap.build("logs", base_url=BASE, state="state").urls == len(TOPICS) + 1
    stored = [pl.read_parquet(file).rows() for file in Path("state").rglob("*.parquet")]
    assert "ecret" not in str(stored)


@pytest.mark.parametrize("script", ["/wiki.pl?", "/news.php?item.7"])
def test_a_value_without_a_name_may_name_pages(verdicts, script):
    pages = [script + topic for topic in TOPICS]
    others = visit(f"{script}made-up"), visit("/?1699999999"), visit(f"{pages[0]}&fbclid=x")
    found = verdicts(*public_site(pages), *others)
    assert (listed(found), found[pages[0]]) == ({"/", *pages}, 5)


def test_values_without_a_name_that_few_see_are_not_kept(verdicts):
    links = [f"/share.php?k7{topic}" for topic in TOPICS]
    lines = [visit(path, 500 + n, came_from="/oak") for n, path in enumerate(links)]
    assert not verdicts(*public_site(), *lines).keys() & {*links}


def test_a_command_that_works_on_a_page_is_none(verdicts):
    pages, diffs = ([f"/?cmd={cmd}&page={topic}" for topic in TOPICS] for cmd in ("read", "diff"))
    assert listed(verdicts(*public_site([*pages, *diffs]))) == {"/", *pages}


@pytest.mark.parametrize("extra", ["sort=-price", "orderby=name", "_pjax=%23grid"])
def test_a_sort_order_or_a_partial_reload_is_not_learned_beside_a_page_number(verdicts, extra):
    pages = [f"/stock?page={n}" for n in range(2, 11)]
    views = [f"/stock?page={n}&{extra}" for n in range(11, 40)]
    lines = [crawl(path, came_from="/oak") for path in (*pages, *views) for _ in range(2)]
    found = listed(verdicts(*public_site(), *lines))
    assert {path for path in found if "?" in path} == set(pages)


def test_a_sort_order_that_every_category_needs_is_learned(verdicts):
    pages = {f"/stock?sort=kind&pick={n}" for n in range(12)}
    lines = [crawl(path, came_from="/oak") for path in pages for _ in range(2)]
    assert pages <= listed(verdicts(*public_site(), *lines))


def test_numbers_that_defeat_caches_are_no_pages_beside_those_without_a_name(verdicts):
    pages = [f"/wiki.pl?{topic.title()}" for topic in TOPICS]
    busted = [f"/wiki.pl?{1796601600000 + n}" for n in range(5)]
    found = verdicts(*public_site([*pages, *busted]), visit("/style.css?t1796601600", 3))
    assert listed(found) == {"/", *pages}
    assert not [path for path in found if "1796" in path or "*" in path]


def test_labels_without_a_name_on_many_pages_are_not_learned(verdicts):
    pages = [f"/{topic}-{n}" for topic in TOPICS for n in range(3)]
    labelled = [f"{page}?{label}" for page in pages for label in TOPICS[:10]]
    assert listed(verdicts(*public_site([*pages, *labelled]))) == {"/", *pages}


def test_the_summary_explains_a_parameter_without_a_name(verdicts, cli):
    verdicts(*public_site([f"/wiki.pl?{topic}" for topic in TOPICS]))
    out = cli("build", "access.log", "--base-url", BASE).out
    assert "name pages: (unnamed) for a value without a name, as in ?FrontPage" in out


def read(paths, **options):
    return [visit(path, n, came_from="/oak", **options) for path in paths for n in range(3)]


@pytest.mark.parametrize(("alone", "are_pages"), [(["art", "ort"], False), (["art"], True)])
def test_parameters_that_work_alone_and_in_every_combination_are_filters(
    verdicts, alone, are_pages
):
    paths = [f"/stellen?{name}={n}" for name in alone for n in range(4)]
    paths += [f"/stellen?art={one}&ort={other}" for one in range(4) for other in range(9)]
    found = verdicts(*SITE, *read(paths))
    assert {path for path in listed(found) if "?" in path} == set(paths * are_pages)


@pytest.mark.parametrize(("script", "are_pages"), [("/oak", False), ("/archiv", True)])
def test_what_only_crawlers_add_to_a_page_is_not_learned(verdicts, script, are_pages):
    paths = [f"{script}?folge={n}" for n in range(9)]
    found = verdicts(*SITE, *map(crawl, paths * 2))
    assert {path for path in listed(found) if "?" in path} == set(paths * are_pages)


@pytest.mark.parametrize("query", ["zone={}&von=https%3A//example.org/", "msg={}"])
def test_a_banners_or_a_messages_number_is_not_learned(verdicts, query):
    paths = [f"/zeige.php?{query.format(n)}" for n in range(9)]
    assert not [path for path in verdicts(*SITE, *read(paths)) if "?" in path]


def test_a_styles_version_is_no_parameter_to_keep(verdicts):
    assert verdicts(*SITE, visit("/site.css?v=2"), visit("/oak?x=1"))["/site.css"] == "asset"
    log = write_log("other.log", [*SITE, visit("/site.css?v=2"), visit("/oak?x=1")])
    assert logmap.build(log, base_url=BASE).parameters == {"x": 1}


def test_a_rare_parameter_is_judged_by_all_of_a_large_log_in_one_reading(monkeypatch):
    for name in ("SAMPLED_BYTES", "LARGE_BYTES"):
        monkeypatch.setattr(counting, name, 0)
    monkeypatch.setattr(logset, "COUNTED_SAMPLE", 1000)
    first = [crawl(ARTICLES[0], size=size) for size in (5000, 6000, 7000)]
    log = write_log("access.log", [*first, *SITE * 60, *public_site(ARTICLES) * 3])
    readings, count = [], logset.count_logs
    monkeypatch.setattr(logset, "count_logs", lambda *it: readings.append(it) or count(*it))
    summary = logmap.build(log, base_url=BASE)
    assert (summary.learned_parameters, len(readings)) == (["artikel"], 1)


def test_a_platform_that_the_sample_misses_costs_no_second_reading(monkeypatch):
    monkeypatch.setattr(counting, "SAMPLED_BYTES", 0)
    monkeypatch.setattr(logset, "COUNTED_SAMPLE", 100)
    blog = [crawl("/wp-content/themes/fern/style.css"), crawl("/?cat=ferns"), crawl("/?cat=moss")]
    Path("access.log.gz").write_bytes(gzip.compress(log_bytes([*SITE * 60, *blog])))
    readings, count = [], logset.count_logs
    monkeypatch.setattr(logset, "count_logs", lambda *it: readings.append(it) or count(*it))
    logmap.build("access.log.gz", base_url=BASE)
    assert len(readings) == 1


def test_a_sample_comes_from_all_over_a_plain_file(monkeypatch):
    log = write_log("access.log", [*SITE * 100, *public_site(ARTICLES) * 20])
    logs = logset.LogSet(resolve(BuildSettings, {"logs": log}).read)
    monkeypatch.setattr(logset, "COUNTED_SAMPLE", 1000)
    rows = logs.count_sample(page_plan(), logs.select()).table(PAGES)
    assert "artikel" in rows["parameter"].cast(pl.String)
