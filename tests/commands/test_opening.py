"""The options of read and load."""

import gzip
import json
import warnings

import numpy as np
import pytest

from engine import EngineError, Scene, Transform, load, read
from tests.display import ROOT

WALKER = ROOT / "scenes" / "data" / "walker.glb"
FILES = [
    WALKER,
    ROOT / "scenes" / "toy_world.wrl",
    ROOT / "scenes" / "data" / "flight.csv",
    *sorted((ROOT / "tests" / "seeds").glob("*/*")),
]
Z_TO_Y = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def poses(asset, *components):
    """The world matrices of an asset's entities, in order of creation."""
    scene = Scene()
    scene.place(asset, *components)
    return scene.sample([0, 0.3, 1.1], "world", sorted(scene.entities)[1:])


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_up_z_gives_an_asset_that_is_upright_wherever_it_is_placed(file):
    with warnings.catch_warnings(action="ignore"):
        plain, upright = read(file, trigger=True), read(file, trigger=True, up="z")
    shift = np.eye(4)
    shift[:3, 3] = 1, 2, 3
    expected = shift @ Z_TO_Y @ poses(plain)
    found = poses(upright, Transform((1, 2, 3)))[:, 1:]
    np.testing.assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max(initial=1))


def test_an_upright_skin_follows_its_own_joints():
    shapes = []
    for up in "yz":
        asset, scene = read(WALKER, up=up), Scene()
        scene.place(asset)
        scene.seek(0.3)
        skinned = [n for n, node in enumerate(asset.nodes) if "Skin" in repr(node.components)]
        shapes.append(scene.vertices(sorted(scene.entities)[1 + skinned[0]]))
    np.testing.assert_allclose(shapes[1], shapes[0] @ Z_TO_Y[:3, :3].T, atol=1e-5)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--up z --ride --forward -y", {"up": "z", "ride": True, "forward": "-y"}),
        ("--with spline_ball --press c", {"with_": "spline_ball", "press": "c"}),
        ("--duration 0.7 --wrap pingpong", {"duration": 0.7, "wrap": "pingpong"}),
        ("--smooth-window 0.9 --reduce", {"smooth_window": 0.9, "reduce": True}),
        ("--constant-speed --reduce 0.2", {"constant_speed": True, "reduce": 0.2}),
    ],
)
def test_load_gives_the_commands_scene(keyframe, log, capsys, flags, keywords):
    (sample,) = json.loads(keyframe("sample", log, "--at", 1, *flags.split())[1])["samples"]
    scene = load(log, **keywords)
    worlds = scene.sample(1, "world", sorted(scene.entities)).reshape(-1, 16)
    assert worlds.tolist() == [each["world"] for each in sample["entities"]]
    assert capsys.readouterr() == ("", "")


def test_read_cleans_every_clip_and_load_the_one_that_plays():
    assert {clip.duration for clip in read(WALKER, duration=7).clips} == {7}
    assert load(WALKER, clip=1, duration=7).duration == 7


@pytest.mark.parametrize(("reduce", "metres"), [(True, 0.005), (0.1, 0.1), ((0.02, 30), 0.02)])
def test_reducing_keeps_to_its_tolerance(log, reduce, metres):
    exact, fewer = (read(log, reduce=each).clips[0].channels[0].curve for each in (False, reduce))
    times = np.linspace(0, 3, 5000)
    assert np.linalg.norm(fewer(times) - exact(times), axis=1).max() <= metres
    assert len(fewer.times) < len(exact.times) / 2


def test_a_scene_file_that_reads_is_spoken_to_in_python(keyframe, log, tmp_path):
    program = f"from engine import read\ndef build(scene):\n    read({str(log)!r}, reduce=%s)\n"
    (file := tmp_path / "reads.py").write_text(program % "True")
    assert keyframe("info", file)[2] == ""
    file.write_text(program % "-1")
    assert "`reduce` must be greater than 0" in keyframe("info", file)[2]


@pytest.mark.parametrize(
    ("function", "keywords", "message"),
    [
        (read, {"ride": True}, "load takes it and read does not"),
        (read, {"smoothe": True}, "did you mean 'smooth'"),
        (read, {"up": "x"}, "choose from: y, z"),
        (read, {"reduce": (1, 2, 3)}, "`reduce` must be True, a distance, or"),
        (read, {"smooth": 0.2}, "`smooth` must be True or False"),
        (read, {"duration": 0}, "`duration` must be greater than 0"),
        (read, {"scene": 0}, "does not apply to a pose log"),
        (read, {"limits": 5}, "must be a mapping"),
        (load, {"forward": "x"}, "so it needs `ride`"),
        (load, {"wrap": "lop"}, "did you mean 'loop'"),
        (load, {"clip": 1.5}, "number or name"),
        (load, {"press": [None]}, "`press` takes"),
    ],
)
def test_bad_options_are_named(log, function, keywords, message):
    with pytest.raises(EngineError, match=message):
        function(log, **keywords)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("allow_outside", "no"), ("trigger", "no"), ("scene", "0"), ("rate", "30")),
        *(("angle_unit", ["deg"]), ("euler_order", 1), ("columns", [1]), ("interpolation", 1)),
    ],
)
def test_a_readers_option_of_the_wrong_type_is_refused(name, value):
    with pytest.raises(EngineError, match=f"`{name}` (must be|takes)"):
        read(WALKER, **{name: value})


def test_columns_may_be_a_list(tmp_path):
    (tmp_path / "a.csv").write_text("0,1,2,3\n1,4,5,6\n")
    scene = load(tmp_path / "a.csv", columns=["t", "z", "y", "x"])
    assert scene.get("pose", "translation").tolist() == [3, 2, 1]


@pytest.mark.parametrize("file", FILES[3:], ids=lambda file: file.name)
@pytest.mark.filterwarnings("ignore::engine.errors.EngineWarning")
def test_any_data_file_may_be_gzipped(tmp_path, file):
    (packed := tmp_path / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    first, second = ([x.duration for x in read(each).clips] for each in (file, packed))
    assert first == second
    assert len(read(file).nodes) == len(read(packed).nodes)
