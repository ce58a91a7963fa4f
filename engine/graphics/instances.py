"""What the shaders are told of each instance: one record, laid out by one table."""

from itertools import accumulate

import numpy as np

from engine.graphics.frame import Batch, View
from engine.motion.arrays import Array

_WIDTHS = {
    # Rows of the world matrix, with the eye at the origin.
    "world_x": 4,
    "world_y": 4,
    "world_z": 4,
    "color": 3,
    "opacity": 1,
    "emissive": 3,
    "fade": 1,
    "specular": 3,
    # Its place within its batch.
    "number": 1,
    # Roughness and metallic; or, in the classic style, shininess and ambient.
    "finish": 2,
}
"""Floats are sent four to an attribute, so no field may straddle a multiple of four."""

WIDTH = sum(_WIDTHS.values())
FIELDS = {
    name: slice(end - width, end)
    for (name, width), end in zip(_WIDTHS.items(), accumulate(_WIDTHS.values()), strict=True)
}
ATTRIBUTE_WIDTHS = tuple(min(4, WIDTH - start) for start in range(0, WIDTH, 4))
_WORLD = slice(FIELDS["world_x"].start, FIELDS["world_z"].stop)


def declarations() -> str:
    """GLSL that offers each field as instance_NAME, and says where the vertex attributes begin."""
    lines = [
        f"layout(location = {number}) in vec4 record_{number};"
        for number in range(len(ATTRIBUTE_WIDTHS))
    ]
    for name, width in _WIDTHS.items():
        number, first = divmod(FIELDS[name].start, 4)
        assert first + width <= 4
        lines.append(f"#define instance_{name} record_{number}.{'xyzw'[first : first + width]}")
    # GLSL 3.30 takes only a literal as a location.
    lines += [f"#define VERTEX_{n} {len(ATTRIBUTE_WIDTHS) + n}" for n in range(5)]
    return "\n".join(lines)


def field(fields: Array, name: str) -> Array:
    """A view of one field in (WIDTH, n) numbers: (width, n), or (n,) for a single number."""
    lines = fields[FIELDS[name]]
    return lines if len(lines) > 1 else lines[0]


def world_of(fields: Array) -> Array:
    """A (3, 4, n) view of the world matrices."""
    return fields[_WORLD].reshape(3, 4, -1)


def pack(batch: Batch, view: View, fields: Array) -> None:
    """Fill (WIDTH, n) `fields`."""
    world, packed = batch.world.transpose(1, 2, 0), world_of(fields)
    packed[:, :3] = world[:3, :3]
    # Measured from the eye, positions keep their precision far from the origin.
    np.subtract(world[:3, 3], view.world[:3, 3, None], out=packed[:, 3])
    values = {
        "color": batch.color.T,
        "opacity": _opacity(batch),
        "emissive": batch.emissive.T,
        "fade": 1 if batch.fade is None else np.minimum(batch.fade, 1),
        "specular": 0,
        "number": np.arange(len(batch.world)),
        "finish": (batch.roughness, batch.metallic),
    }
    for name, value in (values | _classic(batch) if batch.style.classic else values).items():
        fields[FIELDS[name]] = value


def _opacity(batch: Batch) -> Array | float:
    opacity: Array = np.minimum(batch.opacity, 1)
    if (cutoff := batch.style.cutoff) is None:
        return opacity
    return 1 if cutoff <= 0 else np.where(batch.opacity < cutoff, 0, opacity)


def _classic(batch: Batch) -> dict[str, object]:
    """In VRML, vertex colours and a texture's opacity stand in for the material's."""
    usual = np.full(len(batch.world), 0.2)
    values: dict[str, object] = {
        "finish": [usual if each is None else each for each in (batch.shininess, batch.ambient)],
        "specular": 0 if batch.specular is None else batch.specular.T,
    }
    if batch.geometry.colors is not None:
        values["color"] = 1
        if batch.geometry.mode != "triangles":
            values["emissive"] = 0
    if batch.has_clear_texels:
        values["opacity"] = 1
    return values
