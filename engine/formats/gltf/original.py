"""A glTF file as it was read, so that an export can keep all that it does not edit."""

from pathlib import Path
from typing import NamedTuple

from engine.motion.curve import Curve


class Original(NamedTuple):
    path: Path
    data: bytes
    buffers: dict[str, bytes]
    """The neighbouring files that were read, by their URIs."""
    allow_outside: bool
    scene: int | None
    """The one that was asked for."""
    copyright: str
    animations: tuple[frozenset[Curve], ...]
    """The curves that each was read as."""
    samplers: dict[Curve, tuple[int, int]]
    """For a curve that is just a sampler's keys, the numbers of its animation and that sampler."""
