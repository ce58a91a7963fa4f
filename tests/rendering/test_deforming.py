from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import (
    Box,
    Camera,
    Curve,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    Parent,
    Playback,
    Scene,
    Transform,
)
from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.components.grouping import Switch
from engine.components.skin import Morph, Skin
from engine.components.surface import Surface
from engine.geometry.vertices import Geometry, Morphs
from engine.rendering.batches import batches_of, exact_bounds, posed_vertices, rough_bounds
from engine.rendering.deforming import world_vertices
from engine.rendering.picking import pick
from engine.view import view_of
from tests.systems.frames_of import frame_of

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], np.float32)
# The first target moves everything along X, and the second along Z.
OFFSETS = np.repeat(np.eye(3, dtype=np.float32)[[0, 2], None], 3, axis=1)
MORPHED = Geometry("triangles", CORNERS, np.array([[0, 1, 2]], np.uint32), morphs=Morphs(OFFSETS))
RIGGED = replace(
    MORPHED, joints=np.array([[0, 1]] * 3), weights=np.array([[1, 0], [0, 1], [0.5, 0.5]])
)
QUARTER_ABOUT_Z = (0, 0, 0.5**0.5, 0.5**0.5)


def vertices(scene, entity):
    scene.tick(0)
    return world_vertices(view_of(scene), view_of(scene).records[entity])


def drawn(scene):
    (batch,) = frame_of(scene).batches
    return dict(zip(batch.entities.tolist(), posed_vertices(batch), strict=True))


def character():
    """At time t it has morphed t along X, and its second joint has risen t."""
    nodes = (
        Node(name="body", components=(Morph([0, 0]), Transform((50, 0, 0)))),
        Node(name="mesh", parent=0, components=(Surface(RIGGED), Skin((2, 3), [np.eye(4)] * 2))),
        Node(components=(Transform(),)),
        Node(name="hand", parent=2, components=(Transform(),)),
    )
    channels = (
        Channel(0, "weights", Curve([0, 1], [(0, 0), (1, 0)])),
        Channel(3, "translation", Curve([0, 1], [(0, 0, 0), (0, 1, 0)])),
    )
    return Asset("character", nodes, clips=(Clip("wave", channels, 1.0),))


def expected(time, z):
    return CORNERS + np.add((time, 0, z), np.outer([0, 1, 0.5], (0, time, 0)))


def test_morphing_comes_before_skinning_and_the_own_matrix_is_ignored():
    scene, bind = Scene(), np.eye(4)
    bind[0, 3] = -1
    joints = scene.spawn(Transform((0, 0, 5))), scene.spawn(Transform(rotation=QUARTER_ABOUT_Z))
    skin = Skin(joints, [np.eye(4), bind])
    entity = scene.spawn(Surface(RIGGED), skin, Morph([2, 0]), Transform((9, 9, 9), scale=3))
    assert_allclose(vertices(scene, entity), [(2, 0, 5), (0, 2, 0), (0.5, 1, 2.5)], atol=1e-6)


def test_plain_shapes_have_world_vertices_and_shapeless_entities_say_so():
    scene = Scene()
    group = scene.spawn(Transform((1, 0, 0)))
    box = scene.spawn(Box((2, 4, 6)), Parent(group))
    assert_allclose(vertices(scene, box).max(axis=0), (2, 2, 3))
    with pytest.raises(EngineError, match=f"no shape.*children have: {box}"):
        vertices(scene, group)


def test_every_change_to_a_parents_weights_is_drawn():
    scene, morph = Scene(), Morph([1, 0])
    parent = scene.spawn(Transform())
    child = scene.spawn(Surface(MORPHED), Parent(parent))
    changes = [
        (lambda: None, (0, 0, 0)),
        (lambda: scene.add(parent, morph), (1, 0, 0)),
        (lambda: setattr(morph, "weights", [0, -2]), (0, 0, -2)),
        (lambda: scene.add(parent, KeyframeTrack(weights=Curve([0], [(3, 4)]))), (3, 0, 4)),
        (lambda: scene.add(parent, KeyframeTrack(weights=Curve([0], [(5, 6)]))), (5, 0, 6)),
        (lambda: scene.remove(parent, KeyframeTrack), (0, 0, -2)),
        (lambda: scene.add(child, Morph([7, 0])), (7, 0, 0)),
    ]
    for change, offset in changes:
        change()
        assert_allclose(drawn(scene)[child], CORNERS + offset)


def test_a_crowd_is_one_batch_that_survives_rows_moving_and_members_hiding():
    scene, asset, times = Scene(), character(), np.linspace(0, 0.9, 12)
    roots = [
        scene.place(asset, Transform((0, 0, z)), Playback(offset=time))
        for z, time in enumerate(times)
    ]
    wanted = {scene.find("mesh", root): expected(times[z], z) for z, root in enumerate(roots)}
    for leave in (scene.despawn, lambda root: scene.add(root, Switch(-1)), scene.despawn, None):
        shown = drawn(scene)
        assert shown.keys() == wanted.keys()
        for entity, points in wanted.items():
            assert_allclose(shown[entity], points, atol=1e-5)
        if leave:
            del wanted[scene.find("mesh", roots[1])]
            leave(roots.pop(1))


def test_the_entity_stands_in_for_a_joint_that_has_gone():
    scene = Scene()
    root = scene.place(character())
    drawn(scene)
    scene.despawn(scene.find("hand", root))
    assert_allclose(drawn(scene)[scene.find("mesh")][1], (51, 0, 0))


def test_bounds_and_picking_follow_the_pose():
    scene = Scene()
    scene.spawn(Camera(view_height=10), Transform((0, 0, 9)))
    scene.place(character(), Playback(offset=1))
    frame, points = frame_of(scene, (100, 100)), expected(1, 0)
    exact, rough = exact_bounds(batches_of(view_of(scene))), rough_bounds(frame.batches)
    assert_allclose(exact, [points.min(axis=0), points.max(axis=0)], atol=1e-6)
    assert (rough[0] <= exact[0] + 1e-6).all()
    assert (rough[1] >= exact[1] - 1e-6).all()
    assert pick(frame, 0.62, 0.4) == scene.find("mesh")
    assert pick(frame, 0.52, 0.48) is None


def test_wrong_numbers_of_weights_and_joints_are_reported():
    scene = Scene()
    entity = scene.spawn(Surface(MORPHED), Morph([2]))
    with pytest.warns(EngineWarning, match="1 morph weights for 2 targets"):
        assert_allclose(vertices(scene, entity), np.add(CORNERS, (2, 0, 0)))
    entity = scene.spawn(Surface(RIGGED), Skin((entity,), [np.eye(4)]))
    with pytest.raises(EngineError, match="needs 2 joints, but its Skin has 1"):
        vertices(scene, entity)
