"""Pages that the owner states: in the config, and in lists, tables and sitemaps."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from logmap.config.settings import FetchSettings, Inputs, SourceSettings
from logmap.errors import InputError, UsageError
from logmap.files.listing import Listed, list_files
from logmap.files.source import find_source
from logmap.files.text import as_text, read_bytes
from logmap.pages.frame import Origin
from logmap.publishing.existing import columns_of
from logmap.publishing.guards import BROKEN_LINK_COLUMNS, PAGE_COLUMNS
from logmap.reading.guess import MAX_CANDIDATES, SiteGuess
from logmap.sitemap.protocol import MAX_SITEMAP_BYTES
from logmap.sources.found import Found, Precedence, SiteRun
from logmap.sources.stated.entries import Entries, single_urls, stated_pages
from logmap.sources.stated.url_list import read_url_list
from logmap.urls.parts import origin_of
from logmap.urls.site import Site, is_url

OWN_OUTPUT = "this run's own output, whose dead pages would live for ever"
OWN_TABLE = "a table that logmap wrote, which names withheld URLs"
SAMPLED_URLS = 10_000
USUAL_LIMITS = FetchSettings(crawl_megabytes=MAX_SITEMAP_BYTES / 1e6)
"""For a command that has no flags to change them."""


class Stated(NamedTuple):
    entries: list[Entries]
    """In the order in which their fields win."""
    skipped: dict[str, str]
    warnings: list[str]


def find(run: SiteRun) -> Iterator[Found]:
    for entries in run.stated:
        order, verbose = run.settings.sources.date_order, run.settings.printing.verbose
        pages, warnings = stated_pages(entries, run.site, order, verbose)
        counts = {"stated": len(entries.rows), "unusable": len(entries.rows) - len(pages)}
        yield Found(pages, Precedence.STATED, counts, warnings=warnings)


def read_stated(
    settings: SourceSettings,
    outputs: Collection[Path] = (),
    limits: FetchSettings = USUAL_LIMITS,
    is_own: Callable[[str, bytes], bool] = lambda *_: False,
) -> Stated:
    """Read each stated file once. A glob leaves out `outputs`, which are resolved paths.

    A sitemap that is named by its URL is fetched within `limits`, less the files that `is_own`.
    """
    if any(Path(each.path).resolve() in outputs for each in settings.sitemap):
        outputs = ()  # It is named, and not matched: the owner wants to build on the old sitemap.
    stated, seen = Stated([], {}, []), set[Path]()

    def is_new(path: Path) -> bool:
        real = path.resolve()
        if real in outputs:
            stated.skipped[str(path)] = OWN_OUTPUT
        was_seen = real in seen
        seen.add(real)
        return not was_seen and real not in outputs

    def files(inputs: Inputs, flag: str) -> Iterator[Listed]:
        named = {each.path for each in inputs}
        for file in list_files(inputs):
            if file.in_folder:
                raise InputError(f"{flag} takes files, not a folder.", "Use a quoted glob.")
            if file.address not in named and _is_own_table(file.address):
                stated.skipped[file.address] = OWN_TABLE
            elif is_new(Path(file.address)):
                yield file

    if settings.url:
        stated.entries.append(single_urls(settings.url))
    for address, encoding, *_ in files(settings.url_list, "--url-list"):
        text = as_text(read_bytes(find_source(address)), address, encoding)
        stated.entries.append(read_url_list(text, address))
    for address, encoding, *_ in files(settings.table, "--table"):
        from logmap.sources.stated.table import read_table

        content = read_bytes(find_source(address))
        stated.entries.append(read_table(content, address, encoding, settings))
    local = tuple(each for each in settings.sitemap if not is_url(each.path))
    for address, encoding, *_ in files(local, "--sitemap"):
        from logmap.sources.stated.sitemap import read_sitemaps

        stated.entries.extend(read_sitemaps(find_source(address), encoding, is_new))
    for each in dict.fromkeys(each for each in settings.sitemap if is_url(each.path)):
        from logmap.sources.stated.served import ServedSitemap

        served = ServedSitemap(each.path, limits, is_own)
        stated.entries.extend(served.read(each.encoding))
        stated.skipped.update(dict.fromkeys(served.own_urls, OWN_OUTPUT))
        stated.warnings.extend(served.warnings)
    stated.warnings.extend(_about_empty(stated.entries, {each.path for each in settings.sitemap}))
    return stated


def _about_empty(stated: Sequence[Entries], named: Collection[str]) -> Iterator[str]:
    """A warning for each file with no URLs, but for a sitemap that is one of a set with some."""
    has_some = any(each.origin == Origin.SITEMAP and len(each.rows) for each in stated)
    for each in stated:
        is_of_set = has_some and each.origin == Origin.SITEMAP and each.name not in named
        if each.rows.is_empty() and not is_of_set:
            yield f"{each.name} has no URLs."


def _is_own_table(address: str) -> bool:
    is_table = address.lower().endswith((".csv", ".parquet"))
    return is_table and columns_of(address) in (PAGE_COLUMNS, BROKEN_LINK_COLUMNS)


def stated_evidence(stated: Sequence[Entries]) -> SiteGuess | None:
    """The sites of the stated URLs, the commonest first."""
    origins: Counter[Site] = Counter()
    for entries in stated:
        sample = entries.rows.gather_every(1 + len(entries.rows) // SAMPLED_URLS)
        found = sample.select(origin_of(pl.col("url"))).to_series().drop_nulls()
        for origin, count in found.value_counts().sort("url").iter_rows():
            with suppress(UsageError):
                origins[Site.parse(origin)] += count
    sites = [site for site, _ in origins.most_common(MAX_CANDIDATES)]
    return SiteGuess(sites, "the site of the stated URLs") if sites else None
