import json
import math
import struct

import numpy as np
import pytest

from engine import (
    AmbientLight,
    Box,
    BSpline,
    Camera,
    Curve,
    Easing,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    LookAt,
    Material,
    Mesh,
    Parent,
    Playback,
    Scene,
    Sphere,
    SplinePath,
    SpotLight,
    Transform,
    export,
    load,
    read,
)
from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.cli.main import main
from engine.components.grouping import Switch
from engine.components.shapes import Shape
from engine.components.skin import Morph, Skin
from engine.components.surface import Surface
from engine.formats.gltf.export import sampling
from engine.geometry.vertices import Geometry, Morphs
from engine.view import view_of

POINTS = [(0, 0, 0), (1, 2, 0), (3, -1, 1), (4, 0, 2)]
TURNS = [(0, 0, 0, 1), (0, 0.6, 0, 0.8), (-0.6, 0, 0, -0.8), (0, 0, 1, 0)]
TRIANGLE = np.eye(3, dtype=np.float32)
TIMES = [0, 0.5, 1.25, 2]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.glb"


def json_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def worst(scene, copy, measure, times=None):
    gaps = []
    for time in np.linspace(0.003, 0.998, 97) * scene.duration if times is None else times:
        scene.seek(time)
        copy.seek(time)
        gaps.append(np.abs(measure(scene) - measure(copy)).max())
    return max(gaps)


def world(name):
    return lambda scene: scene.world_matrices([scene.find(name)])


def shape_under(scene, name):
    family = view_of(scene).family(scene.find(name))
    return scene.vertices(next(e for e in family if Shape in view_of(scene).record(e).parts))


@pytest.mark.parametrize(
    ("mode", "written"), [("linear", None), ("step", "STEP"), ("natural", "CUBICSPLINE")]
)
@pytest.mark.parametrize(
    "playback",
    [Playback(), Playback(speed=2, offset=0.3), Playback("loop", offset=0.7), Playback("pingpong")],
)
def test_curves_that_gltf_can_hold_stay_exact(out, mode, written, playback):
    scene = Scene()
    scene.spawn(KeyframeTrack(translation=Curve(TIMES, POINTS, mode)), playback, name="it")
    export(scene, out, tolerance=0.5)
    document = json_of(out)
    (sampler,) = document["animations"][0]["samplers"]
    assert sampler.get("interpolation") == written
    assert document["accessors"][sampler["input"]]["count"] <= 7
    assert worst(scene, load(out), world("it")) < 1e-5


def test_a_jump_has_happened_at_its_own_time(out):
    scene = Scene()
    track = KeyframeTrack(
        translation=Curve([0, 0.1, 0.1, 2], POINTS), rotation=Curve([0, 0.1, 0.1, 2], TURNS)
    )
    scene.spawn(track, name="it")
    export(scene, out)
    assert worst(scene, load(out), world("it"), [0.05, 0.099999, 0.1, 1, 2]) < 1e-5


@pytest.mark.parametrize("tolerance", [0.05, 0.002])
def test_the_tolerance_holds_at_the_end_of_a_long_scaled_chain(out, tolerance):
    scene = Scene()
    link = scene.spawn(Transform(scale=3), SplinePath(BSpline(POINTS), duration=2))
    for number in range(4):
        swing = Curve.from_euler_degrees([0, 2], [(0, 0, 0), (40, 70, 20 * number)])
        parts = Transform((2, 0, 0)), KeyframeTrack(rotation=swing), Easing("bounce-out")
        link = scene.spawn(*parts, Parent(link))
    scene.spawn(Transform((5, 0, 0)), Parent(link), name="tip")
    export(scene, out, tolerance=tolerance)
    assert worst(scene, load(out), world("tip")) < tolerance


def test_drivers_that_overrule_a_curve_are_baked(out):
    scene = Scene()
    track = KeyframeTrack(translation=Curve(TIMES, POINTS), rotation=Curve(TIMES, TURNS))
    scene.spawn(track, SplinePath(BSpline(POINTS), duration=2), LookAt((0, 5, 9)), name="it")
    scene.tick(0.7)
    export(scene, out)
    assert scene.time == 0.7
    assert worst(scene, load(out), world("it")) < 1e-3


