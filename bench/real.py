"""Real sites' logs, which have more queries, agents and oddities than generated ones.

They are those of `just score`. Repeating one adds lines, but no URLs.
"""

import gzip
import sys
from functools import partial
from pathlib import Path

from bench.build import PEERS
from bench.score import REMOTE, real_sites
from bench.timing import LOGMAP, Contender, race, warm

SITES = "school", "esthetique", "licensekz", "qordy"
"""The largest, with about half a million lines each."""
REPEATS = 1, 40


def write_plain(folder: Path, log: Path, repeats: int) -> int:
    """Join a site's access logs, several times over. Returns the number of lines."""
    files = [it for it in sorted(folder.glob("access*")) if it.suffix != ".webstat"]
    text = b"".join(
        gzip.decompress(it.read_bytes()) if it.suffix == ".gz" else it.read_bytes() for it in files
    )
    with log.open("wb") as target:
        target.writelines([text] * repeats)
    return text.count(b"\n") * repeats


def run(folder: Path, scale: float, runs: int) -> None:
    log = folder / "access.log"
    for site in real_sites(REMOTE):
        for repeats in REPEATS if site.name in SITES and site.logs.exists() else ():
            lines = write_plain(site.logs, log, max(1, int(repeats * scale)))
            contenders = [
                Contender("logmap", [LOGMAP, "build", log, "-q"], lines),
                Contender("ClickHouse", [sys.executable, PEERS, "clickhouse", log, "a.xml"], lines),
            ]
            race(f"{site.name} x {repeats}", contenders, folder / "out", runs, partial(warm, log))
