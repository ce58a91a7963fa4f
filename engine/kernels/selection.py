"""Which kind of kernel a scene runs: the numpy ones, or their compiled twins."""

import functools
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from engine.errors import EngineError, unknown
from engine.kernels import blending, channels, clocks, limbs, paths, states, transforms, travel
from engine.kernels.threads import thread_count
from engine.motion.arrays import Array

KINDS = ("auto", "numpy", "compiled")
# Loading takes about a second, which so many entities win back within a minute or two of play.
_FEWEST_ENTITIES = 5000
# One that is only looked at a few times, as most commands do, would never win it back.
FEWEST_TICKS = 8


class Kernels(NamedTuple):
    """The kernels that have twins. The numpy ones document them, and are the reference."""

    kind: str
    advance: Callable[..., None]
    ease: Callable[..., bool]
    interpolate: Callable[..., None]
    find_poses: Callable[..., tuple[Array, Array]]
    evaluate_poses: Callable[..., None]
    blend: Callable[..., Array]
    look_up: Callable[..., None]
    look_up_steps: Callable[..., None]
    compose: Callable[..., None]
    compose_subtree: Callable[..., None]
    reach: Callable[..., None]
    active_clips: Callable[..., states.ActiveClips]
    carry: Callable[..., Array]
    move_roots: Callable[..., tuple[Array, Array]]


def _gathered(kind: str, *modules: Any) -> Kernels:
    blending, channels, clocks, limbs, paths, states, transforms, travel = modules
    return Kernels(
        *(kind, clocks.advance, clocks.ease),
        *(channels.interpolate, channels.find_poses, channels.evaluate_poses),
        *(blending.blend, paths.look_up, paths.look_up_steps, transforms.compose),
        *(transforms.compose_subtree, limbs.reach, states.active_clips),
        *(travel.carry, travel.move_roots),
    )


NUMPY = _gathered("numpy", blending, channels, clocks, limbs, paths, states, transforms, travel)


def compiled_kernels() -> Kernels:
    """Raises, with the remedy, if they cannot be had."""
    if isinstance(found := _load(), str):
        raise EngineError(found)
    return found


@functools.cache
def _load() -> Kernels | str:
    try:
        from engine.kernels.compiled import MODULES
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "numba":
            return 'compiled kernels need numba; pip install ".[fast]"'
        cause = " ".join(str(error).split())[:300]
        return (
            f"numba cannot run the compiled kernels ({type(error).__name__}: {cause}); "
            'pip install --force-reinstall ".[fast]", or use the kernels "numpy"'
        )
    return _gathered("compiled", *MODULES)


class Selection:
    """One scene's `kernels`. Under "auto" they may change, once, to the compiled ones."""

    def __init__(self, kind: str | None) -> None:
        what = "kernels"
        if kind is None:
            kind, what = os.environ.get("KEYFRAME_KERNELS") or "auto", "KEYFRAME_KERNELS"
        if kind not in KINDS:
            raise unknown(what, kind, KINDS)
        thread_count()  # A bad KEYFRAME_THREADS raises now, and not part way through a tick.
        self.kernels = compiled_kernels() if kind == "compiled" else NUMPY
        self.undecided, self._ticks = kind == "auto", 0

    def count_tick(self, entities: int) -> None:
        """Note an evaluation in which something moved."""
        self._ticks += entities >= _FEWEST_ENTITIES
        if self._ticks >= FEWEST_TICKS:
            found, self.undecided = _load(), False
            self.kernels = NUMPY if isinstance(found, str) else found
