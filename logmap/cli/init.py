"""`logmap init`: its flags, and its questions."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from logmap.cli import terminal
from logmap.cli.flags import DIR, FILE, URL, Address
from logmap.errors import UsageError, input_errors
from logmap.printable import printable


def init(
    *logs: Annotated[Address, Parameter(name="LOG")],
    config: Annotated[Path | None, FILE] = None,
    base_url: Annotated[str | None, URL] = None,
    docroot: Annotated[Address | None, DIR] = None,
    output: Annotated[Path, FILE, Parameter(alias="-o")] = Path("logmap.toml"),
    notify: bool = False,
    force: bool = False,
) -> None:
    """Write a commented logmap.toml for this server, or convert a config.xml.

    Example: logmap init "/srv/logs/access.log*" --docroot /srv/site

    Parameters
    ----------
    logs
        The access logs, if they aren't in a usual place; or a config.xml.
    config
        A config.xml of sitemap_gen, to convert.
    base_url
        The site, if the logs don't show it.
    docroot
        The folder that the site is served from, if it isn't in a usual place.
    output
        Write this instead of ./logmap.toml.
    notify
        Make an IndexNow key, put its file in the site's top folder, and turn notification on.
    force
        Replace the file if it exists.
    """
    is_kept = os.path.exists(output) and not force
    if is_kept and not notify:
        raise UsageError(f"{output} exists already.", "Edit it, or replace it with --force.")
    import tomllib

    from logmap.jobs.init import convert, discover, save, with_notification

    if len(logs) == 1 and str(logs[0]).lower().endswith(".xml"):
        config = Path(logs[0])
    if is_kept:
        with input_errors(output):
            document = output.read_text(encoding="utf-8-sig", errors="replace")
    elif config:
        document = convert(config, output)
    else:
        given = {"logs": logs, "docroot": docroot, "base_url": base_url}
        if terminal.is_interactive():
            document = discover(given, output, terminal.ask, terminal.ask_site)
        else:
            document = discover(given, output, None, None)
    written = [str(output)]
    if notify:
        document, key_files = with_notification(document, output)
        written += key_files
    save(document, output)

    flag = "" if output == Path("logmap.toml") else f" --config {output}"
    if tomllib.loads(document).get("verify"):  # A dry run would fetch for long, and keep nothing.
        flag += " --no-verify"
    lines = [
        *document.splitlines(),
        "",
        f"Wrote {' and '.join(written)}. Try it: logmap build{flag} --dry-run",
    ]
    with terminal.printing():
        print("\n".join(map(printable, lines)))
