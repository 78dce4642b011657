"""Write a logmap.toml: for this server, or from a config.xml."""

import glob
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs
import tomlkit

from logmap.config.commands import BuildSettings
from logmap.config.entries import Entry, Input, written_fields
from logmap.config.layer import TABLES
from logmap.config.option import SITE, assembled, for_site, keys_of
from logmap.config.resolve import read_config, resolve
from logmap.config.toml_file import read_toml, relative_to
from logmap.errors import LogmapError, UsageError, output_errors
from logmap.files.s3 import is_s3
from logmap.publishing.key_file import new_key, place_key
from logmap.publishing.output import Output
from logmap.reading.guess import Ask, SiteGuess, UnknownSiteError, settle_site
from logmap.urls.site import Site

if TYPE_CHECKING:
    from logmap.reading.logset import LogSet

USUAL_LOGS = (
    "/var/log/nginx/access.log*",
    "/var/log/apache2/access.log*",
    "/var/log/apache2/other_vhosts_access.log*",
    "/var/log/httpd/*access[._]log*",
    "/var/log/caddy/access*.log*",
    "/var/log/httpd-access.log*",
    "/opt/homebrew/var/log/nginx/access.log*",
    r"C:\inetpub\logs\LogFiles\W3SVC1\*.log",
)
USUAL_DOCROOTS = (
    "/var/www/html",
    "/usr/share/nginx/html",
    "/srv/www/htdocs",
    "/srv/http",
    "/usr/local/www/apache24/data",
    r"C:\inetpub\wwwroot",
)

COMMENTS = {
    "base_url": "Every listed URL starts with this.",
    "output": "Where the web server serves the base URL from. It may end in .xml.gz.",
    "logs": "Files, globs or folders, plain or compressed.",
    "docroot": "Adds the pages that nobody has visited, their dates, and robots.txt.",
    "verify": "Fetch each logged page without cookies, and list it only if anyone is served it.",
    "crawl_minutes": "Each run stops fetching then, and the next one goes on from there.",
    "state": "Read only new lines, and remember pages and fetches after their logs are gone.",
    "include_assets": "List files of every type, as sitemap_gen does.",
    "shard_names": "A split sitemap keeps the names sitemap1.xml and sitemap_index.xml.",
    "filter": "In order: the first that matches a URL decides.",
}
SUGGESTIONS = """\
# Pages to leave out, query parameters that name a page, and pages that only look private.
# exclude = ["/drafts/*"]
# keep_query = ["page"]
# allow = ["/api/"]
"""
FETCHING_MINUTES = 30
STATE = "logmap-state"
MAX_ARRAY_WIDTH = 80
_TABLES = ("url", "directory", "filter")

Question = Callable[[str], str]


def convert(config: Path, target: Path) -> str:
    values = read_config(config)
    if target.resolve().parent != Path.cwd():  # A config.xml's paths start at the working folder.
        values = relative_to(Path.cwd(), values)
    return _document(values, "")


def discover(
    given: Mapping[str, Any], target: Path, question: Question | None, ask: Ask | None
) -> str:
    """A config from `given` logs, docroot and base URL. The rest is looked for, or asked."""
    logs = list(given["logs"]) or _usual_logs()
    if not logs and question:
        logs = list(
            filter(None, [question("Access logs (a file, glob or folder; Enter for none)")])
        )
    docroot = given["docroot"] or next(filter(os.path.isdir, USUAL_DOCROOTS), None)
    if not docroot and question:
        docroot = question("The folder that the site is served from (Enter for none)")
    if not logs and not docroot:
        hint = 'Name them: logmap init "/path/to/access.log*" --docroot /path/to/site'
        raise UsageError("Found no access logs and no docroot in the usual places.", hint)

    def absolute(path: str) -> str:
        return path if is_s3(path) else str(Path(path).expanduser().absolute())

    values = {
        "base_url": given["base_url"],
        "output": absolute(str(Path(docroot or ".", "sitemap.xml"))),
        "logs": list(map(absolute, logs)) or None,
        "docroot": absolute(docroot) if docroot else None,
    }
    settings = resolve(BuildSettings, values)
    readable = cache(partial(_readable_logs, settings))

    def guess() -> SiteGuess | None:
        return found.groups.evidence() if (found := readable()) else None

    try:
        with Output(settings.writing) as output:
            site = settle_site(settings, guess, output, ask).site
    except UnknownSiteError as error:
        if not logs:
            hint = (
                'Name them: logmap init "/path/to/access.log*". Or, to do without, pass --base-url.'
            )
            raise UsageError("Found no access logs in the usual places.", hint) from error
        raise
    values["base_url"] = str(site)
    if logs:
        state = _state_folder(target, docroot, site)
        values |= {"verify": True, "crawl_minutes": FETCHING_MINUTES, "state": state}
    local = None if any(map(is_s3, logs)) else readable()
    suggestions = _about_platforms(local, site) + SUGGESTIONS if local else SUGGESTIONS
    return _document({key: value for key, value in values.items() if value}, suggestions)


