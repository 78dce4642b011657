"""The commands, as a cyclopts application."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from importlib import import_module
from inspect import ismethod

from cyclopts import App, CycloptsError, Parameter

from logmap.cli import terminal
from logmap.errors import UsageError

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


def parse_and_run(arguments: Sequence[str]) -> int:
    """Run the command that the arguments name, and return its exit status."""
    named = [name for name in COMMANDS if name == arguments[0]]
    app = application(named or COMMANDS)
    try:
        command, given, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise UsageError(str(error), " ".join(["See logmap", *named, "--help."])) from None
    # --help and --version are methods of the application, and do nothing but print.
    with terminal.printing() if ismethod(command) else nullcontext():
        return command(*given.args, **given.kwargs) or 0
    return 0
