"""Write a sitemap a few shards at a time, and publish all of it or none."""

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import polars as pl
from zlib_ng import zlib_ng

from logmap.config.settings import MAX_URLS, OutputSettings
from logmap.errors import OutputError, output_errors
from logmap.files.compression import GZIP_WINDOW
from logmap.files.permissions import PUBLIC
from logmap.files.publish import Drafts
from logmap.sitemap import render
from logmap.sitemap.paths import SitemapPaths
from logmap.sitemap.protocol import MAX_SITEMAP_BYTES
from logmap.threads import map_ahead
from logmap.urls.site import Site

THREADS = 4

Draft = Callable[[Path, bytes], bool]
"""Drafts a file, and says whether it differs from the published one."""


class Written(NamedTuple):
    files: list[Path]
    """The sitemap's files. The one to submit to search engines comes first."""
    changed: bool


def write(
    pages: pl.DataFrame, site: Site, settings: OutputSettings, dry_run: bool = False
) -> Written:
    """Write and publish the sitemap of `pages`, which are valid, in order, and at least one."""
    paths = SitemapPaths(settings)
    if len(pages) > MAX_URLS * settings.max_urls:
        raise OutputError(f"An index lists {MAX_URLS:,} sitemaps at most.", "Raise --max-urls.")

    with Drafts(paths.output, PUBLIC) as drafts:

        def draft(path: Path, content: bytes) -> bool:
            if path.suffix.lower() == ".gz":  # The header holds no time, so the bytes repeat.
                content = zlib_ng.compress(content, wbits=GZIP_WINDOW)
            return not dry_run and drafts.add(path, content)

        old_shards = paths.other_shards()
        write_files = _write_text if paths.is_text else _write_xml
        written = write_files(pages, site, settings, draft)
        if not dry_run:
            drafts.commit(last=paths.index)
            with output_errors(paths.output):
                for stale in set(old_shards) - set(written.files):
                    stale.unlink()
    return written


def _write_text(pages: pl.DataFrame, site: Site, settings: OutputSettings, draft: Draft) -> Written:
    content = render.text_document(site.origin + pages["path"].head(settings.max_urls))
    if len(pages) > settings.max_urls or len(content) > MAX_SITEMAP_BYTES:
        limits = f"{settings.max_urls:,} URLs and 50 MiB"
        message = f"A text sitemap holds {limits} at most, and there are {len(pages):,} pages."
        raise OutputError(message, "Write .xml or .xml.gz, which can be split.")
    return Written([settings.path], draft(settings.path, content))


def _write_xml(pages: pl.DataFrame, site: Site, settings: OutputSettings, draft: Draft) -> Written:
    def shards_of(part: pl.DataFrame) -> list[pl.DataFrame]:
        return list(render.within_limits(render.with_markup(part, site, "urlset")))

    paths = SitemapPaths(settings)
    with closing(map_ahead(shards_of, pages.iter_slices(settings.max_urls), THREADS)) as parts:
        shards = chain.from_iterable(parts)
        first = next(shards)
        if len(first) < len(pages) or paths.keeps_index:
            return _write_shards(chain([first], shards), site, paths, draft)
    return Written(
        [settings.path], draft(settings.path, render.xml_document(first, site, "urlset"))
    )


def _write_shards(
    shards: Iterable[pl.DataFrame], site: Site, paths: SitemapPaths, draft: Draft
) -> Written:
    ours = paths.own_files()

    def write_shard(numbered: tuple[int, pl.DataFrame]) -> tuple[Path, object, bool]:
        number, shard = numbered
        path = paths.shard(number)
        if path.exists() and path.resolve() not in ours:
            message = f"{path} is needed for a part of the sitemap, and logmap didn't write it."
            raise OutputError(message, "Move it, or choose another name with -o.")
        changed = draft(path, render.xml_document(shard, site, "urlset", render.SHARD_MARK))
        return path, shard["lastmod"].max(), changed

    results = map_ahead(write_shard, enumerate(shards, 1), THREADS)
    files, dates, changes = zip(*results, strict=True)
    index = pl.DataFrame(
        {"path": [site.path + quote(path.name) for path in files], "lastmod": dates},
        schema={"path": pl.String, "lastmod": pl.String},
    )
    content = render.xml_document(
        render.with_markup(index, site, "sitemapindex"), site, "sitemapindex"
    )
    return Written([paths.index, *files], draft(paths.index, content) or any(changes))
