"""FBX files that are built here, against the format's own formulas worked with scipy."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy.interpolate import BPoly
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from engine import Camera, EngineError, EngineWarning, Material, Scene, export, read
from engine.components.surface import Surface
from tests.animation.rigs import Rig, degrees_between
from tests.damage import assert_handled
from tests.formats.fbx_files import CONSTANT, CUBIC, SQUARE, USER, Fbx, layer, leaf

ENCODINGS = {"binary": Fbx.binary, "wide": lambda fbx: fbx.binary(7700), "text": Fbx.text}


@pytest.fixture(params=ENCODINGS)
def opened(request, tmp_path):
    def write_and_read(fbx, **options):
        (tmp_path / "model.fbx").write_bytes(ENCODINGS[request.param](fbx))
        return read(tmp_path / "model.fbx", **options)

    return write_and_read


def at(asset, time=0):
    scene = Scene()
    scene.place(asset)
    scene.seek(time)
    return scene


def world(asset, name, time=0):
    scene = at(asset, time)
    return scene.world_matrices([scene.find(name)])[0]


def parts(asset, kind):
    return [each for node in asset.nodes for each in node.components if isinstance(each, kind)]


def shift(vector):
    matrix = np.eye(4)
    matrix[:3, 3] = vector
    return matrix


def turn(degrees, order="xyz"):
    matrix, ordered = np.eye(4), [degrees["xyz".index(axis)] for axis in order]
    matrix[:3, :3] = Rotation.from_euler(order, ordered, degrees=True).as_matrix()
    return matrix


def stretch(factors):
    return np.diag([*factors, 1])


@pytest.mark.parametrize(
    ("number", "order"), list(enumerate(["xyz", "xzy", "yzx", "yxz", "zxy", "zyx"]))
)
def test_the_whole_transform_at_rest_and_in_motion(opened, number, order):
    names = ["RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot", "Lcl_Translation"]
    vectors = dict(zip(names, np.random.default_rng(number).normal(size=(5, 3)), strict=True))
    turns = {"PreRotation": (10, 20, 30), "PostRotation": (-40, 5, 60), "Lcl_Rotation": (0, 0, 0)}
    fbx = Fbx()
    model = fbx.model("box", RotationOrder=number, Lcl_Scaling=(1, 2, 3), **vectors, **turns)
    fbx.animate(fbx.take()[1], model, "Lcl Rotation", [0, 2], [(0, 0, 0), (400, -100, 60)])
    asset, (offset, pivot, scaling_offset, centre, place) = opened(fbx), vectors.values()
    for time in (0, 0.37, 1.9):
        rotation = turn(np.multiply((200, -50, 30), time), order)
        wanted = (
            shift(place + offset + pivot) @ turn((10, 20, 30)) @ rotation @ turn((-40, 5, 60)).T
        )
        wanted = (
            wanted @ shift(scaling_offset + centre - pivot) @ stretch((1, 2, 3)) @ shift(-centre)
        )
        assert np.allclose(world(asset, "box", time), wanted, atol=2e-3)


@pytest.mark.parametrize("scale", [(3, 3, 3), (2, 3, 4)])
@pytest.mark.parametrize("kind", [0, 1, 2])
def test_the_three_ways_of_inheriting_scale(opened, kind, scale):
    fbx, own = Fbx(), {"Lcl_Translation": (1, 1, 0), "Lcl_Rotation": (0, 0, 30)}
    parent = fbx.model("parent", Lcl_Rotation=(45, 0, 0))
    fbx.model("child", parent, InheritType=kind, Lcl_Scaling=(1, 5, 1), **own)
    fbx.animate(fbx.take()[1], parent, "Lcl Scaling", [0, 2], [(1, 1, 1), scale])
    now = (1 + np.array(scale)) / 2
    linear = [turn((0, 0, 30)) @ stretch(now), stretch(now) @ turn((0, 0, 30)), turn((0, 0, 30))]
    wanted = turn((45, 0, 0)) @ shift(now * (1, 1, 0)) @ linear[kind] @ stretch((1, 5, 1))
    assert np.allclose(world(opened(fbx), "child", 1), wanted, atol=3e-3)


@pytest.mark.parametrize(
    ("axes", "wanted"),
    [
        ({}, (1, 2, 3)),
        ({"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1}, (1, 3, -2)),
        ({"CoordAxisSign": -1}, (-1, 2, 3)),
    ],
)
def test_it_comes_out_in_metres_with_y_up(opened, axes, wanted):
    fbx = Fbx(UnitScaleFactor=2.54, **axes)
    fbx.model("box", Lcl_Translation=(1, 2, 3))
    assert np.allclose(world(opened(fbx), "box")[:3, 3], np.multiply(wanted, 0.0254))


def bezier(time, out_weight, in_weight):
    """From 0 at a slope of 3, to 4 after 2 s at a slope of -1."""
    x = BPoly([[0], [2 * out_weight], [2 - 2 * in_weight], [2]], [0, 1])
    y = BPoly([[0], [6 * out_weight], [4 + 2 * in_weight], [4]], [0, 1])
    return y(brentq(lambda u: x(u) - time, 0, 1))


WEIGHTS = np.array([7000 + (1000 << 16)], "i4").view("f4")[0]


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        (CONSTANT, lambda time: 0),
        (CONSTANT | 0x100, lambda time: 4),
        (CUBIC | USER, lambda time: bezier(time, 1 / 3, 1 / 3)),
        (CUBIC | USER | 0x3000000, lambda time: bezier(time, 0.7, 0.1)),
        (CUBIC | 0x6100, lambda time: 4 * (time / 2) ** 2 * (3 - time)),
    ],
)
def test_kinds_of_key(opened, flags, wanted):
    fbx = Fbx()
    keys = [1, 3], [(0, 0, 0), (4, 4, 4)], flags, (3, -1, WEIGHTS, 0)
    fbx.animate(fbx.take(start=1, stop=4)[1], fbx.model("box"), "Lcl Translation", *keys)
    asset = opened(fbx)
    assert asset.clip("take").duration == 3
    for time in (0.01, 0.6, 1.99):
        assert world(asset, "box", time)[0, 3] == pytest.approx(wanted(time), abs=1e-3)
    assert world(asset, "box", 2)[0, 3] == pytest.approx(4)


@pytest.mark.parametrize(
    ("letter", "wanted"), [("C", 1), ("K", 1.25), ("R", 0.25), ("M", 0.75), ("A", 1.25)]
)
def test_a_curve_goes_on_as_it_says(opened, letter, wanted):
    fbx, after = Fbx(), ("Post-Extrapolation", (), [leaf("Type", ord(letter))])
    keys = [0, 1], [(0, 0, 0), (1, 1, 1)], 4, (0, 0, 0, 0), after
    fbx.animate(fbx.take()[1], fbx.model("box"), "Lcl Translation", *keys)
    assert world(opened(fbx), "box", 1.25)[0, 3] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(("mode", "place", "degrees"), [(0, 4, 40), (1, 8, 80), (2, 3.5, 35)])
def test_layers_add_replace_or_mix(opened, mode, place, degrees):
    fbx = Fbx()
    (stack, base), model = fbx.take(), fbx.model("box")
    upper = fbx.add("AnimationLayer", "upper", to=stack, BlendMode=mode, Weight=25)
    for each, value in ((base, 2), (upper, 8)):
        fbx.animate(each, model, "Lcl Translation", [0], [(value, 0, 0)])
        fbx.animate(each, model, "Lcl Rotation", [0], [(0, 10 * value, 0)])
    assert np.allclose(
        world(opened(fbx), "box"), shift((place, 0, 0)) @ turn((0, degrees, 0)), atol=1e-6
    )


def test_an_empty_take_is_left_out(opened):
    fbx = Fbx()
    fbx.take("Take 001")
    fbx.animate(fbx.take("pose")[1], fbx.model("b"), "Lcl Scaling", [0, 1], np.full((2, 3), 2))
    fbx.animate(fbx.take("mixamo.com")[1], fbx.model("a"), "Lcl Scaling", [0, 1], np.eye(3)[:2] + 1)
    assert [clip.name for clip in opened(fbx).clips] == ["mixamo.com", "pose"]


def test_a_whole_turn_between_two_close_keys_is_kept(opened):
    fbx, degrees = Fbx(), np.outer([0, 0, 360, 360], (0, 0, 1))
    fbx.animate(fbx.take()[1], fbx.model("box"), "Lcl Rotation", [0, 1, 1.04, 2], degrees)
    assert np.allclose(world(opened(fbx), "box", 1.01), turn((0, 0, 90)), atol=1e-3)


def skinned():
    """A square of side 100 cm, lifted by its geometric transform. Point 3 has no weights."""
    fbx = Fbx(UnitScaleFactor=1)
    model = fbx.model("skin", 0, "Mesh", GeometricTranslation=(0, 0, 50), Lcl_Translation=(0, 0, 7))
    mesh, (_, base) = fbx.mesh(model, np.multiply(SQUARE, 100)), fbx.take()
    skin, root = fbx.add("Deformer", "", "Skin", to=mesh), fbx.model("root")
    elbow = fbx.model("elbow", root, Lcl_Translation=(100, 0, 0))
    fbx.cluster(skin, root, [0, 2], [1, 2], np.eye(4))
    fbx.cluster(skin, elbow, [1, 2], [1, 2], shift((-100, 0, 0)))
    fbx.animate(base, elbow, "Lcl Rotation", [0, 2], [(0, 0, 0), (0, 0, 90)])
    shapes = fbx.add("Deformer", "face", "BlendShape", to=mesh)
    stops = leaf("FullWeights", np.array([50.0, 100.0]))
    channel = fbx.add("Deformer", "face.smile", "BlendShapeChannel", stops, to=shapes)
    fbx.shape(channel, [0], [(0, -100, 0)])
    fbx.shape(channel, [0], [(-100, 0, 0)])
    fbx.animate(base, channel, "DeformPercent", [0, 2], [0, 75], CUBIC | USER)
    return fbx, model


def test_skins_and_blend_shapes_also_after_export(opened, tmp_path):
    asset = opened(skinned()[0])
    assert set(asset.clip(0).frames().morphs) == {"smile 50%", "smile"}
    export(asset, tmp_path / "out.glb")
    wanted = [(-0.5, -0.5, 0.5), (1, 0, 0.5), (0.5, 0.5, 0.5), (0, 1, 0.57)]
    for each in (asset, read(tmp_path / "out.glb")):
        scene = at(each, 2)
        assert np.allclose(scene.vertices(scene.find("skin")), wanted, atol=1e-4)


def test_polygons_split_by_material_and_at_seams(opened):
    fbx, points = Fbx(), [*SQUARE, (0.5, 0.2, 0), (2, 0, 0)]
    model = fbx.model("shape", 0, "Mesh", GeometricScaling=(-1, 1, 1))
    layers = (
        layer("Normal", "Normals", [(0, 0, 1)] * 6, "ByVertice"),
        layer("UV", "UV", [(0, 0), (1, 1)], indices=[0, 0, 0, 0, 0, 1, 1, 1]),
        layer("Material", "Materials", [1, 0], "ByPolygon"),
    )
    fbx.mesh(model, points, [(0, 1, 2, 4, 3), (1, 5, 2)], *layers)
    for color in ((1, 0, 0), (0, 0.214, 0)):
        fbx.add("Material", "", to=model, DiffuseColor=color)
    asset = opened(fbx)
    assert np.allclose(
        [x.color for x in parts(asset, Material)], [(1, 0, 0), (0, 0.5, 0)], atol=1e-3
    )
    for surface, area, uv in zip(parts(asset, Surface), (0.5, 0.6), (1, 0), strict=True):
        a, b, c = surface.geometry.positions[surface.geometry.indices.T]
        areas = np.cross(b - a, c - a)[:, 2] / 2
        assert (areas.sum(), areas.min() > 0) == (pytest.approx(area), True)
        assert (surface.geometry.uvs == uv).all()
        assert np.allclose(surface.geometry.normals, (0, 0, 1))


def picture():
    stream = io.BytesIO()
    Image.new("RGB", (2, 2), (9, 99, 199)).save(stream, "PNG")
    return stream.getvalue()


def textured(content=b""):
    fbx, model = skinned()
    material, name = (
        fbx.add("Material", "", to=model),
        leaf("RelativeFilename", r"..\..\art\Paint.png"),
    )
    texture = fbx.add("Texture", "", "", name, to=material, into="DiffuseColor", Scaling=(2, 3, 1))
    fbx.add("Video", "", "Clip", name, leaf("Content", content), to=texture)
    return fbx


@pytest.mark.parametrize("place", [None, "paint.png", "model.fbm/Paint.png", "textures/Paint.png"])
def test_textures_within_and_beside(opened, tmp_path, place):
    if place:
        (tmp_path / place).parent.mkdir(exist_ok=True)
        (tmp_path / place).write_bytes(picture())
    (material,) = parts(opened(textured(b"" if place else picture())), Material)
    assert material.texture.pixels[0, 0].tolist() == [9, 99, 199, 255]
    assert (material.color.tolist(), material.texture_scale.tolist()) == ([1, 1, 1], [2, 3])


def test_a_camera_looks_along_x_through_its_lens(opened):
    fbx, lens = Fbx(), {"ApertureMode": 3, "FilmHeight": 1, "FocalLength": 12.7}
    fbx.add("NodeAttribute", "", "Camera", to=fbx.model("eye", 0, "Camera"), **lens)
    scene = at(asset := opened(fbx))
    (child,) = scene.children_of(scene.find("eye"))
    assert parts(asset, Camera)[0].fov_degrees == pytest.approx(90)
    assert np.allclose(scene.world_matrices([child])[0] @ (0, 0, -1, 0), (1, 0, 0, 0), atol=1e-6)


@pytest.mark.filterwarnings("ignore:Gimbal lock")
def test_a_skeleton_alone_is_drawn_and_goes_onto_a_character(opened):
    source, target, fbx = Rig("mixamo", unit=100), Rig("smpl", "A"), Fbx(UnitScaleFactor=1)
    skeleton, (rotations, offsets), (_, base) = source.skeleton, source.arrays(), fbx.take()
    models, times = {-1: 0}, np.arange(61) / 30
    for joint, name in enumerate(skeleton.names):
        rest = Rotation.from_quat(skeleton.rotations[joint].copy())
        pose = {
            "PreRotation": rest.as_euler("xyz", True),
            "Lcl_Translation": skeleton.offsets[joint],
        }
        models[joint] = fbx.model(f"mixamorig:{name}", models[skeleton.parents[joint]], **pose)
        degrees = (rest.inv() * Rotation.from_quat(rotations[:, joint])).as_euler("xyz", True)
        fbx.animate(base, models[joint], "Lcl Rotation", times, degrees)
    fbx.animate(base, models[0], "Lcl Translation", times, offsets[:, 0])
    asset = opened(fbx)
    scene, after = at(asset), asset.clip(0).retargeted(target.skeleton).frames()
    assert np.ptp(scene.vertices(scene.find("mixamorig:Hips"))[:, 1]) == pytest.approx(1.8, abs=0.1)
    assert degrees_between(target.bones(after), source.bones(source.capture().frames())).max() < 0.1


def test_what_is_skipped_is_named(opened):
    fbx = textured()
    lamp = fbx.add("NodeAttribute", "", "Light", to=fbx.model("lamp", 0, "Light"))
    fbx.animate(fbx.take()[1], lamp, "Intensity", [0, 1], [0, 1])
    with pytest.warns(EngineWarning):
        skipped = " ".join(opened(fbx).skipped)
    assert all(word in skipped for word in ("Paint.png", "Light", "Intensity"))


@pytest.mark.parametrize("encode", [Fbx.binary, Fbx.text])
def test_an_old_version_and_a_file_cut_short_are_named(tmp_path, encode):
    path, data = tmp_path / "bad.fbx", encode(skinned()[0]).rstrip()
    path.write_bytes(encode(Fbx(), 6100))
    with pytest.raises(EngineError, match=r"bad\.fbx: it is of FBX version 6\.1"):
        read(path)
    for end in range(0, len(data), len(data) // 60):
        path.write_bytes(data[:end])
        assert "bad.fbx" in assert_handled(path)[0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda fbx, model: fbx.mesh(model, SQUARE, [(0, 1, 9)]), "uses vertex 9, of only 4"),
        (lambda fbx, model: fbx.mesh(model, [(np.nan, 0, 0)], [(0, 0, 0)]), "Vertices holds"),
        (lambda fbx, _: fbx.model("loop", 1000 + len(fbx.objects)), "'loop' has no root"),
        (lambda fbx, _: fbx.model("far", Lcl_Scaling=(1e35, 1, 1)), "'far' has a Lcl Scaling"),
    ],
)
def test_a_fault_is_named_with_its_place(opened, damage, message):
    fbx, model = skinned()
    damage(fbx, model)
    with pytest.raises(EngineError, match=rf"model\.fbx: (byte|line) \d+: .*{message}"):
        opened(fbx)


@pytest.mark.parametrize("limits", [{"entities": 2}, {"elements": 10}, {"texture_pixels": 3}])
def test_it_obeys_the_limits(opened, limits):
    with pytest.raises(EngineError, match=f"--limit {next(iter(limits))}"):
        opened(textured(picture()), limits=limits)
