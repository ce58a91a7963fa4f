"""The surroundings that shiny things reflect: a photographer's studio, made by formula.

Directions are laid out on an octahedron with +Y in the middle, as shaders/physical.glsl reads them.
"""

from functools import cache

import numpy as np

from engine.motion.arrays import Array

_SIDE, _COARSE_SIDE, _SOURCE_SIDE = 129, 33, 48
_ROUGHNESSES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
# Azimuth from +Z towards +X, elevation, half width and half height, in degrees; then radiance.
_SOFTBOXES = (
    (-42, 42, 20, 15, 7.0),
    (62, 16, 9, 24, 4.0),
    (-100, 12, 7, 22, 3.0),
    (160, 30, 24, 12, 4.0),
    (20, 80, 16, 16, 3.0),
    (8, 12, 14, 7, 1.2),
)


@cache
def prefiltered_studio() -> Array:
    """(roughness, v, u) float32: the radiance that each roughness reflects. Its mean is 1."""
    sources, areas = _directions((np.arange(_SOURCE_SIDE) + 0.5) * 2 / _SOURCE_SIDE - 1)
    radiance = _radiance(sources, blur=0.05)
    fine, coarse = (np.linspace(-1, 1, side) for side in (_SIDE, _COARSE_SIDE))
    enlarge = np.array([np.interp(fine, coarse, row) for row in np.eye(_COARSE_SIDE)])
    cosines = _directions(coarse)[0] @ sources.T
    layers = []
    for roughness in _ROUGHNESSES:
        alpha = roughness**2
        if alpha < 0.1:
            # A lobe narrower than the coarse grid only softens the edges.
            layer = _radiance(_directions(fine)[0], blur=0.02 + 2.5 * alpha).reshape(_SIDE, _SIDE)
        else:
            # GGX seen head on, as in Karis, "Real Shading in Unreal Engine 4".
            lobes = cosines.clip(0) * areas / np.square((1 + cosines) / 2 * (alpha**2 - 1) + 1)
            small = (lobes @ radiance / lobes.sum(axis=1)).reshape(_COARSE_SIDE, _COARSE_SIDE)
            layer = enlarge.T @ small @ enlarge
        layers.append(layer)
    return np.asarray(np.array(layers) / np.average(radiance, weights=areas), np.float32)


def _directions(steps: Array) -> tuple[Array, Array]:
    """The unit vectors of a square grid, and in proportion the solid angle of each."""
    u, v = (each.ravel() for each in np.meshgrid(steps, steps))
    y = 1 - np.abs(u) - np.abs(v)
    fold = np.maximum(-y, 0)
    points = np.column_stack([u - np.copysign(fold, u), y, v - np.copysign(fold, v)])
    lengths = np.linalg.norm(points, axis=1)
    return (points / lengths[:, None]).astype(np.float32), (lengths**-3).astype(np.float32)


def _radiance(directions: Array, blur: float) -> Array:
    """A dim ground, walls that brighten upwards, and lamps whose edges are `blur` radians wide."""
    up = directions[:, 1]
    ground, walls = 0.16 + 0.3 * up**2, 0.5 + 0.35 * up
    radiance: Array = ground + (walls - ground) * _step(up + 0.08, blur + 0.04)
    for *degrees, brightness in _SOFTBOXES:
        azimuth, elevation, width, height = np.radians(degrees)
        right = np.array([np.cos(azimuth), 0, -np.sin(azimuth)])
        ahead = np.cross(right, (0, 1, 0)) * np.cos(elevation) + (0, np.sin(elevation), 0)
        x, y, z = np.array([right, np.cross(ahead, right), ahead]) @ directions.T
        across, along = np.abs(np.arctan2(x, z)), np.abs(np.arctan2(y, z))
        radiance += brightness * _step(width - across, blur) * _step(height - along, blur)
    return radiance.astype(np.float32)


def _step(values: Array, width: float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(values / width))