def test_centres_and_scale_orientations_survive(out):
    scene = Scene()
    rest = Transform(scale=(1, 2, 3), center=(1, 1, 0), scale_orientation=TURNS[1])
    track = KeyframeTrack(
        rotation=Curve(TIMES, TURNS),
        center=Curve(TIMES, POINTS, "natural"),
        scale_orientation=Curve(TIMES, TURNS[::-1]),
    )
    scene.spawn(rest, track, name="it")
    export(scene, out)
    assert worst(scene, load(out), world("it")) < 1e-4


@pytest.mark.parametrize(
    "parts",
    [
        (Sphere(), KeyframeTrack(radius=Curve([0, 2], [1, 3]))),
        (Box(), KeyframeTrack(size=Curve([0, 2], [(1, 2, 3), (3, 1, 1)], easing="quad-in"))),
        (Mesh(TRIANGLE), KeyframeTrack(vertices=Curve([0, 2], [TRIANGLE, TRIANGLE * 3]))),
        (
            Mesh(TRIANGLE),
            KeyframeTrack(vertices=Curve([0, 1, 2], [TRIANGLE, -TRIANGLE, POINTS[1:]], "natural")),
        ),
    ],
)
def test_shapes_that_change_keep_their_vertices(out, parts):
    scene = Scene()
    scene.spawn(*parts, name="it")
    export(scene, out)
    assert worst(scene, load(out), lambda each: shape_under(each, "it")) < 1e-3


def test_a_skin_with_morphs_and_separate_roots_keeps_its_vertices(out):
    geometry = Geometry(
        "triangles",
        TRIANGLE,
        np.array([[0, 1, 2]], np.uint32),
        joints=np.array([[0, 1, 0], [1, 1, 0], [0, 0, 0]], np.int32),
        weights=np.array([[0.25, 0.5, 0.25], [0.5, 0.5, 0], [1, 0, 0]], np.float32),
        morphs=Morphs(TRIANGLE[None, ::-1]),
    )
    scene = Scene()
    joints = scene.spawn(Transform()), scene.spawn(KeyframeTrack(rotation=Curve(TIMES, TURNS)))
    binds = np.tile(np.eye(4), (2, 1, 1))
    binds[1, :3, 3] = (1, 2, 3)
    track = KeyframeTrack(weights=Curve([0, 2], [[0], [1]]))
    scene.spawn(Surface(geometry), Skin(joints, binds), Morph([0]), track, name="it")
    export(scene, out)
    assert len(json_of(out)["scenes"][0]["nodes"]) == 1
    assert worst(scene, load(out), lambda each: shape_under(each, "it")) < 1e-5


def test_a_switch_shrinks_what_it_hides(out):
    scene = Scene()
    switch = scene.spawn(Transform(), Switch(0), KeyframeTrack(choice=Curve([0, 2], [0, 1.6])))
    for name in "ab":
        scene.spawn(Box(2), Parent(switch), name=name)
    export(scene, out)
    copy = load(out)
    for time, sizes in ((1.249, [2, 0]), (1.251, [0, 2])):
        copy.seek(time)
        assert [np.ptp(shape_under(copy, name)) for name in "ab"] == sizes


@pytest.mark.parametrize(
    ("parts", "name", "values"),
    [
        ([Box(), Material()], "color", ["red", "teal"]),
        ([Box(), Material()], "opacity", [1, 0.2]),
        ([Camera()], "fov_degrees", [30, 60]),
        ([SpotLight()], "intensity", [0.2, 0.9]),
        ([SpotLight()], "outer_degrees", [30, 50]),
    ],
)
def test_settings_go_through_pointers(out, parts, name, values):
    scene = Scene()
    scene.spawn(*parts, KeyframeTrack({name: Curve([0, 2], values)}), name="it")
    export(scene, out)
    assert "KHR_animation_pointer" in json_of(out)["extensionsUsed"]
    # A thousandth in linear light is up to 0.013 in sRGB.
    limit = 0.013 if name == "color" else 1e-4
    assert worst(scene, load(out), lambda each: each.get(each.find("it"), name)) < limit


def test_a_texture_keeps_its_picture_and_place(out):
    pixels = np.arange(12).reshape(2, 2, 3) * 20
    placing = {"texture_offset": (0.1, 0.3), "texture_scale": (2, 3), "texture_rotation": 0.4}
    scene = Scene()
    scene.spawn(Box(), Material(texture=pixels, **placing), name="it")
    export(scene, out)
    copy = load(out)
    assert (copy.get(copy.find("it"), "texture").pixels[..., :3] == pixels).all()
    for name, value in placing.items():
        assert copy.get(copy.find("it"), name) == pytest.approx(value)


