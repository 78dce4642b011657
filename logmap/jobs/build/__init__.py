"""Build a sitemap: read the sources, choose the pages, write them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import polars as pl

from logmap.config.commands import BuildSettings
from logmap.config.keywords import BuildKeywords, PathLike, Paths
from logmap.config.option import SITE, for_site, names_each_site, values_of
from logmap.config.resolve import resolve
from logmap.config.settings import MAX_URLS
from logmap.errors import UsageError
from logmap.jobs.build.one_site import build_one_site
from logmap.progress import SILENT, Progress
from logmap.publishing import guards
from logmap.reading.guess import Ask
from logmap.results import Summary
from logmap.sources.stated.entries import Entries
from logmap.state.store import open_store
from logmap.urls.site import Site


def build(logs: Paths | None = None, **options: Unpack[BuildKeywords]) -> Summary:
    """Do what `logmap build` does. The options are the keys of logmap.toml, and `config`.

    Raises a LogmapError if the sitemap can't be written, and then leaves the old one as it was.
    For many sites it returns Summaries, or raises SitesError once the good ones are published.
    """
    return run(resolve(BuildSettings, {"logs": logs, **options}))


def write_sitemap(
    rows: pl.DataFrame | pl.LazyFrame | Iterable[Mapping[str, Any] | str],
    output: PathLike = "sitemap.xml",
    *,
    base_url: str | None = None,
    max_urls: int = MAX_URLS,
) -> Summary:
    """Write a sitemap of `rows`: each has a `url`, and any of `lastmod`, `changefreq`, `priority`.

    A URL may be relative to `base_url`. A bad optional field is left out, with a warning in the
    summary.
    """
    from logmap.sources.stated import table

    settings = resolve(
        BuildSettings, {"output": output, "base_url": base_url, "max_urls": max_urls}
    )
    if isinstance(rows, str | Mapping):
        raise TypeError("rows must be a frame, or a list or other iterable of rows")
    if isinstance(rows, pl.DataFrame | pl.LazyFrame):
        entries = table.from_frame(rows.lazy(), table.ROWS, settings.sources)
    else:
        entries = table.from_mappings(
            enumerate(map(_as_row, rows), 1), table.ROWS, settings.sources
        )
    return run(settings, given=[entries])


def _as_row(row: object) -> Mapping[str, Any]:
    if not isinstance(row, str | Mapping):
        raise TypeError(f"a row must be a mapping or a URL, not {type(row).__name__}")
    return {"url": row} if isinstance(row, str) else row


def run(
    settings: BuildSettings,
    progress: Progress = SILENT,
    ask: Ask | None = None,
    given: Sequence[Entries] = (),
) -> Summary:
    """Build one site or many. `ask` may settle an unknown site, and `given` are stated URLs."""
    if not (given or any(map(_has_a_source, (settings, *settings.tables)))):
        hint = "Name the logs (logmap build /var/log/httpd/access.log*), or run logmap init."
        raise UsageError("There is nothing to read.", hint)
    if not settings.has_many_sites:
        settings = _for_one_site(settings)
        guards.check_outputs(settings)
    guards.refuse_private_files_in_docroots([settings, *settings.tables])

    with open_store(settings.nightly.state, "build", settings.preview.dry_run) as store:
        progress.start("Looking at the inputs")
        if not settings.has_many_sites:
            return build_one_site(settings, store, progress, ask, given)
        from logmap.jobs.build.many_sites import build_many_sites

        return build_many_sites(settings, store, progress)


def _has_a_source(settings: BuildSettings) -> bool:
    has_stated = any(key.option.chooses for key, _ in values_of(settings.sources))
    return has_stated or bool(settings.read.logs) or settings.fetching.crawl


def _for_one_site(settings: BuildSettings) -> BuildSettings:
    """The settings with the given site in place of any `{site}`."""
    if settings.site.base_url is not None:
        return for_site(settings, Site.parse(settings.site.base_url).bare_host)
    if names_each_site(settings):
        raise UsageError(f"{SITE} needs a site.", f"Pass --base-url, or put {SITE} in -o.")
    return settings
