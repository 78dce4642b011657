"""Resolve flags or arguments, the environment and a config file into a command's settings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from logmap.config.commands import BuildSettings, CommandSettings
from logmap.config.layer import OWN_LOGS, TABLES, Layer, Values, checked
from logmap.config.option import SITE, assembled, keys_of
from logmap.config.settings import Inputs
from logmap.errors import InputError, UsageError, input_errors
from logmap.urls.site import Site

DEFAULT_NAME = "logmap.toml"
BASE_URL_VARIABLE = "LOGMAP_BASE_URL"
MAX_CONFIG_BYTES = 64 << 20

Command = TypeVar("Command", bound=CommandSettings)


def resolve(kind: type[Command], options: Mapping[str, Any]) -> Command:
    """The settings of one command. `options` are its keys and `config`; None is not given."""
    path = Path(options["config"]).expanduser() if options.get("config") else None
    given, config = _given(kind, options), read_config(path) if path else {}
    origin = "given" if TABLES in given else f"from {path}"
    # Logs that are named on the command line replace all of the config's.
    takes_own_logs = TABLES in given or "logs" not in given
    tables = given.pop(TABLES, config.pop(TABLES, []))
    _check_tables(tables, config)

    shared = _taken_by(kind, config) | {"config": path, "base_url_origin": origin}
    values = _overlaid(kind, shared, given)
    run_wide = {
        "logs": (*values.get("logs", ()), *(_own_logs(tables) if takes_own_logs else ())),
        "iis_base_urls": tuple(
            (name, table["base_url"]) for table in tables for name in table.get("iis_site", ())
        ),
    }
    if kind is BuildSettings:
        values["tables"] = tuple(_table_settings(each, shared, given, run_wide) for each in tables)
    settings: Command = assembled(kind, _completed(kind, values | run_wide))
    return settings


def _given(kind: type[CommandSettings], options: Mapping[str, Any]) -> Values:
    """The values of the flags or arguments, and of the environment."""
    written = {key: value for key, value in options.items() if key != "config"}
    given = checked(Layer(written, lambda _: ""), kind)
    if "base_url" in given:
        given["base_url_origin"] = "given"
    elif base_url := os.environ.get(BASE_URL_VARIABLE):
        given |= {"base_url": base_url, "base_url_origin": f"from {BASE_URL_VARIABLE}"}
    if given.keys() & {"quiet", "verbose"}:  # Either one overrides both of the config's.
        given = {"quiet": False, "verbose": False} | given
    return given


def read_config(path: Path) -> Values:
    """The values in a logmap.toml or a config.xml."""
    try:
        with input_errors(path), path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
    except InputError as error:
        raise UsageError(error.message, error.hint) from None
    if len(content) > MAX_CONFIG_BYTES:
        raise UsageError(f"{path} is too large to be a config file.")
    if path.suffix.lower() == ".xml" or content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        from logmap.config.xml_file import read_xml

        return read_xml(path, content)
    from logmap.config.toml_file import read_toml

    return read_toml(path, content)


def _taken_by(kind: type[CommandSettings], config: Values) -> Values:
    if kind.from_config is None:
        return config
    keys = keys_of(BuildSettings)
    return {
        name: value
        for name, value in config.items()
        if name in keys and keys[name].section in kind.from_config
    }


def _overlaid(kind: type, below: Values, above: Values) -> Values:
    """The values of two layers. The upper one's replace the lower one's, or come before them."""
    added = {
        name: above[name] + below[name]
        for name, key in keys_of(kind).items()
        if key.option.adds and name in above and name in below
    }
    return below | above | added


def _completed(kind: type, values: Values) -> Values:
    """Add the values that follow from others."""
    encoded = {
        name: tuple(replace(each, encoding=each.encoding or encoding) for each in values[name])
        for name, key in keys_of(kind).items()
        if key.type == Inputs and name in values and (encoding := values.get("encoding"))
    }
    if values.get("output", "").endswith(SITE):  # It can only be a folder.
        values = values | {"output": values["output"] + "/"}
    directories = values.get("directory", ())
    return values | {
        **encoded,
        "index_files": tuple(each.default_file for each in directories if each.default_file),
        "dry_run": values.get("dry_run", False) or "explain" in values,
    }


def _check_tables(tables: Sequence[Values], config: Values) -> None:
    if tables and "base_url" in config:
        raise UsageError("A config with [[site]] tables has no base_url.", "Move it into one.")
    hosts = [Site.parse(table["base_url"]).bare_host for table in tables]
    if twice := [host for host in hosts if hosts.count(host) > 1]:
        hint = "Give each part of one host its own config."
        raise UsageError(f"Two [[site]] tables are for {twice[0]}.", hint)


def _own_logs(tables: Sequence[Values]) -> Inputs:
    """The logs that tables name, each marked with its site, which is what `{site}` stands for."""
    return tuple(
        replace(each, path=each.path.replace(SITE, host), base_url=table["base_url"])
        for table in tables
        for host in [Site.parse(table["base_url"]).bare_host]
        for each in table.get("logs", ())
    )


def _table_settings(
    table: Values, shared: Values, given: Values, run_wide: Values
) -> BuildSettings:
    """One site's settings. Flags win over its table, and that over the keys that all share."""
    own = {name: value for name, value in table.items() if name not in OWN_LOGS}
    flags = {name: value for name, value in given.items() if not name.startswith("base_url")}
    values = _overlaid(BuildSettings, _overlaid(BuildSettings, shared, own), flags) | run_wide
    settings: BuildSettings = assembled(BuildSettings, _completed(BuildSettings, values))
    return settings
