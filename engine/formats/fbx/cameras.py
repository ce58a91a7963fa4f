"""Cameras."""

import numpy as np

from engine.components.camera import Camera
from engine.components.placement import Transform
from engine.formats.fbx.document import Object
from engine.formats.fbx.transforms import Values, at_rest
from engine.motion.arrays import Array

FACING_X = Transform(rotation=(0, -(0.5**0.5), 0, 0.5**0.5))
"""An FBX camera looks along +X, and ours along -Z."""
LENS = ("FieldOfView", "FieldOfViewY", "FocalLength")
_BOTH_ANGLES, _HORIZONTAL, _VERTICAL, _FOCAL_LENGTH = range(4)
_MILLIMETRES_IN_AN_INCH, _UNITS_PER_ZOOM = 25.4, 30


def camera_of(source: Object, metres: float) -> Camera:
    if source.number("CameraProjectionType") == 1:
        width = abs(source.number("OrthoZoom", 1)) * _UNITS_PER_ZOOM * metres
        return Camera(view_height=width / _aspect(source) or None)
    return Camera(float(fov_degrees(source, at_rest)[0]))


def fov_degrees(source: Object, values: Values) -> Array:
    """(n,): the vertical angle."""
    mode = source.number("ApertureMode", _VERTICAL)
    degrees = values(source, "FieldOfViewY" if mode == _BOTH_ANGLES else "FieldOfView", (40.0,))
    tangent = np.tan(np.radians(degrees) / 2) / (_aspect(source) if mode == _HORIZONTAL else 1)
    if mode == _FOCAL_LENGTH:
        height = source.number("FilmHeight", 0.612) * _MILLIMETRES_IN_AN_INCH
        tangent = height / 2 / values(source, "FocalLength", (35.0,)).clip(1e-6)
    return np.asarray(np.degrees(2 * np.arctan(tangent[:, 0])).clip(0.01, 179.9))


def _aspect(source: Object) -> float:
    width, height = source.number("AspectWidth", 16), source.number("AspectHeight", 9)
    return float(np.clip(width / height, 0.01, 100)) if min(width, height) > 0 else 16 / 9
