"""A profile names pages as a build does, and knows a bot that says it is one."""

import json
import subprocess
from pathlib import Path

import polars as pl
import pytest

import logmap
from logmap.jobs.profile import naming
from logmap.sources.logs import counting
from logmap.traffic.agents import describe_agents, is_bot
from tests.evidence.test_parameters import ARTICLES, public_site
from tests.profile.test_figures import CHROME, pairs, profile
from tests.support.helpers import LOGMAP, append, line, log_bytes

SEARCHES = [line(f"/?q=secret+{n}", size=900 + 50 * n) for n in range(9)]


def pages(report):
    return dict(pairs(report, "pages"))


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"state": "state"}, {"window": "30d"}, {"panel": "pages"}])
def test_learned_parameters_name_pages(options):
    report = profile(*public_site(ARTICLES), *SEARCHES, **options)
    assert pages(report).keys() == {"/", *ARTICLES}
    assert not any(b"secret" in it.read_bytes() for it in Path("state").rglob("*") if it.is_file())


@pytest.mark.slow
def test_they_are_learned_from_a_pipe():
    command = [*LOGMAP, "profile", "-", "--panel", "pages", "--json"]
    done = subprocess.run(
        command, input=log_bytes(public_site(ARTICLES)), capture_output=True, check=True
    )
    assert {row["url"] for row in json.loads(done.stdout)["panels"][0]["rows"]} == {"/", *ARTICLES}


@pytest.mark.slow
@pytest.mark.parametrize("filler", [0, 110_000], ids=["in the sample", "after it"])
def test_they_are_learned_from_large_logs(monkeypatch, filler):
    monkeypatch.setattr(counting, "LARGE_BYTES", 0)
    monkeypatch.setattr(counting, "SAMPLED_BYTES", 0)
    report = profile(*[line("/a.css")] * filler, *public_site(ARTICLES) * 30)
    assert pages(report).keys() == {"/", *ARTICLES}


@pytest.mark.slow
def test_a_glob_sees_a_learned_parameter():
    assert pages(profile(*public_site(ARTICLES), only=ARTICLES[0])).keys() == {ARTICLES[0]}


WIKI = [f"/wiki.pl?{name}" for name in ("FrontPage", "Garden", "Kitchen", "Cellar", "Attic")]


@pytest.mark.slow
def test_a_glob_sees_a_value_without_a_name():
    lines = public_site(WIKI)
    assert pages(profile(*lines, only="*?Garden")).keys() == {"/wiki.pl?Garden"}
    assert pages(profile(*lines, exclude="*.pl")).keys() == {"/", *WIKI}


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"state": "state"}])
def test_a_token_without_a_name_is_not_shown_where_such_values_name_pages(options):
    token = "9f86d081884c7d659a2feaa0c55ad015"
    referrer = f"https://example.com/activate.pl?{token}"
    others = line(f"/activate.pl?{token}"), line(f"/old?{token}&id=7", 404, referrer=referrer)
    report = profile(*public_site(WIKI), *others, base_url="https://example.com/", **options)
    assert pages(report).keys() == {"/", "/activate.pl", *WIKI}
    assert pairs(report, "broken_links", "referrer") == [
        ("/old?id=7", "https://example.com/activate.pl")
    ]
    assert token not in repr(report.panels)


@pytest.mark.slow
def test_a_state_that_learns_later_counts_each_request_once(monkeypatch):
    lines = public_site(ARTICLES)
    profile(line(ARTICLES[0], hours=-1), state="state")
    append("access.log", lines)
    assert pages(logmap.profile("access.log", state="state")) == pages(logmap.profile("access.log"))
    monkeypatch.delattr(naming.Naming, "_try_all")
    assert pages(logmap.profile("access.log", state="state")).keys() == {"/", *ARTICLES}


def test_a_missing_query_is_not_held_against_its_page():
    report = profile(
        line("/"),
        line("/?p=12"),
        line("/?p=77", 404, referrer="https://example.com/?p=12&token=secret"),
        line("/?author=3", 404, referrer="https://other.example/x?id=5"),
        line("/gone?ref=x", 404),
        line("/gone", 404),
        base_url="https://example.com/",
    )
    assert pairs(report, "not_found") == [("/gone", 2), ("/?p=77", 1), ("/?…", 1)]
    assert pairs(report, "broken_links", "referrer") == [
        ("/?p=77", "https://example.com/?p=12"),
        ("/?…", "https://other.example/x"),
    ]


@pytest.mark.parametrize(
    ("agent", "name"),
    [
        ("Mozilla/5.0 (compatible; QuokkaBot/1.0; +https://quokka.example/bot)", "QuokkaBot"),
        (f"{CHROME} wombat-crawler/2", "wombat-crawler"),
        ("Mozilla/5.0 (compatible; Numbat Spider)", "Numbat Spider"),
        ("Mozilla/5.0 (compatible; Bilby/3; http://bilby.example/about)", "Bilby"),
        (f"{CHROME} (+https://www.dunnart.example/)", "dunnart.example"),
        ("Mozilla/5.0 (Linux; Android 10; CUBOT X30) Chrome/99.0 Mobile Safari/537.36", None),
        ("Mozilla/5.0 (Linux; Android 9; CUBOT_P30) Chrome/99.0 Mobile Safari/537.36", None),
        ("Mozilla/4.0 (compatible; MSIE 7.0; Toolbar from http://bar.example/)", None),
        (f"{CHROME} (http://quoll.example/robot)", "quoll.example"),
        (f"{CHROME} Bottega/1", None),
    ],
)
def test_an_agent_that_calls_itself_a_bot_is_one(agent, name):
    assert describe_agents(pl.Series([agent]))["crawler"].item() == name
    assert pl.select(is_bot(pl.lit(agent))).item() == bool(name)
