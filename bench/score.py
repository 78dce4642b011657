"""Score the pages that logmap lists, from logs alone, against each labelled site: `just score`.

The real sites' logs are in public repositories. They are fetched once, into the user's cache.
Then come live WordPress and MediaWiki sites, with the config that `logmap init` writes.
"""

import argparse
import csv
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import platformdirs

from bench.cms import trial
from bench.timing import LOGMAP

SHARED = Path(__file__).parents[2] / "shared"
CACHE = platformdirs.user_cache_path("logmap-sites", appauthor=False)
REMOTE = "https://github.com/{owner}/{name}"
RIG_FLAGS = ("--base-url", "https://www.example.com/")


class Site(NamedTuple):
    name: str
    logs: Path
    labels: Path
    flags: tuple[str, ...]


def sites_in(folder: Path) -> Iterator[Site]:
    """Each NAME.tsv has NAME.log.gz or a folder NAME beside it, and perhaps NAME.flags."""
    for labels in sorted(folder.glob("*.tsv")):
        log, flags = labels.with_suffix(".log.gz"), labels.with_suffix(".flags")
        logs = log if log.exists() else labels.with_suffix("")
        yield Site(
            labels.stem,
            logs,
            labels,
            tuple(flags.read_text().split()) if flags.exists() else RIG_FLAGS,
        )


def real_sites(remote: str) -> Iterator[Site]:
    folder = SHARED / "sites" / "real"
    with (folder / "SOURCES.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            target = CACHE / row["commit"]
            if not target.exists():
                owner, name = row["repo"].split("/")
                fetch(remote.format(owner=owner, name=name), row["commit"], row["path"], target)
            flags = tuple(row["flags"].split())
            yield Site(row["name"], target / row["logs"], folder / f"{row['name']}.tsv", flags)


def fetch(repository: str, commit: str, pattern: str, target: Path) -> None:
    """Copy the files of a commit that match `pattern`, or are below it. Nothing, if that fails."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch, suppress(subprocess.CalledProcessError):
        copy = Path(scratch, "copy")

        def git(*arguments: str) -> bytes:
            return subprocess.run(["git", *arguments], check=True, capture_output=True).stdout

        if not Path(repository).exists():
            git("clone", "--bare", "--filter=blob:none", repository, repository := f"{scratch}/git")
        names = git("-C", repository, "ls-tree", "-rz", "--name-only", commit).decode()
        for name in names.split("\0"):
            if fnmatch(name, pattern) or name.startswith(f"{pattern}/"):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(git("-C", repository, "show", f"{commit}:{name}"))
        copy.rename(target)


def score(site: Site):
    with tempfile.TemporaryDirectory() as folder:
        pages = Path(folder, "pages.csv")
        command = [LOGMAP, "build", site.logs, *site.flags, "--dry-run", "-q", "--pages", pages]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if not pages.exists():  # A site that has moved has a table, though the build fails.
            sys.exit(f"{site.name}: {done.stderr}")
        return runpy.run_path(str(SHARED / "tools" / "score.py"))["score"](pages, site.labels)


def score_live_sites() -> bool:
    """Print the score of each live site that can be set up. Returns whether all met the targets."""
    met = True
    print("\nLive sites, with the config that `logmap init` writes:")
    for name, setup in trial.SITES.items():
        if packages := setup.cms.missing_packages():
            print(f"{name:18} skipped: needs {packages}")
            continue
        with trial.visited_site(name) as site:
            result = trial.trial(site)
        print(f"{name:18}", result, flush=True)
        met &= result.meets_targets
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="of other sites, to score instead")
    parser.add_argument("--remote", default=REMOTE, help="a URL or a local clone")
    arguments = parser.parse_args()
    sites = [site for folder in arguments.folders for site in sites_in(folder.resolve())]
    sites = sites or [*sites_in(SHARED / "sites"), *real_sites(arguments.remote)]

    scores = []
    for site in sites:
        if site.logs.exists():
            scores.append(score(site))
        print(f"{site.name:18}", scores[-1] if site.logs.exists() else "its logs can't be fetched")
    # An empty sitemap has no precision, and a site with no page to list has no recall.
    precision = mean([s.precision for s in scores if any(s.listed.values())] or [0])
    recall = mean([s.recall for s in scores if s.missed or s.count("list")] or [0])
    private = sum(each.count("private") for each in scores)
    print(
        f"{f'{len(scores)} sites':18} precision {precision:.1%}, recall {recall:.1%}, private {private}"
    )
    live_sites_pass = bool(arguments.folders) or score_live_sites()
    sys.exit(bool(private) or len(scores) < len(sites) or not live_sites_pass)


if __name__ == "__main__":
    main()
