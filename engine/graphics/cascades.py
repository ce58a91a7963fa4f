"""Where each light's shadow maps lie, and what is drawn into them: numpy only.

A directional light has a cascade for each doubling of the distance from the eye. The size of a
cascade's texels depends on that distance alone, and their grid is fixed in the world, so shadows
hold still while the camera moves. The casters only decide how much of the grid is drawn.

Positions are measured from the eye, along the world's axes.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.errors import warn
from engine.graphics.casters import Casters
from engine.graphics.frame import Frame, View, WorldLight
from engine.graphics.ordering import Run
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized

MAX_SHADOWS, MAX_CASCADES = 4, 8
TEXELS_PER_VIEW = 448
"""Across the height of the view, at the far end of a cascade."""
BORDER = 5
"""Texels at a map's edge that the filter may read, but that no lookup is centred on."""
_LARGEST = 2048
_WIDEST_SPOT_DEGREES = 80.0


@dataclass(frozen=True)
class Cascade:
    """One shadow map."""

    box: Array
    """(2, 3): the part of the light's projected space that it shows."""
    size: tuple[int, int]
    records: Array
    runs: list[Run]


@dataclass(frozen=True)
class Shadow:
    """The maps of one light."""

    light: int
    """Its number among the frame's lights."""
    to_light: Array
    """(4, 4), rigid: into a space where the light shines down -Z."""
    projection: Array
    """(4, 4): from there to a space where z grows away from the light."""
    cascades: list[Cascade | None]
    """From the nearest; None where nothing casts."""
    first_level: int
    """The first cascade serves until the view is 2 to this power high."""
    slack: float
    """How far rounding may misplace a caster."""

    @property
    def is_parallel(self) -> bool:
        return bool(self.projection[3, 3])


def plan_shadows(frame: Frame, aspect: float, records: Array, runs: Sequence[Run]) -> list[Shadow]:
    """For the lights whose shadows could be seen."""
    wanted = [number for number, light in enumerate(frame.lights) if light.shadows]
    if len(wanted) > MAX_SHADOWS:
        warn(f"only the first {MAX_SHADOWS} of {len(wanted)} lights with shadows=True cast them")
    lights = {n: frame.lights[n] for n in wanted[:MAX_SHADOWS] if frame.lights[n].intensity > 0}
    lit = [run for run in runs if run.batch.is_lit]
    receives = frame.floor is not None or any(not run.batch.style.classic for run in lit)
    if not (lights and lit and receives):
        return []
    casters = Casters(records, lit)
    shadows = [
        _spot(number, light, frame.view, casters)
        if light.kind == "spot"
        else _directional(number, light, frame, aspect, casters)
        for number, light in lights.items()
        if light.direction.any()
    ]
    return [shadow for shadow in shadows if shadow is not None and any(shadow.cascades)]


def view_heights(view: View) -> tuple[float, float]:
    """(a, b) such that the view is a + b r high at the distance r, as far as detail goes."""
    if view.height is not None:
        return view.height, 0.0
    return 0.0, min(view.spread, 1.5)


def _spot(number: int, light: WorldLight, view: View, casters: Casters) -> Shadow:
    to_light, position = _facing(light.direction), light.position - view.world[:3, 3]
    to_light[:3, 3] = -to_light[:3, :3] @ position
    degrees = float(np.clip(light.outer_degrees, 0.1, _WIDEST_SPOT_DEGREES))
    side = _LARGEST if degrees > 20 else _LARGEST // 2
    slope = math.tan(math.radians(degrees)) * side / (side - 2 * BORDER)
    middles = to_light[:3, :3] @ casters.middles + to_light[:3, 3:]
    outside = (np.abs(middles[:2]) + slope * middles[2]).max(axis=0) / math.hypot(1, slope)
    # Whatever is nearer than this still casts, but takes no shadow.
    distances = np.linalg.norm(middles, axis=0)
    apart = distances[distances > casters.radii]
    near = apart.min() / 20 if len(apart) else casters.radii.max() / 1000
    projection = np.array([(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 0, -near), (0, 0, -1, 0)], float)
    box = np.array([(-slope, -slope, -1), (slope, slope, 0)])
    chosen = np.flatnonzero(outside < casters.radii)
    cascade = Cascade(box, (side, side), *casters.subset(chosen)) if len(chosen) else None
    return Shadow(number, to_light, projection, [cascade], 0, casters.slack)


