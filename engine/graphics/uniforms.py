"""The camera and the lights of a frame, packed as the shaders' uniform blocks."""

from collections.abc import Sequence

import numpy as np

from engine.errors import warn
from engine.graphics.frame import Frame, View, WorldLight
from engine.motion.arrays import Array
from engine.motion.colors import to_linear_light

# As many as fit in the 16 KiB uniform block that every driver must offer.
MAX_LIGHTS = 250
# As the Globals block of shaders/common.glsl. GLSL keeps a matrix column by column.
_GLOBALS = np.dtype(
    [
        ("projection", "f4", (4, 4)),
        ("view", "f4", (4, 4)),
        ("viewport", "f4", 2),
        ("light_count", "f4"),
        ("orthographic", "f4"),
        ("ambient", "f4", 4),
        ("bounce", "f4", 4),
        ("fog", "f4", 4),
        ("lights", "f4", (MAX_LIGHTS, 4, 4)),
    ]
)
# The share of a directional light that comes back from the surroundings.
_BOUNCE = 0.55


def pack_camera(lens: Array, view: Array, size: tuple[int, int], orthographic: bool) -> Array:
    """The Globals block without lights, from a projection and a view matrix."""
    block = np.zeros(1, _GLOBALS)
    block["projection"], block["view"] = lens.T, view.T
    block["viewport"], block["orthographic"] = size, orthographic
    return block.view(np.float32)


def pack_uniforms(
    frame: Frame,
    size: tuple[int, int],
    casting: Sequence[int],
    reaching: tuple[int, ...] | None,
    classic: bool,
) -> tuple[Array, Array]:
    """The Globals and Falloffs blocks, for the lights numbered in `reaching`, or for all.

    `casting` are the numbers of the lights that have shadows, in the order of those.
    """
    view, turn = frame.view, np.eye(4)
    turn[:3, :3] = view.world[:3, :3].T
    numbers = range(len(frame.lights)) if reaching is None else reaching
    lights = {number: frame.lights[number] for number in numbers}
    direct = [
        number
        for number, light in lights.items()
        if light.kind != "ambient" and (light.intensity or light.ambient)
    ]
    if len(direct) > MAX_LIGHTS:
        warn(f"only the first {MAX_LIGHTS} of {len(direct)} lights are drawn")
        del direct[MAX_LIGHTS:]
    packed = pack_camera(projection(view, size[0] / size[1]), turn, size, view.height is not None)
    block, falloffs = packed.view(_GLOBALS)[0], np.zeros((MAX_LIGHTS, 4), np.float32)
    block["light_count"] = len(direct)
    ambient, distant = (
        sum(each.intensity * _color(each, classic) for each in lights.values() if each.kind == kind)
        for kind in ("ambient", "directional")
    )
    block["ambient"][:3] = ambient
    # Without ambient light there are no surroundings for the other lights to brighten.
    block["bounce"][:3] = np.minimum(_BOUNCE * distant, 2 * ambient)
    if (fog := frame.fog) is not None and fog.visibility > 0:
        block["fog"] = *fog.color[:3], (-1 if fog.exponential else 1) / max(fog.visibility, 1e-9)
    for number, slot, falloff in zip(direct, block["lights"], falloffs, strict=False):
        light, shadow = lights[number], casting.index(number) + 1 if number in casting else 0
        _pack_light(light, view, classic, shadow, slot)
        if light.attenuation is not None and light.kind != "directional":
            falloff[:] = *light.attenuation, max(light.min_attenuation, 1e-18)
    return packed, falloffs


def projection(view: View, aspect: float) -> Array:
    near, far = view.near, view.far
    if view.height is not None:
        zoom = 2 / view.height
        depth_rows = [(0, 0, 2 / (near - far), (near + far) / (near - far)), (0, 0, 0, 1)]
    else:
        zoom = 2 / view.spread
        ratio = near / far  # In this form the far plane may be at infinity.
        depth_rows = [(0, 0, (ratio + 1) / (ratio - 1), 2 * near / (ratio - 1)), (0, 0, -1, 0)]
    return np.array([(zoom / aspect, 0, 0, 0), (0, zoom, 0, 0), *depth_rows])


def _pack_light(light: WorldLight, view: View, classic: bool, shadow: int, slot: Array) -> None:
    place, color, axis, cone = slot
    rotation = view.world[:3, :3]
    color[:3] = _color(light, classic)
    axis[:] = *(light.direction @ rotation), light.intensity
    cone[2:] = light.ambient, shadow
    if light.kind == "directional":
        place[:3] = -axis[:3]
    else:
        place[:] = *((light.position - view.world[:3, 3]) @ rotation), 1
        color[3] = 0 if light.range is None else 1 / max(light.range, 1e-18)
    if light.kind == "spot":
        outer, inner = np.cos(np.radians([light.outer_degrees, light.inner_degrees]))
        cone[:2] = min(outer, inner - 1e-5), max(inner, outer)
    else:
        cone[:2] = -3, -2  # Below every cosine, so that all directions are inside.


def _color(light: WorldLight, classic: bool) -> Array:
    srgb: Array = np.maximum(light.color, 0)
    return srgb if classic else to_linear_light(srgb)
