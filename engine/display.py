"""How objects show in a Jupyter notebook.

Curves and scenes may not import the code that draws them, so the package registers it here.
"""

from collections.abc import Callable

_formatter: Callable[[object], str] | None = None


def set_html_formatter(formatter: Callable[[object], str]) -> None:
    global _formatter
    _formatter = formatter


def html_of(thing: object) -> str | None:
    """None makes Jupyter fall back on `repr`."""
    return None if _formatter is None else _formatter(thing)


class Displayable:
    """A base class for what shows as a picture or a video when it ends a cell."""

    __slots__ = ()

    def _repr_html_(self) -> str | None:
        return html_of(self)
