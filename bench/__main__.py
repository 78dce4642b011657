"""Run the benchmarks: `just bench`, or `just bench build --scale 0.1`."""

import argparse
import compileall
import importlib
import os
import platform
import tempfile
from pathlib import Path

BENCHMARKS = (
    "build",
    "real",
    "growth",
    "corners",
    "sources",
    "formats",
    "nightly",
    "sites",
    "profile",
    "query",
    "crawl",
    "scale",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; all by default")
parser.add_argument("--scale", type=float, default=1, help="times the usual size of each input")
parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
arguments = parser.parse_args()

# An install does this too. Under PYTHONDONTWRITEBYTECODE every run would compile the source.
compileall.compile_dir(Path(__file__).parents[1] / "logmap", quiet=1)
print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}")
for name in arguments.names or BENCHMARKS:
    with tempfile.TemporaryDirectory(prefix="logmap-bench-") as folder:
        importlib.import_module(f"bench.{name}").run(Path(folder), arguments.scale, arguments.runs)
