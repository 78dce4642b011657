"""Pages from a walk of a folder that a server serves."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from logmap.config.commands import BuildSettings
from logmap.config.entries import Directory
from logmap.errors import input_errors
from logmap.files.listing import is_real_folder
from logmap.files.source import peek_at
from logmap.pages import vocabulary as words
from logmap.pages.frame import Origin, page_frame
from logmap.pages.platforms import recognise
from logmap.pages.server import Server
from logmap.pages.vocabulary import ending_in
from logmap.series import fix_matching
from logmap.sources.commits import commit_times
from logmap.sources.docroot import served_at
from logmap.sources.found import Found, Precedence, SiteRun
from logmap.sources.meta_tags import FIELDS, checked_tags
from logmap.sources.stated.dates import is_shared, telling_date
from logmap.urls.normal_form import encode_file_paths, normalise_targets, normalise_text
from logmap.urls.site import Site
from logmap.web.links import Locator, base_of
from logmap.web.tags import NO_TAGS, Tags, read_file_tags

_TAG_SCHEMA = dict.fromkeys(Tags._fields, pl.String) | {
    "noindex": pl.Boolean,
    "nofollow": pl.Boolean,
    "unavailable_after": pl.Int64,
}
_FILE_ENDING = rf"(?i)(/index)?\.{words.any_of(words.HTML)}$|/$"
_SECTION = re.compile(rb"(?is)<(files|filesmatch|if|limit|limitexcept)\s.*?</\1>")
_CLOSES_FOLDER = re.compile(
    rb"(?im)^\s*(require\s+(valid-user|user|group|all\s+denied)|deny\s+from\s+all)"
)

path = pl.col("path")
_is_folder = path.str.ends_with("/")
_parent = path.str.replace("[^/]*/?$", "")


class Walk(NamedTuple):
    root: bytes
    names: list[bytes]
    """Each starts with a slash, and a folder's ends with one."""
    nanoseconds: list[int]
    unreadable: list[str]

    @property
    def file_count(self) -> int:
        return sum(not name.endswith(b"/") for name in self.names)


def find_in(directory: Directory, run: SiteRun) -> Found:
    found = walk(Path(directory.path), run.settings.writing.path)
    pages, warnings = _pages(found, directory, run.site, run.settings)
    warnings[:0] = (f"Can't walk {problem}." for problem in found.unreadable)
    bare = _bare_folders(found, directory, run.site, pages["path"])
    server = Server(run.site, platforms=recognise(pages["path"]), bare_folders=bare)
    summary = {"files_walked": found.file_count}
    return Found(pages, Precedence.WALKED, summary, warnings=warnings, server=server)


def walk(root: Path, output: Path | None = None) -> Walk:
    """List a folder's files. Hidden folders and linked ones, which may loop, are not entered."""
    with input_errors(root):
        os.scandir(root).close()
        found = Walk(os.fsencode(root), [b"/"], [root.stat().st_mtime_ns], [])
    folders = [b"/"]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(found.root + folder) as entries:
                for entry in entries:
                    name = folder + entry.name
                    if not entry.is_file():
                        if not is_real_folder(entry) or entry.name.startswith(b"."):
                            continue
                        name += b"/"
                        folders.append(name)
                    found.nanoseconds.append(entry.stat().st_mtime_ns)
                    found.names.append(name)
        except OSError as error:
            found.unreadable.append(f"{os.fsdecode(found.root + folder)}: {error.strerror}")
    if output and output.resolve().is_relative_to(root.resolve()):
        _forget_own_traces(
            found, os.fsencode(output.resolve().relative_to(root.resolve()).as_posix())
        )
    return found


def _forget_own_traces(found: Walk, output: bytes) -> None:
    """Drop the output's lock file, and the time of its folder, which is that of the run."""
    folder, _, name = (b"/" + output).rpartition(b"/")
    with suppress(ValueError):
        found.nanoseconds[found.names.index(folder + b"/")] = 0
        lock = found.names.index(folder + b"/." + name + b".lock")
        del found.names[lock], found.nanoseconds[lock]


def _pages(
    found: Walk, directory: Directory, site: Site, settings: BuildSettings
) -> tuple[pl.DataFrame, list[str]]:
    """The pages of a walk, and warnings."""
    names = pl.Series(b"\0".join(found.names).decode("latin-1").split("\0"))
    files = pl.DataFrame(
        {
            "file": pl.Series(found.names, dtype=pl.Binary),
            "path": encode_file_paths(names),
            "file_time": pl.Series(found.nanoseconds, dtype=pl.Int64) // 1000,
        }
    )
    if not directory.all_files:
        files = files.filter(~_is_folder)
    elif directory.remove_empty_directories:
        files = files.filter(~_is_folder | path.is_in(_parent.filter(path != "/").implode()))

    static = [words.HTML, words.DOCUMENTS]
    if settings.rules.include_assets:
        static += [words.PAGE_PARTS, words.MEDIA, words.ARCHIVES, words.DATA, ("txt",)]
    files = files.with_columns(
        html_file=path.str.contains(ending_in(words.HTML)),
        script_file=path.str.contains(ending_in(words.SERVER_SCRIPTS)),
        static_file=path.str.contains(ending_in(*static)) | directory.all_files,
        keeps_name=~_is_folder & directory.all_files,
    )
    files = _with_indexes_as_folders(files, directory)
    files = files.with_columns(path=served_at(directory, site)[:-1] + path)
    files = _with_tags(files, found.root, site, with_titles=bool(settings.writing.human))
    files, warnings = checked_tags(files, site, settings.sources.date_order, pl.col("html_file"))
    rows = _with_file_dates(files, found.root).with_columns(challenged=_is_behind_password(found))
    return page_frame(rows.lazy(), Origin.DIRECTORY), warnings


