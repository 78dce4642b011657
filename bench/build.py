"""From logs to a sitemap: logmap and its peers on fresh logs, once their counts agree."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl
from zlib_ng import gzip_ng

from bench.make_logs import write_log
from bench.peers import SITE
from bench.timing import LOGMAP, Contender, FromDisk, race, warm

PEERS = Path(__file__).with_name("peers.py")
ENGINES = {"ClickHouse": "clickhouse", "DuckDB": "duckdb", "Polars": "polars"}
SLICES = {"GoAccess": ("goaccess", 500_000), "apache-log-parser": ("apache_log_parser", 20_000)}


def logmap(logs, lines, truth, folder, *flags, name="logmap") -> Contender:
    pages = folder / "pages.parquet"
    command = [LOGMAP, "build", logs, "-q", *flags]
    subprocess.run([*command, "--dry-run", "--pages", pages], check=True, cwd=folder)
    listed = pl.read_parquet(pages).filter("listed")
    _check(name, listed.select(pl.col("url").str.strip_prefix(SITE), "hits"), truth)
    return Contender(name, command, lines)


def peer(name, function, logs, lines, truth, folder) -> Contender:
    counts = folder / "counts.tsv"
    command = [sys.executable, PEERS, function, logs]
    subprocess.run([*command, counts], check=True)
    _check(name, pl.read_csv(counts, separator="\t", has_header=False), truth)
    return Contender(name, [*command, "sitemap.xml"], lines)


def _check(name, counts, truth) -> None:
    counts.columns = truth.columns
    if not counts.sort("path").equals(truth):
        sys.exit(f"{name}'s counts differ from those that the log was made with.")


def gzip_in_parts(log: Path, lines: int, count: int) -> Path:
    """Returns a glob."""
    parts = [log.with_name(f"access.log.{number:05}") for number in range(count)]
    with log.open("rb") as source:
        for part in parts:
            with part.open("wb") as target:
                target.writelines(islice(source, -(-lines // count)))

    def compress(part: Path) -> None:
        with part.open("rb") as source, gzip_ng.open(f"{part}.gz", "wb", 6) as target:
            shutil.copyfileobj(source, target, 1 << 20)
        part.unlink()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(compress, parts))
    return log.with_name("access.log.*.gz")


def run(folder: Path, scale: float, runs: int) -> None:
    lines, pages = int(25_000_000 * scale), int(1_000_000 * scale)
    log, out = folder / "access.log", folder / "out"
    truth = write_log(log, lines, pages, "combined")

    def contenders(logs, engines, *flags):
        return [logmap(logs, lines, truth, folder, *flags)] + [
            peer(name, ENGINES[name], logs, lines, truth, folder) for name in engines
        ]

    plain = contenders(log, ENGINES)
    for name, (function, size) in SLICES.items():
        if function == "goaccess" and not shutil.which(function):
            print("GoAccess is not installed, and is left out.")
            continue
        part, size = folder / f"{function}.log", min(size, lines)
        part_truth = write_log(part, size, size // 25, "combined")
        plain.append(peer(name, function, part, size, part_truth, folder))
    race("Combined, one plain file", plain, out, runs, partial(warm, log))
    race("The same file, from disk", [FromDisk.of(it, log) for it in plain[:2]], out, runs)
    race("Combined, ten gzip files", contenders(gzip_in_parts(log, lines, 10), ENGINES), out, runs)

    for format, title, engines in (("common", "Common", ["ClickHouse"]), ("iis", "IIS", [])):
        truth = write_log(log, lines, pages, format)
        entrants = contenders(log, engines, "--base-url", SITE)
        race(f"{title}, one plain file", entrants, out, runs, partial(warm, log))

    lines = 10_000
    truth = write_log(log, lines, 1000, "combined")
    race("Combined, a small file", contenders(log, ENGINES), out, runs)