def _usual_logs() -> list[str]:
    """The usual pattern with the most logs, if any has some. Two servers may be installed."""

    def size(pattern: str) -> int:
        files = filter(os.path.isfile, glob.glob(pattern))  # noqa: PTH207 (it is absolute)
        return sum(map(os.path.getsize, files))

    largest = max(USUAL_LOGS, key=size)
    return [largest] if size(largest) else []


def _readable_logs(settings: BuildSettings) -> "LogSet | None":
    from logmap.reading.logset import LogSet

    with suppress(LogmapError):  # They may be readable only by the user that cron runs as.
        logs = LogSet(settings.read, settings.nightly)
        return logs if logs.logs else None
    return None


def _state_folder(config: Path, docroot: str | None, site: Site) -> str:
    """Beside the config, unless the web server serves that folder."""
    if docroot and config.resolve().is_relative_to(Path(docroot).expanduser().resolve()):
        return str(platformdirs.user_state_path("logmap", appauthor=False) / site.bare_host)
    return STATE


def _about_platforms(logs: "LogSet", site: Site) -> str:
    """Comments on the software that the logs' first lines show."""
    from logmap.evidence.page_table import PAGES, page_plan, platforms_in

    counts = logs.count_sample(page_plan(), logs.select())
    own = counts.where(lambda tenant: tenant.host in ("", site.bare_host))
    lines = []
    for platform in platforms_in(own.table(PAGES)):
        lines.append(f"# The logs show {platform.name}. logmap knows which of its URLs are pages.")
        if platform.sitemap not in (None, "/sitemap.xml"):
            lines.append("# This would also list all of its own sitemap, unchecked:")
            lines.append(f'# sitemap = ["{str(site)[:-1]}{platform.sitemap}"]')
    return "\n".join([*lines, "", ""]) if lines else ""


def _document(values: Mapping[str, Any], suggestions: str) -> str:
    """A commented logmap.toml. Its tables come last, since TOML puts later keys inside them."""

    def commented(key: str, value: Any) -> str:
        return (f"# {COMMENTS[key]}\n" if key in COMMENTS else "") + tomlkit.dumps({key: value})

    keys = [key for key in values if key in keys_of(BuildSettings)]
    parts = [
        "# Settings for `logmap build`. Flags win over them.\n",
        *(commented(key, _as_toml(values[key])) for key in keys if key not in _TABLES),
        suggestions,
        *(commented(key, list(map(_as_table, values[key]))) for key in _TABLES if key in keys),
    ]
    return "\n".join(filter(None, parts))


def _as_table(entry: Entry) -> dict[str, Any]:
    return {name: _as_toml(value) for name, value in written_fields(entry).items()}


def _as_toml(value: Any) -> Any:
    """A setting's value in the form that is easiest to edit."""
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_as_toml, value))
        return array.multiline(len(array.as_string()) > MAX_ARRAY_WIDTH)
    if isinstance(value, Input):
        table = tomlkit.inline_table()
        table.update(_as_table(value))
        return table if value.encoding else _as_toml(value.path)
    if isinstance(value, str | Path):
        text = str(value)
        return tomlkit.string(text, literal="\\" in text and "'" not in text and text.isprintable())
    return value


def with_notification(text: str, target: Path) -> tuple[str, list[str]]:
    """Turn IndexNow on, and write each site's key file. Returns the new config and those files."""
    values = read_toml(target, text.encode())
    key = values.get("indexnow_key") or new_key()
    key_files = [
        place_key(site.publishing.indexnow_key or key, site) for site in _each_site(values)
    ]

    document = tomlkit.parse(text)
    if not values.get("notify"):
        document["notify"] = tomlkit.item(True).comment("Tell IndexNow which pages changed.")
    for name, value in (("indexnow_key", key), ("state", STATE)):
        if name not in values:
            document[name] = value
    return tomlkit.dumps(document), key_files


def _each_site(values: Mapping[str, Any]) -> list[BuildSettings]:
    """The settings of each site that a config names."""
    sites = []
    for table in values.get(TABLES) or [{}]:
        settings = assembled(BuildSettings, {**values, **table, "notify": False})
        if base_url := settings.site.base_url:
            settings = for_site(settings, Site.parse(base_url).bare_host)
        elif SITE in settings.writing.output:
            hint = "Give each a [[site]] table, or serve KEY.txt yourself and set indexnow_key."
            raise UsageError("The config doesn't say which sites need the key's file.", hint)
        sites.append(settings)
    return sites


def save(document: str, target: Path) -> None:
    with output_errors(target):
        target.write_text(document, encoding="utf-8")
