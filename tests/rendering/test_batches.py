import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from engine import (
    Box,
    Camera,
    Curve,
    EngineError,
    KeyframeTrack,
    Material,
    Mesh,
    Parent,
    Scene,
    Sphere,
    Transform,
)
from engine.animation.asset import Asset
from engine.animation.node import Node
from engine.components.grouping import Billboard, Levels, Switch
from engine.components.material import ClassicMaterial
from engine.components.skin import Skin
from engine.components.surface import Surface
from engine.geometry.texture import texture_from
from engine.geometry.vertices import Geometry
from engine.rendering.batches import batches_of, exact_bounds, posed_vertices
from engine.view import view_of
from tests.systems.frames_of import batches_by_entity, frame_of

TRIANGLE = Geometry("triangles", np.eye(3, dtype=np.float32), np.array([[0, 1, 2]], np.uint32))
QUARTER_ABOUT_Z = (0, 0, 0.5**0.5, 0.5**0.5)


def test_a_switch_shows_one_child_with_its_descendants():
    scene = Scene()
    switch = scene.spawn(Switch(), KeyframeTrack(choice=Curve([0, 1, 2], [0, 1, 2], "step")))
    first = scene.spawn(Parent(switch), Box())
    second = scene.spawn(Parent(switch), Transform((10, 0, 0)))
    below = scene.spawn(Parent(second), Box())
    assert list(batches_by_entity(scene)) == [first]
    assert_allclose(exact_bounds(batches_of(view_of(scene)))[:, 0], [-0.5, 0.5])
    scene.seek(1)
    assert list(batches_by_entity(scene)) == [below]
    scene.seek(2)
    assert not batches_by_entity(scene)


@pytest.mark.parametrize(("distance", "level"), [(9, 0), (11, 1), (100, 1)])
def test_levels_measure_distance_in_their_own_units(distance, level):
    scene = Scene()
    scene.spawn(Camera(), Transform((0, 0, distance)))
    levels = scene.spawn(Levels((4, 20), center=(0, 0, 1)), Transform(scale=2))
    children = [scene.spawn(Parent(levels), Box()) for _ in range(2)]
    assert list(batches_by_entity(scene)) == [children[level]]


@pytest.mark.parametrize(("axis", "facing"), [((0, 1, 0), (1, 0, 0)), ((0, 0, 0), (0.6, 0.8, 0))])
def test_a_billboard_turns_what_is_drawn_and_not_the_world_matrices(axis, facing):
    scene = Scene()
    scene.spawn(Camera(), Transform((4, 4, 0)))
    outer = scene.spawn(Billboard(axis), Transform((1, 0, 0)))
    inner = scene.spawn(Billboard(axis), Parent(outer))
    child = scene.spawn(Parent(inner), Box(2), Transform((0, 0, 1)))
    (drawn,) = batches_by_entity(scene)[child].world
    assert_allclose(drawn[:3, 2], facing, atol=1e-6)
    assert_allclose(drawn[:3, 3], np.add(facing, (1, 0, 0)), atol=1e-6)
    assert_allclose(scene.world_matrices([child])[0, :3, 3], (1, 0, 1))


def test_a_skin_is_deformed_and_then_follows_the_joints_of_its_own_placement():
    weighted = dataclasses.replace(
        TRIANGLE, joints=np.array([[0, 1]] * 3), weights=np.array([[1, 0], [0, 1], [0.5, 0.5]])
    )
    surface = Surface(
        weighted,
        inputs=("vertices",),
        deform=lambda values: dataclasses.replace(weighted, positions=values["vertices"]),
    )
    track = KeyframeTrack(vertices=Curve([0], [2 * np.eye(3)]))
    nodes = (
        Node(components=(surface, track, Transform((50, 0, 0)), Skin((1, 2), [np.eye(4)] * 2))),
        Node(components=(Transform(rotation=QUARTER_ABOUT_Z),)),
        Node(components=(Transform((4, 0, 0)),)),
    )
    scene = Scene()
    for height in (0, 10):
        scene.place(Asset("skin", nodes), Transform((0, 0, height)))
    for batch, height in zip(frame_of(scene).batches, (0, 10), strict=True):
        assert batch.transient
        expected = np.add([(0, 2, 0), (4, 2, 0), (2, 0, 2)], (0, 0, height))
        assert_allclose(list(posed_vertices(batch)), [expected], atol=1e-5)


