"""The command line: the one place that turns errors into messages and exit statuses."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from inspect import ismethod
from io import TextIOWrapper
from typing import NoReturn

from cyclopts import CycloptsError

from logmap.cli import terminal
from logmap.cli.app import COMMANDS, application
from logmap.cli.usage import usage_error
from logmap.errors import LogmapError, UsageError, refusal
from logmap.processor import processor_errors

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


def with_command(arguments: Sequence[str]) -> list[str]:
    """The arguments as the parser takes them, with a command or `--help` first.

    sitemap_gen is called with no command, as in `--config=config.xml`.
    """
    if not arguments or arguments[0] == "help":
        return [*arguments[1:2], "--help"]
    if any(each.startswith("--config") for each in arguments) and arguments[0].startswith("-"):
        return ["build", *arguments]
    return list(arguments)


def run(arguments: Sequence[str]) -> int:
    arguments = with_command(arguments)
    first = arguments[0]
    app = application([first] if first in COMMANDS else COMMANDS)
    try:
        command, given, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
        # --help and --version are methods of the application, and do nothing but print.
        with processor_errors(), terminal.printing() if ismethod(command) else nullcontext():
            return command(*given.args, **given.kwargs) or 0
        return 0
    except CycloptsError as error:
        reworded = usage_error(error, first)
        terminal.error(reworded.message, reworded.hint)
        return WRONG_USAGE
    except LogmapError as error:
        terminal.error(error.message, *getattr(error, "__notes__", []), error.hint)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except OSError as error:  # Even asking whether a file exists may be refused.
        terminal.error(refusal(error).message)
        return FAILED
    except RuntimeError as error:  # Before 3.13, Path.resolve() wraps the OSError of a link loop.
        if not isinstance(error.__context__, OSError):
            raise
        terminal.error(refusal(error.__context__).message)
        return FAILED
    except MemoryError:
        terminal.error("The system has no more memory for this run.")
        return FAILED
    except KeyboardInterrupt as error:
        terminal.error("Interrupted.", *getattr(error, "__notes__", []))
        return INTERRUPTED


def _unless_interrupted(unraisable: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C may land in a generator that is being closed, and is reported anyway."""
    if not issubclass(unraisable.exc_type, KeyboardInterrupt):
        sys.__unraisablehook__(unraisable)


def main() -> NoReturn:
    gc.disable()  # Imports make many objects and a run makes few cycles, so collecting only costs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Unused, but they would spin at start.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.unraisablehook = _unless_interrupted
    if isinstance(sys.stdout, TextIOWrapper):  # On Windows, a pipe's encoding lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    # Tearing down Numba and Polars takes a while, and a thread may still be waiting on a pipe.
    os._exit(status)
