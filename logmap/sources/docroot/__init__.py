"""The folders that a server serves. The walk and its HTML parser are loaded only for those."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from logmap.config.entries import Directory
from logmap.config.settings import SourceSettings
from logmap.errors import UsageError
from logmap.sources.found import Found, SiteRun
from logmap.urls.site import Site
from logmap.web.robots import Robots


def find(run: SiteRun) -> Iterator[Found]:
    for directory in run.settings.sources.directories:
        from logmap.sources.docroot.walking import find_in

        run.progress.start(f"Walking {directory.path}")
        yield find_in(directory, run)


def docroot_robots(settings: SourceSettings, site: Site) -> Robots | None:
    """The robots.txt in the folder that is served at the base URL or above it, if there is one."""
    for directory in settings.directories:
        file = Path(directory.path, "robots.txt")
        if served_at(directory, site) in ("/", site.path) and file.is_file():
            return Robots.read(file)
    return None


def served_at(directory: Directory, site: Site) -> str:
    """A folder's path on the site. One above the base URL is allowed, for the files within it."""
    if directory.url is None:
        return site.path
    folder = site.paths_of(pl.Series([directory.url]), may_be_relative=True).item() or "?"
    folder = folder.removesuffix("/") + "/"
    if "?" in folder or not (folder.startswith(site.path) or site.path.startswith(folder)):
        message = f"The directory {directory.path} has the url {directory.url}, outside {site}."
        raise UsageError(message, "Every URL must begin with the base URL.")
    return str(folder)
