"""How much a file may ask for. Each limit is far above real use, and can be raised."""

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar

from engine.errors import EngineError, unknown

DEFAULTS: Mapping[str, int] = {
    "unpacked_bytes": 256 << 20,
    "depth": 200,
    "entities": 1_000_000,
    "elements": 20_000_000,
    "image_pixels": 8192 * 8192,
    "texture_pixels": 32 * 4096 * 4096,
    "aliases": 100_000,
    "frames": 10_000_000,
    "output_pixels": 8192 * 8192,
}

_current = ContextVar("limits", default=DEFAULTS)


def limit(name: str) -> int:
    return _current.get()[name]


class OverLimit(EngineError):
    """Unlike a fault in one part of a file, this is never skipped with a warning."""


def check_limit(name: str, amount: float, what: str) -> None:
    """`what` names the place and the thing counted, as in "world.wrl: the number of nodes"."""
    if amount > limit(name):
        raise OverLimit(
            f"{what} is over the limit of {limit(name):,}; raise it with --limit {name}=N "
            f"or, in Python, limits={{{name!r}: N}}"
        )


@contextlib.contextmanager
def limited(changes: Mapping[str, float] | None) -> Iterator[None]:
    """Within the block, these limits replace the present ones."""
    limits = dict(_current.get())
    for name, value in (changes or {}).items():
        if name not in limits:
            raise unknown("limit", name, limits)
        if not isinstance(value, int | float) or not 0 <= value < 2**63:
            raise EngineError(f"the limit {name} must be a number of at least 0, not {value!r}")
        limits[name] = int(value)
    token = _current.set(limits)
    try:
        yield
    finally:
        _current.reset(token)