def _with_file_dates(files: pl.DataFrame, root: bytes) -> pl.DataFrame:
    """Give each file that states no date that of its last commit, or else its own."""
    is_static = pl.col("static_file")  # A script's date says nothing of the page that it makes.
    seconds = pl.col("file_time") // 1_000_000
    seconds = pl.when(~is_shared(seconds, is_static)).then(seconds)
    if files.select((is_static & pl.col("lastmod").is_null()).any()).item() and (
        times := commit_times(root, files.filter(is_static)["file"])
    ):
        commits = pl.DataFrame(
            {"file": list(times), "committed": list(times.values())},
            {"file": pl.Binary, "committed": pl.Int64},
        )
        files = files.join(commits, on="file", how="left", maintain_order="left")
        seconds = pl.coalesce("committed", seconds)
    files = files.with_columns(seconds=seconds)
    dates = telling_date(pl.col("seconds"), is_static)
    return files.with_columns(lastmod=pl.coalesce("lastmod", dates))


def _bare_folders(
    found: Walk, directory: Directory, site: Site, pages: pl.Series
) -> tuple[str, ...]:
    """The paths of the folders below the top that are no page, since they have no index file."""
    names = (name.decode("latin-1") for name in found.names[1:] if name.endswith(b"/"))
    paths = served_at(directory, site)[:-1] + encode_file_paths(pl.Series(names, dtype=pl.String))
    return tuple(paths.filter(~paths.is_in(pages.implode())))


def _with_tags(files: pl.DataFrame, root: bytes, site: Site, with_titles: bool) -> pl.DataFrame:
    origin = site.origin
    read = [
        read_file_tags(root + file, origin + page, with_titles) if is_page else NO_TAGS
        for file, page, is_page in files.select("file", "path", "html_file").iter_rows()
    ]
    places = [place for place, tags in enumerate(read) if tags is not NO_TAGS]
    tags = pl.DataFrame([read[place] for place in places], _TAG_SCHEMA, orient="row")
    row = pl.Series(places, dtype=pl.get_index_type())
    tags = tags.with_columns(files["path"].gather(places), row=row)
    path_of = Locator(site).path_of
    canonicals = [
        link and path_of(link, base_of(site.origin + page, base))
        for page, base, link in tags.select("path", "base", "canonical").iter_rows()
    ]
    spelled = fix_matching(pl.Series(canonicals, dtype=pl.String), "^/", normalise_targets)
    titles = ("title", "description") if with_titles else ()
    tags = tags.select(
        "row",
        "noindex",
        "unavailable_after",
        "modified",
        *FIELDS,
        *titles,
        canonical=spelled.replace("", None),
    )
    files = files.with_row_index("row").join(tags, on="row", how="left", maintain_order="left")

    # Many hosts serve about.html as /about, and then the page says so.
    canonical = pl.col("canonical")
    is_own_name = canonical.str.replace(_FILE_ENDING, "") == path.str.replace(_FILE_ENDING, "")
    return files.with_columns(
        pl.col("noindex").fill_null(False),
        path=pl.when(is_own_name).then(canonical).otherwise(path),
    )


def _is_behind_password(found: Walk) -> pl.Expr:
    """Whether an `.htaccess` closes a file's folder. Sections on files or methods don't count."""
    closed = [pl.lit(False)]
    for name in found.names:
        if name.endswith(b"/.htaccess"):
            text = peek_at(Path(os.fsdecode(found.root + name)), 1 << 20)
            if _CLOSES_FOLDER.search(_SECTION.sub(b"", text)):
                closed.append(pl.col("file").bin.starts_with(name.removesuffix(b".htaccess")))
    return pl.any_horizontal(closed)


def _with_indexes_as_folders(files: pl.DataFrame, directory: Directory) -> pl.DataFrame:
    """Give each folder one row, that of the index file that a server would try first."""
    names = [normalise_text(directory.default_file).lower()] if directory.default_file else []
    if not directory.all_files:
        names = list(dict.fromkeys([*names, *words.INDEX_FILES]))
    places = {name: place for place, name in enumerate(names)}
    name = path.str.extract("([^/]*)$").str.to_lowercase()
    files = files.with_columns(
        index=name.replace_strict(places, default=None, return_dtype=pl.Int8)
    )
    indexes = files.drop_nulls("index").sort("index", path).with_columns(_parent, keeps_name=False)
    others = files.filter(pl.col("index").is_null(), ~path.is_in(indexes["path"].implode()))
    return pl.concat([others, indexes.unique("path", keep="first")])
