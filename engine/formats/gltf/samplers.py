"""Animation samplers as curves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.document import Document
from engine.formats.gltf.elements import Element
from engine.formats.gltf.materials import to_srgb
from engine.motion.arrays import LARGEST, Array
from engine.motion.curve import Curve

_INTERPOLATIONS = {"LINEAR": "linear", "STEP": "step", "CUBICSPLINE": "hermite"}


class Keys(NamedTuple):
    times: Array
    values: Array
    """(k, width)."""
    interpolation: str
    slopes: Array | None
    """(2, k, width): in, then out, per second."""

    def scaled(self, factor: ArrayLike, offset: ArrayLike = 0) -> "Keys":
        slopes = None if self.slopes is None else self.slopes * np.asarray(factor)
        return self._replace(values=self.values * np.asarray(factor) + offset, slopes=slopes)

    def curve(self, columns: int | slice = slice(None), space: str | None = None) -> Curve:
        values = self.values[:, columns]
        arriving, leaving = (None, None) if self.slopes is None else self.slopes[..., columns]
        return Curve(
            self.times,
            to_srgb(values) if space == "linear_light" else values,
            self.interpolation,
            space=space,
            in_slopes=arriving,
            out_slopes=leaving,
        )


def read_keys(
    document: Document, accessors: Accessors, sampler: Element, width: int, fractions: bool
) -> Keys:
    interpolation = sampler.choice("interpolation", _INTERPOLATIONS, "LINEAR")
    times = accessors.floats(sampler, "input", 1)[:, 0].astype(np.float64)
    values = accessors.floats(sampler, "output", 1, width, fractions=fractions)
    rows = 3 if interpolation == "hermite" else 1
    if values.size != len(times) * rows * width or not len(times):
        raise sampler.error(
            f"has {len(times)} times and {values.size} output numbers, "
            f"but needs {rows * width} for each of at least one time"
        )
    document.spend(16 * values.size, sampler)
    values = values.astype(np.float64).reshape(len(times), rows, width)
    if (np.diff(times) < 0).any():
        document.skip(f"{sampler.place} has times out of order; its keys are sorted")
        order = np.argsort(times, kind="stable")
        times, values = times[order], values[order]
    slopes = values[:, ::2].swapaxes(0, 1) if rows == 3 else None
    if slopes is not None:
        rises = np.maximum(abs(slopes[1, :-1]), abs(slopes[0, 1:])) * np.diff(times)[:, None]
        if rises.max(initial=0) > LARGEST:
            raise sampler.error(f"has tangents that carry it past {LARGEST:g} between two keys")
    return Keys(times, values[:, rows // 2], interpolation, slopes)
