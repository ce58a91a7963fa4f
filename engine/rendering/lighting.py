"""A scene's lights and surroundings, as a renderer needs them."""

from typing import NamedTuple

import numpy as np

from engine.components.environment import Backdrop, Fog, Headlight
from engine.components.lights import Light
from engine.components.placement import Parent
from engine.ecs.records import Record
from engine.graphics.frame import Sky, WorldFog, WorldLight
from engine.motion.arrays import Array
from engine.motion.quaternions import about, normalized, rotate
from engine.rendering.layout import Layout, enclosing, rows_of
from engine.view import SceneView

_CASTING = ("directional", "spot")
_KEY = normalized(np.array([0.5, -0.85, -0.5]))


class Scopes(NamedTuple):
    """Which lights reach which nodes."""

    of_node: Array
    lights: list[tuple[int, ...]]
    """For each scope. The last, number -1, is for the nodes outside every other."""


def lights_of(
    view: SceneView, layout: Layout, eye: Array, turn: float = 0.0
) -> tuple[list[WorldLight], Scopes | None]:
    """The default lights are turned about y by `turn` radians."""
    holders, headlights = view.holding(Light), view.holding(Headlight)
    if not holders and not headlights:
        return _default_lights(eye, turn), None
    lights: list[WorldLight] = []
    if headlights and _is_on(view, min(headlights, key=_age)):
        lights.append(WorldLight("directional", np.ones(3), 1.0, eye[:3, 3], -eye[:3, 2]))
    everywhere = list(range(len(lights)))
    below: dict[int, list[int]] = {}
    for record in holders:
        row = view.nodes.rows(record.handle)
        if not _is_on(view, record) or layout.hides(row):
            continue
        if getattr(record.parts[Light], "scoped", False) and Parent in record.parts:
            below.setdefault(int(view.nodes["parent"][row]), []).append(len(lights))
        else:
            everywhere.append(len(lights))
        lights.append(_light(view, record, layout.world[..., row].astype(np.float64)))
    if not below:
        return lights, None
    rows, own = rows_of(view.nodes, below), list(below.values())
    nearest = view.nodes.nearest_above(rows)
    reaching = [
        tuple(sorted(everywhere + [light for scope in chain for light in own[scope]]))
        for chain in [*enclosing(view.nodes, rows, nearest), []]
    ]
    return lights, Scopes(nearest, reaching)


def sky_of(view: SceneView, layout: Layout) -> Sky | None:
    record = min(view.holding(Backdrop), key=_age, default=None)
    if record is None:
        return None
    left, _, right = np.linalg.svd(_linear(view, layout, record))
    bands = []
    for half in ("sky", "ground"):
        colors = np.reshape(view.value(record, f"{half}_colors"), (-1, 3)).clip(0, 1)
        angles = np.ravel(view.value(record, f"{half}_angles"))[: max(len(colors) - 1, 0)]
        if half == "sky" and not len(colors):
            colors = np.zeros((1, 3))
        bands += [colors[: len(angles) + 1], angles]
    sky_colors, sky_angles, ground_colors, ground_angles = bands
    faces = record.parts[Backdrop].faces
    return Sky(left @ right, sky_colors, sky_angles, ground_colors, ground_angles, faces)


def fog_of(view: SceneView, layout: Layout) -> WorldFog | None:
    record = min(view.holding(Fog), key=_age, default=None)
    if record is None:
        return None
    visibility = view.value(record, "visibility") * _unit(_linear(view, layout, record))
    if visibility <= 0:
        return None
    color = view.setting(record, Fog, "color")
    return WorldFog(color, float(visibility), record.parts[Fog].exponential)


def _age(record: Record) -> int:
    return record.entity


def _is_on(view: SceneView, record: Record) -> bool:
    return bool(view.value(record, "on") >= 0.5)


def _linear(view: SceneView, layout: Layout, record: Record) -> Array:
    return layout.world[:3, :3, view.nodes.rows(record.handle)].astype(np.float64)


def _unit(linear: Array) -> float:
    """How long an entity's own unit is in the world."""
    return float(np.cbrt(abs(np.linalg.det(linear))))


def _light(view: SceneView, record: Record, world: Array) -> WorldLight:
    light = record.parts[Light]
    names = light.checks.keys() - {"on", "scoped", "lux", "shadows"}
    settings = {name: view.setting(record, Light, name) for name in names}
    settings["shadows"] = light.kind in _CASTING and view.setting(record, Light, "shadows") >= 0.5
    direction = normalized(world[:3, :3] @ settings.pop("direction", (0.0, 0.0, -1.0)))
    if settings.get("attenuation") is not None:
        unit = _unit(world[:3, :3]) or 1.0
        settings["attenuation"] = tuple((settings["attenuation"] / unit ** np.arange(3)).tolist())
        if settings["range"] is not None:
            settings["range"] *= unit
    return WorldLight(light.kind, position=world[:3, 3], direction=direction, **settings)


def _default_lights(eye: Array, turn: float) -> list[WorldLight]:
    """A key light high to the front left, which casts; a fill from the viewer's right; ambient.

    The key is fixed in the world, so that shadows stay put. The fill makes up for it from behind.
    """
    white, nowhere = np.ones(3), np.zeros(3)
    fill = eye[:3, :3] @ normalized(np.array([-0.4, 0.15, -0.9]))
    key = rotate(about(np.array([0.0, 1, 0]), np.array(turn)), _KEY)
    behind = float(np.clip(0.6 + 1.2 * eye[:3, 2] @ key, 0, 1))
    return [
        WorldLight("ambient", white, 0.36, nowhere, key),
        WorldLight("directional", white, 0.76, nowhere, key, shadows=True),
        WorldLight("directional", white, 0.33 + 0.17 * behind, nowhere, fill),
    ]
