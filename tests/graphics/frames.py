"""Hand-made frames. By default, one unit of the world is ten pixels of a 100x100 picture."""

import numpy as np
import pytest

from engine.geometry.texture import Texture
from engine.geometry.vertices import Geometry
from engine.graphics.frame import Batch, Frame, Style, View, WorldLight

RED, GREEN, BLUE, WHITE, BLACK = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 0, 0)


def placed(translation=(0, 0, 0), scale=1):
    matrix = np.diag([*np.broadcast_to(scale, 3), 1.0])
    matrix[:3, 3] = translation
    return matrix


ORTHOGRAPHIC = View(placed((0, 0, 10)), 90, 0.1, 100, height=10)
PERSPECTIVE = View(placed((0, 0, 5)), 90, 0.1, 100)


def geometry(mode, positions, indices, **arrays):
    arrays = {name: np.array(values, np.float32) for name, values in arrays.items()}
    return Geometry(mode, np.array(positions, np.float32), np.array(indices, np.uint32), **arrays)


def square(**arrays):
    corners = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
    return geometry("triangles", corners, [(0, 1, 2), (0, 2, 3)], **arrays)


def polyline(*points):
    return geometry("lines", points, [(i, i + 1) for i in range(len(points) - 1)])


def batch(shape, world=None, color=WHITE, opacity=1, *, positions=None, **settings):
    world = np.reshape(placed() if world is None else world, (-1, 4, 4))
    count = len(world)
    emissive = np.broadcast_to(settings.pop("emissive", BLACK), (count, 3))
    roughness = np.broadcast_to(settings.pop("roughness", 1), count)
    metallic = np.broadcast_to(settings.pop("metallic", 0), count)
    color, opacity = np.broadcast_to(color, (count, 3)), np.broadcast_to(opacity, count)
    style = Style(**{"unlit": True, **settings})
    return Batch(shape, style, world, color, opacity, emissive, roughness, metallic, positions)


def make_light(
    kind="directional", direction=(0, 0, -1), position=(0, 0, 0), intensity=1, **settings
):
    unit = np.array(direction) / np.linalg.norm(direction)
    return WorldLight(kind, np.ones(3), intensity, np.array(position), unit, **settings)


def frame(*batches, view=ORTHOGRAPHIC, lights=(), background=BLACK, **extras):
    return Frame(view, batches, lights, np.array(background), **extras)


def texture(rows, **settings):
    """From rows of RGB or RGBA between 0 and 1, top row first."""
    rgba = np.ones((*np.shape(rows)[:2], 4))
    rgba[..., : np.shape(rows)[2]] = rows
    pixels = np.rint(255 * rgba).astype(np.uint8)
    return Texture(pixels, translucent=rgba[..., 3].min() < 1, **{"smooth": False, **settings})


def near(expected, tolerance=0.01):
    return pytest.approx(expected, abs=tolerance)
