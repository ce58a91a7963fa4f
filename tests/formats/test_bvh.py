import random
import warnings

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import EngineError, EngineWarning, Scene, read
from engine.components.skin import Skin
from engine.components.surface import Surface
from engine.rendering.deforming import world_vertices
from engine.view import view_of

ARM = """HIERARCHY
ROOT Hips
{
  OFFSET 1.5 2 3
  CHANNELS 3 Zrotation Xposition Yposition
  JOINT Arm
  {
    OFFSET 0 4 0
    CHANNELS 1 Yposition
    End Site
    {
      OFFSET 2 0 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.5
0 10 20 4
90 11.5 21 6
180 12 22 9
"""


@pytest.fixture
def bvh(tmp_path):
    def parse(text):
        file = tmp_path / "take.bvh"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(file)

    return parse


def single(channels, *rows):
    return (
        f"HIERARCHY ROOT a {{ OFFSET 0 0 0 CHANNELS {len(channels)} {' '.join(channels)} }}\n"
        f"MOTION\nFrames: {len(rows)}\nFrame Time: 1\n" + "\n".join(rows)
    )


def curves(asset):
    return {(node, attribute): curve for node, attribute, curve in asset.clips[0].channels}


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "ZXZ", "YX"])
def test_rotations_compose_in_channel_order(bvh, order):
    degrees = [25, -70, 130][: len(order)]
    asset = bvh(single([f"{axis}rotation" for axis in order], " ".join(map(str, degrees))))
    found = Rotation.from_quat(curves(asset)[0, "rotation"](0))
    assert (found.inv() * Rotation.from_euler(order, degrees, degrees=True)).magnitude() < 1e-9
    assert asset.clips[0].duration == 0


def test_frames_blend_by_the_shortest_arc(bvh):
    turn = curves(bvh(single(["Yrotation"], "170", "-110")))[0, "rotation"](0.25)
    assert (Rotation.from_quat(turn).inv() * Rotation.from_euler("y", 190, True)).magnitude() < 1e-6


def test_scale_channels_scale_their_axes(bvh):
    assert curves(bvh(single(["Zscale", "Xscale"], "2 3")))[0, "scale"](0).tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n").replace(" ", "\t"),
        lambda text: text.lower(),
        lambda text: text.upper(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("\n", " "),
        lambda text: text.replace("\n{", "{").replace("\n  {", "{"),
        lambda text: text.replace("10 20", "10\n20").replace("21 6", "21\n\n6"),
        lambda text: text.replace("90 11.5 21 6", "90, 11.5,21,6,"),
        lambda text: "# exported\n" + text + "\0\0",
    ],
)
def test_positions_replace_offsets_however_the_file_is_written(bvh, change):
    asset = bvh(change(ARM))
    found = curves(asset)
    assert found[0, "translation"].values.tolist() == [[10, 20, 3], [11.5, 21, 3], [12, 22, 3]]
    assert found[1, "translation"](0.75).tolist() == [0, 7.5, 0]
    assert asset.clips[0].duration == 1
    assert len({id(curve.times) for curve in found.values()}) == 1


def test_several_roots_keep_their_names(bvh):
    text = ARM.replace("Arm", "rig:Left  Arm").replace("MOTION", "ROOT End { CHANNELS 0 }\nMOTION")
    nodes = [(node.name, node.parent) for node in bvh(text).nodes]
    assert nodes == [("Hips", None), ("rig:Left  Arm", 0), ("End", None)]


@pytest.mark.parametrize(
    ("old", "new", "message", "frames"),
    [
        ("Frames: 3", "Frames: 2", "2 frames are declared but 3", 2),
        ("Frames: 3", "Frames: 0", "0 frames are declared but 3", 3),
        ("Frames: 3", "Frames: 99999999999999", "but 3 follow", 3),
        ("22 9\n", "2e", "line 21: the last frame has only 3 of its 4", 2),
    ],
)
def test_a_wrong_frame_count_warns(bvh, old, new, message, frames):
    with pytest.warns(EngineWarning) as caught:
        asset = bvh(ARM.replace(old, new))
    assert message in str(caught[0].message)
    assert len(curves(asset)[0, "rotation"].times) == frames
    assert asset.clips[0].duration == (frames - 1) / 2


