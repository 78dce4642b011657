"""Awkward logs and settings: each command's time on them, beside its time on the usual log."""

import bz2
import lzma
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl
import zstandard
from zlib_ng import gzip_ng

from bench.build import PEERS
from bench.make_logs import WORDS, write_log
from bench.peers import SITE
from bench.timing import LOGMAP, Contender, warm

path, kind = pl.col("path"), pl.col("kind")
is_page = kind.is_in(["page", "tracked"])


def changing(**columns: pl.Expr) -> Callable[[pl.DataFrame], pl.DataFrame]:
    return lambda batch: batch.with_columns(**columns)


def translated(spell: Callable[[int], str]) -> Callable[[pl.DataFrame], pl.DataFrame]:
    """Every word in Cyrillic letters, with each of their bytes spelled so."""
    cyrillic = {ord("a") + place: 0x430 + place for place in range(26)}
    words = ["".join(map(spell, word.translate(cyrillic).encode())) for word in WORDS]
    return changing(path=path.str.replace_many(WORDS, words))


class Corner(NamedTuple):
    name: str
    twist: Callable[[pl.DataFrame], pl.DataFrame] = changing()
    pages: int = 200_000
    flags: tuple[str, ...] = ()
    """Only `build` takes them."""
    compress: tuple[str, Callable] | None = None


NEW_PAGES = changing(path=pl.when(is_page).then(pl.format("/{}{}", "click", path)).otherwise(path))
logs_in = (kind == "post") & (pl.col("ip") % 400 == 399)
LOGINS = changing(
    path=pl.when(logs_in).then(pl.lit("/login")).otherwise(path),
    status=pl.when(logs_in).then(302).otherwise("status"),
)
_FILTERS = (f"--exclude=/{'*' * (n % 2)}{WORDS[n % 23]}/*-{n}*.html" for n in range(200))
CORNERS = (
    Corner("The usual log"),
    Corner("100 pages", pages=100),
    Corner("A new page on every hit", NEW_PAGES),
    Corner("Paths of 500 bytes", changing(path="/a-long-folder-name/" + "and-its-sub-folder/" * 24 + path.str.slice(1))),
    Corner("Cyrillic paths, as %D0", translated("%{:02X}".format)),
    Corner("Cyrillic paths, as \\xd0", translated("\\x{:02x}".format)),
    Corner("A new query value on every line", changing(query=pl.format("gclid={}", "click"))),
    Corner("A new query name on most lines", changing(query=pl.when(kind != "page").then(pl.format("{}", "click")))),
    Corner("Pages named by ?id=", changing(path=pl.when(is_page).then(pl.lit("/item.php")).otherwise(path), query=pl.when(is_page).then("id=" + path.str.extract(r"-(\d+)")))),
    Corner("Hundreds of visitors who log in", LOGINS),
    Corner("10% bad lines", changing(kind=pl.when(pl.col("click") % 10 == 0).then(pl.lit("bad")).otherwise(kind))),
    Corner("200 filters", flags=tuple(_FILTERS)),
    Corner("--no-bots", flags=("--no-bots",)),
    Corner("One gzip file", compress=("gz", partial(gzip_ng.open, compresslevel=6))),
    Corner("One zstd file", compress=("zst", zstandard.open)),
    Corner("One xz file", compress=("xz", partial(lzma.open, preset=0))),
    Corner("One bzip2 file", compress=("bz2", bz2.open)),
)  # fmt: skip
SQL = "select path, count(*) as n from requests where status = 404 group by path order by n desc limit 9"


def make(corner: Corner, log: Path, lines: int) -> Path:
    write_log(log, lines, corner.pages, "combined", seed=2, twist=corner.twist)
    if not corner.compress:
        return log
    suffix, opener = corner.compress
    packed = Path(f"{log}.{suffix}")
    with log.open("rb") as source, opener(packed, "wb") as target:
        shutil.copyfileobj(source, target, 1 << 20)
    return packed


def commands(log: Path, flags: tuple[str, ...]) -> dict[str, list]:
    return {
        "ClickHouse": [sys.executable, PEERS, "clickhouse", log, "sitemap.xml"],
        "build": [LOGMAP, "build", log, "-q", "--base-url", SITE, *flags],
        "profile": [LOGMAP, "profile", log, "--json"],
        "export": [LOGMAP, "export", log, "-q", "-o", "requests.parquet"],
        "query": [LOGMAP, "query", SQL, log],
    }


def run(folder: Path, scale: float, runs: int) -> None:
    lines, names = int(5_000_000 * scale), list(commands(folder, ()))
    print(f"\nSeconds (and peak MB) on {lines:,} Combined lines\n")
    print(f"| Log | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for corner in CORNERS:
        log = make(corner, folder / "access.log", lines)
        warm(log)
        contenders = [Contender(*named, lines) for named in commands(log, corner.flags).items()]
        contenders = contenders[:2] if corner.flags else contenders
        has_peer = log.suffix != ".bz2"  # This ClickHouse is built without bzip2.
        contenders = contenders[not has_peer :]
        for _ in range(runs):
            for contender in contenders:
                contender.run(folder / "out")
        cells = (f"{lines / each.rate:.2f} ({each.peak_bytes / 1e6:,.0f})" for each in contenders)
        print(f"| {corner.name} | {'| ' * (not has_peer)}{' | '.join(cells)} |", flush=True)
