"""Outputs never replace a file of the user's, and are never read back as inputs."""

import gzip
import os
from pathlib import Path

import polars as pl
import pytest

import logmap
from tests.support.helpers import BASE, line, locations, log_bytes, snapshot, write, write_log

NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
LINES = [line("/"), line("/a&b"), line("/admin/users"), line("/db.sql")]
BUILD = "build", "access.log", "--base-url", BASE, "-q"


@pytest.fixture(autouse=True)
def log(in_empty_folder):
    write_log("access.log", LINES)


@pytest.mark.parametrize("second", [{"pages": "pages.csv"}, {}])
def test_the_table_of_withheld_urls_is_not_read_as_stated_urls(second):
    write("articles.csv", "url,lastmod\n/ferns,2020-01-01\n")
    logmap.build("access.log", base_url=BASE, table="*.csv", pages="pages.csv")
    summary = logmap.build("access.log", base_url=BASE, table="*.csv", **second)
    assert locations() == [BASE, f"{BASE}a&b", f"{BASE}ferns"]
    assert list(summary.skipped) == ["pages.csv"]


@pytest.mark.parametrize(
    ("name", "content", "arguments"),
    [
        ("config.xml", f"<site base_url='{BASE}' store_into='s.xml'/>", (*BUILD, "--config", "config.xml", "-o")),
        ("L/access.txt", log_bytes(LINES), ("build", "L/*.txt", "--base-url", BASE, "-o")),
        ("urls.txt", f"{BASE}a\n", (*BUILD, "--url-list", "urls.txt", "-o")),
        ("notes.txt", "Water the ferns.\n", (*BUILD, "-o")),
        ("feed.xml", '<?xml version="1.0"?>\n<rss><urlset/></rss>', (*BUILD, "-o")),
        ("feed.xml.gz", gzip.compress(b"<rss/>", mtime=0), (*BUILD, "-o")),
        ("orders.csv", "id,total\n1,9\n", (*BUILD, "--pages")),
        ("orders.parquet", "PAR1, but no more", (*BUILD, "--pages")),
        ("orders.csv", "id,total\n1,9\n", ("export", "access.log", "-o")),
        ("index.html", "<h1>Home</h1>", (*BUILD, "--human")),
        ("index.html", "<h1>Home</h1>", ("profile", "access.log", "--html")),
    ],
)  # fmt: skip
def test_any_other_file_is_refused_as_an_output(cli, name, content, arguments):
    write(name, content)
    before = snapshot()
    outcome = cli(*arguments, name)
    assert (outcome.status, Path(name).name in outcome.err) == (2, True), outcome.err
    assert snapshot() == before


OUTPUTS = [
    ("s.xml", (*BUILD, "-o")),
    ("p.csv", (*BUILD, "--pages")),
    ("h.html", (*BUILD, "--human")),
    ("e.csv", ("export", "access.log", "-o")),
    ("r.html", ("profile", "access.log", "--html")),
]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(("name", "arguments"), OUTPUTS)
def test_a_special_file_is_refused_as_an_output_also_through_a_link(cli, name, arguments):
    os.mkfifo("pipe")
    Path(name).symlink_to("pipe")
    outcome = cli(*arguments, name)
    assert (outcome.status, "not a regular file" in outcome.err) == (2, True)
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize(("name", "arguments"), OUTPUTS)
def test_an_unreadable_file_is_not_taken_for_an_empty_one(cli, monkeypatch, name, arguments):
    def guarded_open(path, *rest, real=Path.open, **options):
        if path.name == name:
            raise PermissionError
        return real(path, *rest, **options)

    write(name, "Another user's")
    before = snapshot()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", guarded_open)
        outcome = cli(*arguments, name)
    assert (outcome.status, "permission denied" in outcome.err, snapshot()) == (1, True, before)


def test_no_other_output_may_have_a_shards_name(cli):
    outcome = cli(*BUILD, "--max-urls", 1, "--human", "sitemap-00001.xml")
    assert (outcome.status, "part of the sitemap" in outcome.err) == (2, True)


def test_a_parquet_file_with_other_columns_is_refused(cli):
    pl.DataFrame({"order": [1]}).write_parquet("orders.parquet")
    assert cli("export", "access.log", "-o", "orders.parquet").status == 2
    assert pl.read_parquet("orders.parquet").columns == ["order"]


@pytest.mark.parametrize(
    "arguments",
    [
        (*BUILD, "-o", "s.xml", "--pages", "p.csv", "--human", "h.html"),
        (*BUILD, "-o", "s.xml.gz", "--max-urls", 1, "--pages", "p.parquet"),
        (*BUILD, "-o", "s.txt"),
        ("export", "access.log", "-q", "-o", "e.csv"),
        ("export", "access.log", "-q", "-o", "e.parquet"),
        ("profile", "access.log", "-q", "--html", "r.html"),
    ],
)
def test_logmaps_own_files_are_replaced_without_a_word(cli, arguments):
    cli(*arguments)
    names = set(snapshot())
    write_log("access.log", [*LINES[1:], line("/new")])
    outcome = cli(*arguments)
    assert (outcome.status, outcome.err, set(snapshot())) == (0, "", names)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sitemap.xml", f"<sitemapindex {NAMESPACE}><sitemap><loc>{BASE}post-sitemap.xml</loc></sitemap></sitemapindex>"),
        ("sitemap.xml", f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset {NAMESPACE}>\n<url><loc>{BASE}z</loc></url>\n<url><loc>{BASE}a</loc></url>\n</urlset>\n'),
        ("sitemap.xml.gz", gzip.compress(b"<!-- By hand -->\n<urlset/>", mtime=0)),
        ("sitemap.txt", f"{BASE}z\n{BASE}a\n"),
    ],
)  # fmt: skip
def test_a_sitemap_that_logmap_did_not_write_is_kept_beside_it(cli, name, content):
    original = write(name, content).read_bytes()
    write(f"{name}.before-logmap", "An earlier one")
    assert "would be kept" in cli(*BUILD, "-o", name, "--dry-run").err
    outcome = cli(*BUILD, "-o", name)
    assert (outcome.status, f"is kept as {name}.before-logmap.2" in outcome.err) == (0, True)
    assert Path(f"{name}.before-logmap.2").read_bytes() == original != Path(name).read_bytes()
    assert Path(f"{name}.before-logmap").read_text() == "An earlier one"
    assert cli(*BUILD, "-o", name).err == ""


@pytest.mark.skipif(os.name == "nt", reason="needs Unix modes")
def test_the_kept_copy_is_no_more_public_than_its_original(cli):
    write("sitemap.xml", "<!-- By hand --><urlset/>").chmod(0o640)
    cli(*BUILD)
    assert Path("sitemap.xml.before-logmap").stat().st_mode & 0o777 == 0o640
