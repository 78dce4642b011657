"""Turn the logs that the settings name into surveyed files."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from logmap.config.entries import Input
from logmap.config.option import SITE
from logmap.config.settings import ReadSettings
from logmap.errors import InputError, LogmapError
from logmap.files.listing import Listed, list_files
from logmap.files.source import Source
from logmap.logs.copies import with_each_request_once, without_copies
from logmap.logs.formats.given import compile_given
from logmap.logs.survey import Survey, survey
from logmap.urls.site import Site, is_public_host

_GLOB_PART = re.compile(rf"({re.escape(SITE)}|\*\*/?|\*|\?|\[[^\]]+\])")
_GLOB_REGEXES = {SITE: r"([^/]+)", "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


def files_of(inputs: Sequence[Input]) -> list[Listed]:
    """The files that some inputs name. `{site}` in a path matches any site."""
    return list_files(replace(each, path=each.path.replace(SITE, "*")) for each in inputs)


def files_by_name(named: Input) -> Iterator[tuple[Listed, str]]:
    """Each file that an input names, with the text that `{site}` matches in its path, or ""."""
    parts = _GLOB_PART.split(named.path.replace("\\", "/").rstrip("/"))
    regex = "".join(
        _GLOB_REGEXES.get(part, "[^/]") if number % 2 else re.escape(part)
        for number, part in enumerate(parts)
    )
    for file in files_of([named]):
        match = re.match(f"{regex}(?:/|$)", file.address.replace("\\", "/"))
        yield file, match[1] if match and SITE in named.path else ""


def find_logs(
    inputs: Sequence[Input],
    log_format: str | None = None,
    is_finished: Callable[[Source], bool] | None = None,
    may_presume: bool = False,
) -> Survey:
    """The logs among some inputs, each once. Only `count_logs` checks what is presumed of them."""
    given = compile_given(log_format) if log_format else None
    found = without_copies(survey(files_of(inputs), given, is_finished, may_presume))
    found = with_each_request_once(found)
    if inputs and not (found.logs or found.finished):
        causes = (f"{name} is {why}." for name, why in found.skipped.items())
        names = ", ".join(each.path for each in inputs)
        raise InputError(f"There is no access log in {names}.", next(causes, "Check the path."))
    return found


def without_unreadable_sites(settings: ReadSettings) -> tuple[ReadSettings, dict[str, LogmapError]]:
    """The settings less each site's own logs, if any of them can't be read, and those errors.

    A site's own logs are those of its `[[site]]` table, and those in whose path it is `{site}`.
    """
    inputs = [part for each in settings.logs for part in _split_if_unreadable(each, settings)]
    errors: dict[str, LogmapError] = {}
    unreadable = set()
    for base_url in dict.fromkeys(filter(None, (each.base_url for each in inputs))):
        try:
            own = [each for each in inputs if each.base_url == base_url]
            find_logs(own, settings.log_format, may_presume=True)
        except InputError as error:
            errors[Site.parse(base_url).bare_host] = error
            unreadable.add(base_url)
    logs = tuple(each for each in inputs if each.base_url not in unreadable)
    return replace(settings, logs=logs), errors


def _split_if_unreadable(named: Input, settings: ReadSettings) -> list[Input]:
    """An input with `{site}` as one input for each site, if some log in it can't be read."""
    if SITE not in named.path:
        return [named]
    try:
        find_logs([named], settings.log_format, may_presume=True)
    except InputError:
        names = dict.fromkeys(name for _, name in files_by_name(named))
        if all(names):
            return [
                replace(named, path=named.path.replace(SITE, name), base_url=_base_url(name))
                for name in names
            ]
    return [named]


def _base_url(name: str) -> str | None:
    return f"https://{name}/" if is_public_host(name.lower()) else None
