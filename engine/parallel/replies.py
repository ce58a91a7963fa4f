"""All that a piece of work has to say, as plain data that can cross to another process."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from engine.errors import EngineError, EngineWarning, warn
from engine.formats.messages import report, reporting_to
from engine.formats.scene_file import is_users, with_users_line
from engine.stopping import Stopped, interruptible


class Reply(NamedTuple):
    value: Any = None
    error: str | None = None
    warnings: tuple[str, ...] = ()
    reports: tuple[str, ...] = ()

    def reworded(self, change: Callable[[str], str]) -> "Reply":
        return Reply(
            self.value,
            None if self.error is None else change(self.error),
            tuple(map(change, self.warnings)),
            tuple(map(change, self.reports)),
        )

    def report(self) -> None:
        """Pass on its reports and warnings, as if the work had been done here."""
        for message in self.reports:
            report(message)
        for message in self.warnings:
            warn(message)


def reply_of(work: Callable[[], Any], for_command: bool) -> Reply:
    """Do the work, and catch whatever it raises or says. The command's messages name flags."""
    reports: list[str] = []
    value = message = None
    with (
        warnings.catch_warnings(record=True) as caught,
        reporting_to(reports.append if for_command else None),
    ):
        warnings.simplefilter("always", EngineWarning)
        try:
            with interruptible():
                value = work()
        except Stopped:
            raise
        except (Exception, SystemExit) as error:
            message = with_users_line(error) or describe(error)
    placed = (
        f"{each.filename}, line {each.lineno}: {each.message}"
        if for_command and is_users(each.filename)
        else str(each.message)
        for each in caught
    )
    return Reply(value, message, tuple(dict.fromkeys(placed)), tuple(reports))


def describe(error: BaseException) -> str:
    if isinstance(error, EngineError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"
