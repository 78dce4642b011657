"""The command line: the one place that turns errors into messages and exit statuses."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from typing import NoReturn

from logmap.cli import terminal
from logmap.cli.given import read_plainly
from logmap.config.commands import BuildSettings
from logmap.errors import LogmapError, UsageError, refusal
from logmap.processor import processor_errors

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


def with_command(arguments: Sequence[str]) -> list[str]:
    """sitemap_gen is called with no command, as in `--config=config.xml`."""
    if any(each.startswith("--config") for each in arguments) and arguments[0].startswith("-"):
        return ["build", *arguments]
    return list(arguments) or ["--help"]


def _dispatch(arguments: Sequence[str]) -> int:
    if arguments[0] == "build" and (given := read_plainly(BuildSettings, arguments[1:])):
        from logmap.cli.building import build_and_print

        return build_and_print(*given)
    from logmap.cli.app import parse_and_run

    return parse_and_run(arguments)


def run(arguments: Sequence[str]) -> int:
    try:
        with processor_errors():
            return _dispatch(with_command(arguments))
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
