"""The viewer's help and messages in the terminal, where slimgui is not there to draw panels."""

import sys

from engine.errors import printable
from engine.view import view_of
from engine.viewer.controls import help_rows
from engine.viewer.session import Session
from engine.viewer.window import Event, Window

_NO_PANELS = (
    "The viewer has no panels, as slimgui is missing; press h for its keys. "
    'To add them, pip install ".[panels]", which may need a C++ compiler.'
)


class TerminalOverlay:
    """Takes the place of an Overlay, and leaves the whole window to the picture."""

    covering = False

    def __init__(self, session: Session, window: Window) -> None:
        self._session, self._window, self._notice = session, window, ""
        session.panels = False
        _say(_NO_PANELS)

    def close(self) -> None:
        """It holds nothing."""

    @property
    def size(self) -> tuple[float, float]:
        (width, height), ratio = self._window.size, self._window.pixel_ratio
        return width / ratio, height / ratio

    picture = size

    @property
    def picture_pixels(self) -> tuple[int, int]:
        return self._window.size

    def feed(self, events: list[Event]) -> list[Event]:
        return events

    def lay_out(self, dt: float) -> None:
        """Print what the panels would have shown. The session prints its own errors."""
        session, notice = self._session, self._session.notice
        if session.panels:
            _say(_NO_PANELS)
        if session.helping:
            own = view_of(session.scene).keyboard.used
            for keys, meaning in (*((key, "The scene's own") for key in own), *help_rows(own)):
                _say(f"{keys:<20}{meaning}")
        if notice not in ("", self._notice):
            _say(notice)
        session.panels, session.helping, self._notice = False, False, notice

    def paint(self) -> None:
        """Nothing is drawn over the picture."""


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
