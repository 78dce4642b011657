"""The commands, as a cyclopts application."""

from collections.abc import Iterable
from importlib import import_module

from cyclopts import App, Parameter

COMMANDS = {
    "build": "[OPTIONS] [LOG...]",
    "profile": "[OPTIONS] [LOG...]",
    "query": "[OPTIONS] SQL [LOG...]",
    "export": "[OPTIONS] --output FILE [LOG...]",
    "validate": "[OPTIONS] FILE|URL",
    "init": "[OPTIONS] [LOG...]",
    "completion": "SHELL",
}
"""Each is a function of that name, in a module of that name."""


def application(commands: Iterable[str] = COMMANDS) -> App:
    """Only `commands` are imported, so that a run doesn't pay for the others."""
    app = App(
        name="logmap",
        help="Turn web server access logs into a sitemap that is safe to publish.\n\n"
        "Example: logmap build /var/log/nginx --dry-run",
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False),
    )
    for place, name in enumerate(commands):
        function = getattr(import_module(f"logmap.cli.{name}"), name)
        app.command(function, usage=f"Usage: logmap {name} {COMMANDS[name]}", sort_key=place)
    return app
