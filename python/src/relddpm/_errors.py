"""The library's errors and warnings, as Python's."""

import sys
import warnings


class RelddpmError(Exception):
    """A failure, whose message gives cause and remedy and whose `code` is stable."""

    code: str


class InputError(RelddpmError, ValueError):
    """Data, an option, a schema or a model that cannot be used."""


class FileError(RelddpmError, OSError):
    """A file that cannot be read or written."""


class RelddpmWarning(UserWarning):
    """Input that is legal but suspicious. `code` is stable."""

    code: str
    table: str | None = None
    column: str | None = None


def error(code: str, message: str) -> RelddpmError:
    is_input = code.startswith("invalid_") or code == "unsatisfiable"
    made = (InputError if is_input else FileError if code.startswith("cannot_") else RelddpmError)(message)
    made.code = code
    return made


def warn(message: str, **details: str) -> None:
    """Warns at the nearest line outside this package."""
    warning = RelddpmWarning(message)
    vars(warning).update(details)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
