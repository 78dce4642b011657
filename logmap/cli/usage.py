"""Reword the argument parser's errors where its own words would puzzle a user."""

import os

from cyclopts import CoercionError, CycloptsError, MissingArgumentError, UnknownCommandError

from logmap.cli.app import COMMANDS
from logmap.errors import UsageError

_NUMBERS: dict[type | None, str] = {int: "a whole number", float: "a number"}


def usage_error(error: CycloptsError, first: str) -> UsageError:
    """The error to print for a command line whose first argument is `first`."""
    hint = f"See logmap {first} --help." if first in COMMANDS else "See logmap --help."
    match error:
        case MissingArgumentError(argument=missing, keyword=typed) if missing:
            if typed:
                return UsageError(f"{typed} needs a value.", hint)
            usage = f"Usage: logmap {first} {COMMANDS[first]}"
            return UsageError(f"{first} needs {missing.name}.", usage)
        case CoercionError(token=token, target_type=kind) if token and kind in _NUMBERS:
            return UsageError(f"{token.keyword} takes {_NUMBERS[kind]}, not {token.value!r}.", hint)
        case UnknownCommandError() if first.startswith("-") or os.path.exists(first):
            message = f"A command must come before {first}."
            return UsageError(message, f"The commands are {', '.join(COMMANDS)}. {hint}")
    return UsageError(str(error), hint)