def test_equal_shapes_share_a_mesh(out):
    scene = Scene()
    for x in range(5):
        scene.spawn(Sphere(2), Material("gold"), Transform((x, 0, 0)))
    export(scene, out)
    assert [node["mesh"] for node in json_of(out)["nodes"]] == [0] * 5


def two_clips():
    clips = (
        Clip("walk", [Channel(0, "translation", Curve(TIMES, POINTS))]),
        Clip("turn", [Channel(0, "rotation", Curve(TIMES, TURNS, "auto"))]),
    )
    return Asset("pair", (Node("it", None, (Transform((7, 0, 0)),)),), clips)


def test_an_asset_keeps_its_clips_and_rest_pose(tmp_path):
    asset, path = two_clips(), tmp_path / "pair.gltf"
    export(asset, path)
    assert [node["name"] for node in json.loads(path.read_text())["nodes"]] == ["it"]
    for clip in ("walk", "turn"):
        scene = Scene()
        scene.place(asset, clip=clip)
        assert worst(scene, load(path, clip=clip), world("it")) < 1e-3


def test_the_command_cleans_every_clip_or_picks_one(tmp_path, out):
    path = tmp_path / "pair.glb"
    export(two_clips(), path)
    assert main(["convert", str(path), "-o", str(out), "--duration", "4", "--up", "z"]) == 0
    assert [(clip.name, clip.duration) for clip in read(out).clips] == [("walk", 4), ("turn", 4)]
    copy = load(out)
    copy.seek(4)
    assert world("it")(copy)[0, :3, 3] == pytest.approx((4, 2, 0), abs=1e-5)
    assert main(["convert", str(path), "-o", str(out), "--clip", "turn", "--end", "1"]) == 0
    assert [(clip.name, clip.duration) for clip in read(out).clips] == [("turn", 1)]


def test_a_capture_reads_back(tmp_path, out):
    path = tmp_path / "arm.bvh"
    path.write_text(
        "HIERARCHY\nROOT hip\n{\nOFFSET 0 0 0\nCHANNELS 2 Xposition Zrotation\n"
        "JOINT knee\n{\nOFFSET 0 -2 0\nCHANNELS 1 Xrotation\nEnd Site\n{\nOFFSET 0 -2 0\n}\n}\n}\n"
        "MOTION\nFrames: 3\nFrame Time: 0.5\n0 0 0\n1 40 10\n3 100 -50\n"
    )
    export(read(path), out)
    assert worst(load(path), load(out), world("knee")) < 1e-5


def test_one_warning_lists_what_is_left_out(out):
    scene = Scene()
    scene.spawn(AmbientLight())
    scene.spawn(Box(), KeyframeTrack(heat=Curve([0, 1], [0, 1])), name="stove")
    with pytest.warns(EngineWarning, match=r"ambient light; animated 'heat' \('stove'\)") as caught:
        export(scene, out)
    assert len(caught) == 1


def test_too_much_motion_says_how_close_it_is(out, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_NUMBERS", 3 * 41)
    scene = Scene()
    scene.spawn(SplinePath(BSpline(POINTS, closed=True), duration=2), name="it")
    with pytest.warns(EngineWarning, match="within about") as caught:
        export(scene, out)
    stated = float(str(caught[0].message).split("about ")[1].split(";")[0])
    assert 1e-3 < worst(scene, load(out), world("it")) < stated


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.fbx", {}, "kind of output"),
        ("a.glb", {"tolerance": 0}, "tolerance"),
        ("a.glb", {"duration": math.nan}, "duration"),
        ("missing/a.glb", {}, "no folder"),
    ],
)
def test_bad_requests_write_nothing(tmp_path, name, options, message):
    with pytest.raises(EngineError, match=message):
        export(Scene(), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_mesh_of_more_than_65536_vertices_has_indices_of_four_bytes(out):
    points = np.random.default_rng(0).random((66_000, 3))
    with Scene() as scene:
        scene.spawn(Mesh(points, np.arange(66_000).reshape(-1, 3)[::-1]), name="heap")
        export(scene, out)
    file = json_of(out)
    indices = file["accessors"][file["meshes"][0]["primitives"][0]["indices"]]
    assert (indices["componentType"], indices["count"]) == (5125, 66_000)
