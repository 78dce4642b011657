"""`validate`: find a sitemap and the files that it lists, and gather their faults."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from logmap.config.settings import MAX_URLS
from logmap.errors import InputError, UsageError, input_errors
from logmap.files.source import Source, find_source
from logmap.sitemap.document import local_copy
from logmap.sitemap.protocol import MAX_SITEMAP_BYTES
from logmap.sitemap.validate import across
from logmap.sitemap.validate.addresses import folder_of
from logmap.sitemap.validate.faults import NO_FAULTS, fault
from logmap.sitemap.validate.file import Checked, check_file
from logmap.urls.site import Site, is_url
from logmap.web import http

_HOST_AND_PATH = r"(?i)(?://)?((?:(?:[\w-]+\.)+[\w-]+|localhost)(?::\d+)?)/.*|(www\.[\w.-]+)"


@dataclass(frozen=True)
class CheckedFile:
    name: str
    format: str | None
    """`sitemap`, `index` or `text`. None if it could not be read as any of them."""
    entries: int


@dataclass(frozen=True, eq=False)
class Report:
    scope: str | None
    """What the URLs in the first file must start with."""
    urls: int
    files: list[CheckedFile]
    notes: list[str]
    faults: pl.DataFrame
    """`file`, `line`, `kind`, `message` and `value`, in the order of the files and their lines."""

    @property
    def valid(self) -> bool:
        return self.faults.is_empty()

    @property
    def counts(self) -> dict[str, int]:
        return dict(self.faults.group_by("kind").len().sort("kind").rows())


def validate(source: str | os.PathLike[str], *, base_url: str | None = None) -> Report:
    """Check a sitemap, an index or a text sitemap, given as a path or a URL.

    `base_url` is the folder that a local file is served from. Faults are in the report; an
    `InputError` means that `source` itself could not be opened.
    """
    address = os.fspath(source)
    if is_url(address):
        if base_url:
            hint = "A sitemap's own URL says what it may list."
            raise UsageError("--base-url is only for a local file.", hint)
        top = check_file(_download(address))
        scope = folder_of(top.name)
        find = partial(_download_child, top.name)
    else:
        scope = folder_of(str(Site.parse(base_url))) if base_url else None
        top = check_file(_local(address))
        find = partial(_local_child, Path(address))
    return _report(top, list(_children(top, find)) if top.format == "index" else [], scope)


def _local(address: str) -> Source:
    """The file at a path. If the path is rather a URL with no scheme, the error says so."""
    try:
        return find_source(address)
    except InputError as error:
        url = re.fullmatch(_HOST_AND_PATH, address)
        if url and not Path(url[1] or url[2]).exists():
            error.hint = f"If it is a URL, write https://{address.removeprefix('//')}"
        raise


def _download(url: str) -> Source:
    return http.download(http.as_requested(url), MAX_SITEMAP_BYTES, by_proxy=True).source()


def _download_child(index: str, url: str) -> Source:
    if not http.stays_on_host(index, url):
        raise InputError(f"{url} is not on the index's host, so it was not fetched.")
    return _download(url)


def _local_child(index: Path, url: str) -> Source:
    with input_errors(url):
        path = local_copy(url, index)
    if path is None:
        raise InputError(f"There is no copy of {url} in the index's folder.")
    return find_source(str(path))


def _children(index: Checked, find: Callable[[str], Source]) -> Iterator[tuple[str, Checked]]:
    """Each listed file once, with its URL. What stops one from counting is a fault of the index."""
    listed = index.entries.head(MAX_URLS).drop_nulls("address")
    listed = listed.filter(pl.col("address").is_first_distinct())
    formats = {index.name: index.format}
    for line, url in listed.select("line", "text").rows():
        try:
            name = url
            if name not in formats:
                source = find(url)
                name = source.name
            if name not in formats:
                child = check_file(source)
                formats[name] = child.format
                yield url, child
        except InputError as error:
            index.faults.append(fault(index.name, line, "unreadable", error.message))
            continue
        if formats[name] == "index":
            message = f"an index may not list an index, and {name} is one"
            index.faults.append(fault(index.name, line, "nested_index", message))


def _report(top: Checked, children: list[tuple[str, Checked]], scope: str | None) -> Report:
    files = [top, *(child for _, child in children)]
    no_entries = top.entries.clear()
    pages = pl.concat([no_entries, *(file.entries for file in files if file.format != "index")])
    alternates = pl.concat(file.alternates for file in files)
    faults = [NO_FAULTS, *(frame for file in files for frame in file.faults)]
    notes = []

    if scope:
        faults.append(across.out_of_scope(top.entries, scope))
        for url, child in children:
            folder = folder_of(url) or scope
            faults.append(
                across.out_of_scope(child.entries, folder if folder.startswith(scope) else scope)
            )
    elif scope := across.commonest_site(pages) or across.commonest_site(top.entries):
        faults += (across.out_of_scope(file.entries, scope) for file in files)
        notes.append(f"Took the site to be {scope}, as most URLs do. --base-url sets it.")

    faults.append(across.duplicates(pages))
    faults += (across.duplicates(file.entries) for file in files if file.format == "index")
    if len(alternates):
        faults += across.hreflang_faults(alternates, pages)
        if unlisted := across.count_unlisted(alternates, pages):
            notes.append(f"hreflang links to pages not listed here, so not checked: {unlisted:,}.")

    file_order = pl.col("file").cast(pl.Enum([file.name for file in files]))
    return Report(
        scope=scope,
        urls=len(pages),
        files=[CheckedFile(file.name, file.format, len(file.entries)) for file in files],
        notes=notes,
        faults=pl.concat(faults).sort(file_order, "line", "kind", "message", "value"),
    )