def test_texture_coordinates_move_in_the_order_of_each_material():
    scene, texture = Scene(), texture_from(np.ones((1, 1)))
    placing = {"texture_offset": (1, 0), "texture_scale": (2, 3), "texture_rotation": np.pi / 2}
    plain = scene.spawn(Box(), Material(texture=texture, **placing))
    classic = scene.spawn(Box(), ClassicMaterial(texture=texture, texture_center=(0, 1), **placing))
    still = scene.spawn(Box(), Material(texture=texture))
    sliding = KeyframeTrack(texture_offset=Curve([0, 2], [(0, 0), (1, 0)]))
    moving = scene.spawn(Box(), Material(texture=texture), sliding)
    scene.seek(1)
    batches = batches_by_entity(scene)
    for entity, uv in {plain: (-2, 2), classic: (-4, 5), still: (1, 1), moving: (1.5, 1)}.items():
        assert_allclose(batches[entity].uv_transform @ (1, 1, 1), uv, atol=1e-6)


def test_classic_numbers_are_animated_within_one_batch():
    scene = Scene()
    scene.spawn(Box(), ClassicMaterial(shininess=0.75))
    scene.spawn(Box(), ClassicMaterial(), KeyframeTrack(shininess=Curve([0, 2], [0, 1])))
    scene.seek(1)
    (batch,) = frame_of(scene).batches
    assert batch.style.classic
    assert_allclose(batch.shininess, [0.75, 0.5])


def test_shapes_without_coordinates_are_wrapped_once():
    scene, material = Scene(), Material(texture=np.ones((1, 1)))
    ball = scene.spawn(Sphere(), material)
    sheet = scene.spawn(Mesh([(0, 0, 0), (4, 0, 0), (4, 2, 0)]), material)
    batches = batches_by_entity(scene)
    assert_allclose(batches[sheet].geometry.uvs, [(0, 0), (1, 0), (1, 1)])
    geometry = batches[ball].geometry
    around, up = (geometry.uvs - 0.5).T * [[2 * np.pi], [np.pi]]
    expected = [np.sin(around) * np.cos(up), np.sin(up), np.cos(around) * np.cos(up)]
    assert_allclose(geometry.positions.T, expected, atol=1e-5)
    assert np.ptp(geometry.uvs[geometry.indices], axis=1).max() < 0.1


def test_a_texture_is_read_from_a_file_or_refused_by_name(tmp_path):
    path = tmp_path / "grey.png"
    Image.new("LA", (2, 1), (10, 20)).save(path)
    texture = Material(texture=path).texture
    assert texture.grey
    assert texture.translucent
    assert texture.pixels.tolist() == [[[10, 10, 10, 20]] * 2]
    with pytest.raises(EngineError, match="embedded image"):
        texture_from(path.read_bytes()[:45])
    with pytest.raises(EngineError, match=r"Material texture.*missing\.png"):
        Material(texture=tmp_path / "missing.png")
    Image.new("1", (9000, 9000)).save(path)
    with pytest.raises(EngineError, match="image_pixels"):
        texture_from(path)


def test_materials_whose_numbers_hash_alike_are_drawn_apart():
    scene = Scene()
    for scale in (-1, -2, -2):
        scene.spawn(Box(), Material(normal_scale=scale))
    assert sorted(len(batch.entities) for batch in frame_of(scene).batches) == [1, 2]