def _directional(
    number: int, light: WorldLight, frame: Frame, aspect: float, casters: Casters
) -> Shadow | None:
    view, to_light = frame.view, _facing(light.direction)
    projection = np.diag([1.0, 1.0, -1.0, 1.0])
    axes = (projection @ to_light)[:3, :3]
    direction = light.direction.astype(np.float32)
    lengths = casters.shadow_lengths(direction, _floor_box(frame))
    ends = np.array([casters.middles, casters.middles + direction[:, None] * lengths])
    seen = np.flatnonzero(_in_view(view, aspect, ends, casters.radii))
    if not len(seen):
        return None
    nearest, farthest = _distances(view, ends, direction, lengths, casters.radii)
    constant, growth = view_heights(view)
    if growth:
        # A huge thing may hold the eye within its bounds, yet have no detail there.
        finest = np.maximum(nearest, casters.radii / 32)[seen].min()
        first, last = (_level(growth * each) for each in (finest, farthest[seen].max()))
        count = min(last - first + 1, MAX_CASCADES)
        limits = [0.0, *(2.0 ** (first + np.arange(count)) / growth)]
        limits[-1] = max(limits[-1], farthest[seen].max())
    else:
        first, limits = _level(constant), [nearest[seen].min(), farthest[seen].max()]
    boxes, eye = casters.boxes_along(axes), axes @ view.world[:3, 3].astype(np.float64)
    cascades: list[Cascade | None] = []
    for level, (near, far) in enumerate(itertools.pairwise(limits), first):
        texel = 2.0**level / TEXELS_PER_VIEW
        margin = 2 * BORDER * texel
        shown = _slice_box(view, aspect, near, far, axes) + np.array([[-margin], [margin]])
        # A caster may be any distance towards the light.
        meets = (boxes[0] <= shown[1, :, None]).all(axis=0)
        meets &= (boxes[1, :2] >= shown[0, :2, None]).all(axis=0)
        chosen = seen[(meets & (nearest <= far + margin) & (farthest >= near - margin))[seen]]
        # Far cascades often hold only the ground.
        if not (casters.shade_each_other(chosen) if frame.floor is None else len(chosen)):
            cascades.append(None)
            continue
        filled = np.array([boxes[0][:, chosen].min(axis=1), boxes[1][:, chosen].max(axis=1)])
        box, size = _snapped(filled.clip(*shown), texel, eye)
        cascades.append(Cascade(box, size, *casters.subset(chosen)))
    return Shadow(number, to_light, projection, cascades, first, casters.slack)


def _level(height: float) -> int:
    return math.ceil(math.log2(max(height, 1e-12)))


def _facing(direction: Array) -> Array:
    """The (4, 4) rotation that turns `direction` to -Z."""
    up = (0, 1, 0) if abs(direction[1]) < 0.9999 else (0, 0, -1)
    right = normalized(np.cross(direction, up))
    matrix = np.eye(4)
    matrix[:3, :3] = right, np.cross(right, direction), -direction
    return matrix


def _floor_box(frame: Frame) -> Array | None:
    if (floor := frame.floor) is None:
        return None
    center = np.array([floor.center[0], floor.height, floor.center[1]]) - frame.view.world[:3, 3]
    return np.asarray(center + floor.radius * np.array([(-1, 0, -1), (1, 0, 1)]))


def _half_view(view: View, aspect: float) -> Array:
    """Half its width and height; in perspective, at a depth of 1."""
    half = (view.spread if view.height is None else view.height) / 2
    return np.array([half * aspect, half])


def _in_view(view: View, aspect: float, ends: Array, radii: Array) -> Array:
    """Whether each of the capsules between (2, 3, n) ends may be seen, with its soft edge."""
    half = 1.05 * _half_view(view, aspect)
    planes = np.array([(1.0, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
    offsets = np.tile(half, 2)
    if view.height is None:
        planes[:, 2], offsets = offsets, np.zeros(4)
        planes /= np.linalg.norm(planes, axis=1, keepdims=True)
    beyond = ((planes @ view.world[:3, :3].T).astype(np.float32) @ ends).min(axis=0)
    return np.asarray((beyond - offsets[:, None] <= radii).all(axis=0))


def _distances(
    view: View, ends: Array, direction: Array, lengths: Array, radii: Array
) -> tuple[Array, Array]:
    """The least and greatest of each capsule's distances; in a parallel view, of its depths."""
    if view.height is not None:
        depths = -view.world[:3, 2] @ ends
        return depths.min(axis=0) - radii, depths.max(axis=0) + radii
    closest = ends[0] + direction[:, None] * np.clip(-direction @ ends[0], 0, lengths)
    return np.linalg.norm(closest, axis=0) - radii, np.linalg.norm(ends, axis=1).max(axis=0) + radii


def _slice_box(view: View, aspect: float, near: float, far: float, axes: Array) -> Array:
    """The (2, 3) box, along `axes`, around what is seen between two distances."""
    sides = _half_view(view, aspect) * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
    if view.height is None:
        rays = np.column_stack([sides, -np.ones(4)])
        corners, reach = np.vstack([rays * near / np.linalg.norm(rays[0]), rays * far]), far
    else:
        corners = np.array([(*side, -depth) for side in sides for depth in (near, far)])
        reach = np.inf
    along = corners @ (axes @ view.world[:3, :3]).T
    return np.array([along.min(axis=0), along.max(axis=0)]).clip(-reach, reach)


def _snapped(box: Array, texel: float, eye: Array) -> tuple[Array, tuple[int, int]]:
    """The box grown to whole texels of a grid fixed in the world, and its size in them."""
    while np.ptp(box[:, :2], axis=0).max() > texel * (_LARGEST - 4 * BORDER - 2):
        texel *= 2
    low = np.floor((box[0] + eye) / texel) - 2 * BORDER
    high = np.ceil((box[1] + eye) / texel) + 2 * BORDER
    width, height, _ = high - low
    return np.array([low, high]) * texel - eye, (int(width), int(height))
