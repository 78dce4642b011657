"""The other sources: a URL list, existing sitemaps, and a walk. sitemap.js needs npm."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

from bench.make_logs import page_paths
from bench.peers import SITE
from bench.timing import LOGMAP, Contender, race

SITEMAP_JS = """
const { createReadStream } = require("fs");
const { createInterface } = require("readline");
const { Readable } = require("stream");
const { simpleSitemapAndIndex } = require("sitemap");

async function* entries() {
  for await (const line of createInterface({ input: createReadStream(process.argv[2]) })) {
    const [url, lastmod, priority] = line.split(" ");
    yield { url, lastmod: lastmod.slice(8), priority: Number(priority.slice(9)) };
  }
}
simpleSitemapAndIndex({
  hostname: process.argv[3], destinationDir: "./", sourceData: Readable.from(entries()), gzip: false,
});
"""
READ_WITH_LOGMAP = """
import sys
from logmap.config.commands import BuildSettings
from logmap.config.resolve import resolve
from logmap.sources.stated import read_stated
from logmap.sources.stated.entries import stated_pages
from logmap.urls.site import Site

stated = read_stated(resolve(BuildSettings, {"sitemap": sys.argv[1] + "/sitemap.xml"}).sources).entries
pages = [stated_pages(entries, Site.parse(sys.argv[3]), None)[0] for entries in stated]
assert sum(map(len, pages)) == int(sys.argv[2])
"""
READ_WITH_USP = """
import pathlib, sys
from usp.tree import sitemap_from_str

shards = pathlib.Path(sys.argv[1]).glob("sitemap-*.xml")
pages = (page for shard in shards for page in sitemap_from_str(shard.read_text()).all_pages())
assert sum(1 for _ in pages) == int(sys.argv[2])
"""
WALK = """
import pathlib, sys
from logmap.sources.docroot.walking import walk

assert walk(pathlib.Path(sys.argv[1])).file_count == int(sys.argv[2])
"""


def _write_list(path: Path, count: int) -> None:
    rng = np.random.default_rng(1)
    rows = pl.DataFrame(
        {
            "path": page_paths(rng, count),
            "day": pl.Series(rng.integers(16_000, 20_000, count)).cast(pl.Date),
            "priority": rng.integers(1, 11, count) / 10,
        }
    )
    lines = rows.select(pl.format(SITE + "{} lastmod={} priority={}", "path", "day", "priority"))
    lines.write_csv(path, include_header=False, quote_style="never")


def _count_urls(folder: Path) -> int:
    return sum(path.read_bytes().count(b"<url>") for path in folder.glob("*.xml"))


def run(folder: Path, scale: float, runs: int) -> None:
    count, out, maps = int(1_000_000 * scale), folder / "out", folder / "maps"
    _write_list(urls := folder / "urls.txt", count)
    writers = [
        Contender("logmap", [LOGMAP, "build", "--url-list", urls, "--base-url", SITE], count)
    ]
    if shutil.which("npm"):
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, "sitemap"], check=True)
        (script := folder / "write.js").write_text(SITEMAP_JS)
        writers.append(Contender("sitemap.js", ["node", script, urls, SITE], count))
    for writer in reversed(writers):
        writer.run(maps)
        writer.seconds.clear()
        assert _count_urls(maps) == count, writer.name
    race("From a URL list to sitemaps", writers, out, runs)

    python = [sys.executable, "-c"]
    whole_build = [LOGMAP, "build", "--sitemap", maps / "sitemap.xml", "--base-url", SITE]
    readers = [
        Contender("logmap, reading", [*python, READ_WITH_LOGMAP, maps, count, SITE], count),
        Contender("ultimate-sitemap-parser", [*python, READ_WITH_USP, maps, count], count),
        Contender("logmap, whole build", whole_build, count),
    ]
    race("Reading sitemaps", readers, out, runs)

    count, docroot = count // 5, folder / "www"
    for number in range(count):
        if number % 100 == 0:
            (parent := docroot / str(number // 5000) / str(number)).mkdir(parents=True)
        (parent / f"page-{number}.html").write_text("<!doctype html><title>Page</title>")
    whole_build = [LOGMAP, "build", "--docroot", docroot, "--base-url", SITE]
    walkers = [
        Contender("find", ["find", docroot, "-printf", r"%T@ %p\n"], count),
        Contender("logmap, walking", [*python, WALK, docroot, count], count),
        Contender("logmap, whole build", whole_build, count),
    ]
    race("Walking a docroot", walkers, out, runs)