def test_frames_without_channels_take_no_room(bvh):
    asset = bvh(single([]).replace("Frames: 0", "Frames: 1000000000001"))
    assert (asset.clips[0].duration, asset.clips[0].channels) == (1e12, ())


def test_a_hierarchy_alone_stands_still(bvh):
    with pytest.warns(EngineWarning, match="ends before any motion"):
        asset = bvh(ARM.partition("MOTION")[0])
    assert (len(asset.nodes), asset.clips) == (2, ())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (ARM, "", "line 1: expected a BVH"),
        ("0 4 0", "0 4", "line 9: OFFSET needs"),
        ("1 Yposition", "1 Wposition", "line 9: channel 1 of 1 in joint 'Arm'"),
        ("Xposition", "Yposition", "line 5: joint 'Hips' has two"),
        ("}\nMOTION", "MOTION", "line 15: expected OFFSET"),
        ("Frames: 3", "Frames: -3", "line 17: expected 'Frames:'"),
        ("Time: 0.5", "Time: 0", "line 18: Frame Time"),
        ("11.5", "nan", "line 20: a frame needs"),
        ("11.5", "1_1", "line 20: a frame needs"),
        ("11.5 ", "", "line 20: this row has 3 values, but the joints have 4"),
        ("10 20 4\n90", "10 20\n4 90", "line 19: this row has 3 values"),
        ("1 Yposition", "0", "line 19: this row has 4 values, but the joints have 3"),
    ],
)
def test_faults_name_their_line(bvh, old, new, message):
    with pytest.raises(EngineError, match=f"take.bvh, {message}"):
        bvh(ARM.replace(old, new))


def test_damaged_files_give_an_asset_or_a_placed_error(bvh):
    chance, outcomes = random.Random(1), set()
    pieces = [b"", b"{", b"}", b"\n", b",", b"_", b"\xff", b"\0", b"1e99", b"-", b"0", b" "]
    for _ in range(600):
        data = bytearray(ARM.encode())
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data))
            data[at : at + chance.choice([0, 1, 1, 9, 60])] = chance.choice(pieces)
        with warnings.catch_warnings(action="ignore", category=EngineWarning):
            try:
                outcomes.add(bvh(bytes(data)).format)
            except EngineError as error:
                outcomes.add("take.bvh, line " in str(error))
    assert outcomes == {"BVH capture", True}


def test_a_deep_chain_needs_no_recursion(bvh):
    text = single([]).replace("}", "JOINT b { OFFSET 0 1 0 " * 2000 + "}" * 2001)
    assert bvh(text).nodes[-1].parent == 1999


def test_one_shape_draws_bones_that_reach_their_joints(bvh):
    asset, scene = bvh(ARM), Scene()
    kinds = [type(part) for node in asset.nodes for part in node.components]
    assert (len(asset.nodes), kinds.count(Surface), kinds.count(Skin)) == (2, 1, 1)
    scene.place(asset)
    scene.tick(0.5)
    vertices = world_vertices(view_of(scene), view_of(scene).record(scene.find("Hips")))
    # A quarter turn lays the arm, now 6 long, along -x, and its End Site along +y.
    for point in [(11.5, 21, 3), (5.5, 21, 3), (5.5, 23, 3)]:
        assert np.linalg.norm(vertices - point, axis=1).min() < 1e-4


def test_hips_that_travel_from_a_fixed_root_are_not_joined_to_it(bvh):
    channels = "CHANNELS 3 Xposition Yposition Zposition"
    hips = f"JOINT Hips {{ OFFSET -400 90 0 {channels} End Site {{ OFFSET 0 60 0 }} }}"
    motion = "MOTION\nFrames: 2\nFrame Time: 1\n0 0 0 -400 90 0\n0 0 0 300 90 0\n"
    asset = bvh(f"HIERARCHY\nROOT Ground {{ OFFSET 0 0 0 {channels} {hips} }}\n{motion}")
    scene = Scene()
    scene.place(asset)
    (surface,) = (part for part in asset.nodes[0].components if isinstance(part, Surface))
    for time in (0, 0.25, 0.9):
        scene.seek(time)
        triangles = scene.vertices(scene.find("Ground"))[surface.geometry.indices]
        # The one bone is 60 long, and the hips are never within 90 of the root.
        assert np.ptp(triangles, axis=1).max() <= 60
        assert np.linalg.norm(triangles - (700 * time - 400, 150, 0), axis=2).min() < 1e-3
