"""A tween's `on_finish`, as the scene keeps it."""

import contextlib
import inspect
import weakref
from collections.abc import Callable
from typing import Any


class Callback:
    """Calls a function with no argument, or with the event if it needs one.

    A method of the tween's target is held weakly, so that it does not keep the target alive.
    """

    def __init__(
        self, function: Callable[..., object], target: object, attribute: str, once: bool
    ) -> None:
        self._attribute, self._once, self._takes_event = attribute, once, needs_argument(function)
        self._function: Callable[[], Any] = lambda: function
        if getattr(function, "__self__", None) is target:
            with contextlib.suppress(TypeError):
                self._function = weakref.WeakMethod(function)

    def __call__(self, event: Any) -> None:
        function = self._function()
        if self._once:
            self._function = lambda: None
        if function is not None and self._takes_event:
            function(event._replace(kind="finish", name=self._attribute))
        elif function is not None:
            function()


def needs_argument(function: Callable[..., object]) -> bool:
    """Raises TypeError if it can be called neither with no argument nor with one."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-in functions have none.
        return False
    with contextlib.suppress(TypeError):
        signature.bind()
        return False
    signature.bind(None)
    return True
