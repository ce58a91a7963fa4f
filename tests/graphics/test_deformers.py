"""The shader and numpy must agree on every vertex."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from engine.geometry.primitives import unit_sphere
from engine.geometry.skinning import deformed_positions
from engine.geometry.vertices import Morphs
from tests.graphics.frames import PERSPECTIVE, batch, geometry, make_light, placed

KINDS = ["skin", "morph", "both"]


def posed(shape, kind, world, *, joints=5, slots=4, targets=3, mirror=1, **settings):
    random = np.random.default_rng(6)
    count, points = len(world), shape.positions
    weights = random.random((len(points), slots)).astype(np.float32)
    offsets = np.sin(points @ random.normal(size=(2, targets, 3, 3))).astype(np.float32)
    shape = replace(
        shape,
        joints=random.integers(joints, size=weights.shape, dtype=np.int32),
        weights=weights / weights.sum(axis=1, keepdims=True),
        morphs=Morphs(*offsets / np.float32(2 * targets**0.5)),
    )
    turns = Rotation.from_rotvec(random.normal((0, 0.5, 1), 0.05, (count * joints, 3))).as_matrix()
    moves = random.normal(0, 0.03, (count * joints, 3, 1))
    palettes = np.dstack([turns * (mirror, 1.3, 0.8), moves]).reshape(count, joints, 3, 4)
    return replace(
        batch(shape, world, **settings),
        palettes=None if kind == "morph" else palettes,
        weights=None if kind == "skin" else random.uniform(-1, 1, (count, targets)),
    )


def shader_vertices(target, deformed):
    """Each vertex in the world, as the triangles' vertex shader hands it on."""
    import ctypes

    from OpenGL import GL

    from engine.graphics.ordering import order_instances
    from engine.graphics.programs import SAMPLERS
    from tests.graphics.frames import ORTHOGRAPHIC, frame

    scene = frame(deformed)
    target.draw(scene)
    with target.current():
        (run,) = order_instances(scene)[1]
        program = target._renderer._program("triangles", "UNLIT", "DEFORMED")
        name = ctypes.cast(ctypes.c_char_p(b"position"), ctypes.POINTER(GL.GLchar))
        GL.glTransformFeedbackVaryings(
            program._handle, 1, ctypes.pointer(name), GL.GL_INTERLEAVED_ATTRIBS
        )
        GL.glLinkProgram(program._handle)
        program._locations.clear()
        program.use()
        units = {name: SAMPLERS.index(name) for name in ("rigging", "poses")}
        program.set_integers(**units, **target._renderer._painter._poses.uniforms(deformed))
        count, buffer = len(deformed.geometry.positions), GL.glGenBuffers(1)
        size = 12 * count * run.count
        GL.glBindBufferBase(GL.GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer)
        GL.glBufferData(GL.GL_TRANSFORM_FEEDBACK_BUFFER, size, None, GL.GL_STREAM_READ)
        GL.glBeginTransformFeedback(GL.GL_POINTS)
        GL.glDrawArraysInstanced(GL.GL_POINTS, 0, count, run.count)
        GL.glEndTransformFeedback()
        data = GL.glGetBufferSubData(GL.GL_TRANSFORM_FEEDBACK_BUFFER, 0, size)
        GL.glDeleteBuffers(1, [buffer])
        target._renderer._program.cache_clear()
    return np.frombuffer(data, np.float32).reshape(-1, count, 3) + ORTHOGRAPHIC.world[:3, 3]


@pytest.mark.parametrize("kind", KINDS)
def test_the_shader_puts_each_vertex_where_numpy_does(target, kind):
    world = [placed((x, 0, 0), x) for x in (-2, 1, 3)]
    deformed = posed(unit_sphere(), kind, world, joints=700, slots=9, targets=70)
    local = np.array([deformed_positions(deformed.geometry, *deformed.pose(i)) for i in range(3)])
    wanted = [points @ m[:3, :3].T + m[:3, 3] for points, m in zip(local, world, strict=True)]
    assert_allclose(shader_vertices(target, deformed), wanted, atol=2e-5)
    middles, halves = deformed.boxes[:, :, None]
    assert (np.abs(local - middles) <= halves + 1e-5).all()


def assert_drawn_alike(draw, batches, **settings):
    shader = draw(*batches, **settings)
    baked = [each.baked(i) for each in batches for i in range(len(each.world))]
    assert shader.any(axis=2).sum() > 200
    assert (np.abs(shader - draw(*baked, **settings)).max(axis=2) > 0.02).sum() <= 4


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mirror", [1, -1])
def test_shading_and_sides_agree_with_numpy(draw, kind, mirror):
    world = [placed((x, 0, 0), 1.5) for x in (-2, 2)]
    deformed = posed(unit_sphere(), kind, world, mirror=mirror, unlit=False, double_sided=False)
    assert_drawn_alike(
        draw, [deformed], lights=[make_light(direction=(1, -1, -1))], view=PERSPECTIVE
    )


def test_lines_points_and_sorted_instances_keep_their_own_poses(draw):
    corners = np.random.default_rng(1).normal(0, 0.5, (8, 3))
    lines = geometry("lines", corners, [(7, 0), (2, 5), (3, 1)])
    points = geometry("points", corners, [(6,), (4,), (1,)])
    batches = [
        posed(shape, "both", [placed((x, y, -x + y / 9)) for x in (-3, 0, 3)], **settings)
        for shape, y, settings in (
            (lines, 3, {"pixels": 3, "opacity": 0.5}),
            (points, -3, {"pixels": 5, "targets": 6, "opacity": (1, 0, 0.5)}),
            (unit_sphere(), 0, {"joints": 2, "opacity": 0.5}),
        )
    ]
    assert_drawn_alike(draw, batches)
