"""What the engine raises and warns with."""

import difflib
import inspect
import warnings
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)


class EngineError(Exception):
    """Bad input. The message names the place and the cause."""


class EngineWarning(UserWarning):
    """Input that can be used, but perhaps not as its author meant."""


def warn(message: str) -> None:
    """Issue an EngineWarning that points at the nearest caller outside the engine."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, EngineWarning, stacklevel=level)


def unknown(what: str, name: object, choices: Iterable[str]) -> EngineError:
    """The error for a name that is not among `choices`: it lists them and offers the nearest."""
    names = list(choices)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    listed = ", ".join(names[:60]) + (", ..." if len(names) > 60 else "")
    valid = f"choose from: {listed}" if names else "there are none to choose from"
    return EngineError(f"unknown {what} {name!r}{hint}; {valid}")


def printable(text: str) -> str:
    """Text with control characters escaped, so that a file's names cannot steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
