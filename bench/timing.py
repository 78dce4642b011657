"""Time whole processes, and print the results side by side."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

LOGMAP = str(Path(sys.executable).with_name("logmap"))
GOOD_READ_RATE = 5e9


@dataclass
class Contender:
    name: str
    command: Sequence[object]
    items: int
    """Lines, bytes, URLs or files."""
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    def run(self, folder: Path) -> None:
        """In an emptied folder, so that nothing is found to be up to date."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self.prepare(folder)
        # A child starts out with its parent's peak memory, so a small parent comes between.
        command = [sys.executable, "-S", __file__, *map(str, self.command)]
        report = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
        seconds, peak_bytes = report.stdout.split()
        self.seconds.append(float(seconds))
        self.peak_bytes = max(self.peak_bytes, int(peak_bytes))

    def prepare(self, folder: Path) -> None:
        """Untimed."""

    @property
    def rate(self) -> float:
        return self.items / statistics.median(self.seconds)


@dataclass
class FromDisk(Contender):
    """Its input leaves the page cache before each run."""

    log: Path = Path()

    @classmethod
    def of(cls, other: Contender, log: Path) -> "FromDisk":
        return cls(other.name, other.command, other.items, log=log)

    def prepare(self, folder: Path) -> None:
        with self.log.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def race(
    title: str,
    contenders: Sequence[Contender],
    folder: Path,
    runs: int,
    before: Callable[[], str] = str,
) -> None:
    """Take turns, so that a slow spell of the machine hits all alike. The first is the baseline."""
    note = before()
    for _ in range(runs):
        for contender in contenders:
            contender.run(folder)
    print(f"\n{title}{note}\n")
    print("| Tool | Items | Seconds | Items a second | Peak MB | Time against the first |")
    print("|---|--:|--:|--:|--:|--:|")
    for each in contenders:
        figures = f"{each.items:,} | {statistics.median(each.seconds):.2f} | {each.rate:,.0f}"
        ratio = contenders[0].rate / each.rate
        print(f"| {each.name} | {figures} | {each.peak_bytes / 1e6:,.0f} | {ratio:,.2f} |")
    sys.stdout.flush()


def warm(path: Path) -> str:
    """Get a file into the page cache. On virtual machines a fresh copy can read much faster."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for attempts_left in (3, 2, 1, 0):
        subprocess.run(["wc", "-l", path], check=True, capture_output=True)
        start = time.perf_counter()
        subprocess.run(["wc", "-l", path], check=True, capture_output=True)
        rate = path.stat().st_size / (time.perf_counter() - start)
        if rate > GOOD_READ_RATE or not attempts_left or path.stat().st_size > memory / 2:
            break
        copy = path.with_suffix(".copy")
        with path.open("rb") as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target, 64 << 20)
        copy.replace(path)
    os.sync()
    return f" ({path.stat().st_size / 1e9:.1f} GB; `wc -l` reads {rate / 1e9:.1f} GB/s)"


if __name__ == "__main__":
    start = time.perf_counter()
    child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    sys.exit(os.waitstatus_to_exitcode(status))
