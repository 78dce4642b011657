"""A panel's record is all that the plan and the outputs need to know of it."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

import logmap
from logmap.report import assemble
from logmap.report.panel import REQUESTS, Chart, Column, Group
from logmap.report.panels import archive
from logmap.report.ranking import busiest
from logmap.report.recipe import Recipes
from logmap.report.tables import profile_table
from logmap.report.view import View
from tests.support.helpers import line, write, write_log

TIMED = '%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i" %D'
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


@pytest.fixture
def profile():
    """Report on a log and a sitemap that give every table some rows."""
    lines = [
        line("/a?p=1", agent=GOOGLEBOT),
        line("/b", 404, referrer="https://other.example/"),
        line("/c"),
    ]
    log = write_log("access.log", [f"{each} 5" for each in lines])
    sitemap = write("sitemap.txt", "https://example.com/a?p=1\nhttps://example.com/b\n")
    return partial(logmap.profile, log, log_format=TIMED, sitemap=sitemap)


def test_a_new_panel_with_a_new_table_reaches_every_output(cli, monkeypatch):
    protocols, recipes = (
        profile_table("protocols", subject="protocol", keys=("kind",)),
        Recipes(Group.ARCHIVE),
    )

    @recipes.panel(
        id="protocols",
        title="Protocols",
        chart=Chart.BARS,
        columns=[Column("protocol", "Protocol"), REQUESTS],
        reads=[protocols],
    )
    def rows(view):
        return busiest(view.partitions(protocols), "protocol", pl.sum("requests")).rows()

    monkeypatch.setattr(assemble, "RECIPES", assemble.RECIPES + recipes.declared)
    log = write_log("access.log", [line("/a"), line("/b")])
    panel = cli("profile", log, "--json").json["panels"][-1]
    assert panel["rows"] == [{"protocol": "HTTP/1.1", "requests": 2}]
    assert "HTTP/1.1" in cli("profile", log, "--html", "report.html", "--panel", "all").out
    assert "HTTP/1.1" in Path("report.html").read_text()


@pytest.mark.slow
def test_each_panel_declares_all_that_it_reads(profile):
    whole = profile()
    for panel in whole.panels:
        assert profile(panel=panel.id).panels == [panel]


def test_the_table_of_urls_is_read_once(profile, monkeypatch):
    passes, partitions = Counter(), View.partitions

    def counting(view, table):
        passes[getattr(table, "name", None)] += 1
        return partitions(view, table)

    monkeypatch.setattr(View, "partitions", counting)
    profile()
    assert passes["urls"] == 1


def test_every_table_keeps_a_key_that_it_does_not_know(profile, monkeypatch):
    kept = {}

    def with_another_key(table):
        def reduce(rows):
            rows = rows.with_columns(another=pl.lit(1))
            rows = table.reduce(rows) if table.reduce else rows
            kept[table.name] = "another" in rows.columns
            return rows

        return replace(table, reduce=reduce)

    expected, keeping_queries = profile().panels, assemble.keeping_queries
    monkeypatch.setattr(
        assemble, "keeping_queries", lambda *given: with_another_key(keeping_queries(*given))
    )
    assert profile().panels == expected
    assert kept == {table.name: True for table in assemble.profile_plan(()).tables}


def test_a_file_name_that_is_not_utf_8_is_spelled_out():
    file = {"path": "caf\udce9.log", "lines": 1, "bad_lines": 0, "format": "Combined"}
    rows = archive.files(SimpleNamespace(facts=SimpleNamespace(files=[file])))
    assert rows.kept["path"].to_list() == [r"caf\udce9.log"]


@pytest.mark.parametrize(
    ("proxied", "header", "is_noted"),
    [(90, "", True), (10, "", False), (90, ' "198.51.100.9"', False)],
)
def test_the_totals_say_when_visitors_are_cloudflares_servers(proxied, header, is_noted):
    clients = [f"172.70.{n}.1" if n < proxied else f"203.0.113.{n}" for n in range(100)]
    agent = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
    log = write_log("a.log", [line("/", client=each, agent=agent) + header for each in clients])
    (totals,) = logmap.profile(log, panel="totals").panels
    assert ("Cloudflare" in totals.note) == is_noted
