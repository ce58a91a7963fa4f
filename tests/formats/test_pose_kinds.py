"""The logs of SLAM, motion capture and NeRF tools, each written from the same known poses."""

import gzip
import json
import random
import warnings
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import EngineError, EngineWarning, export, load, read
from engine.commands.info import info
from tests.damage import assert_handled

COUNT = 12
TIMES = np.arange(COUNT) / 4
POSITIONS = np.column_stack([1 + TIMES, np.sin(TIMES) - 2, 0.5 + TIMES**2 / 8])
TURNS = Rotation.from_rotvec(np.outer(0.3 + TIMES, (0.4, -0.7, 0.5)))
MATRICES = np.tile(np.eye(4), (COUNT, 1, 1))
MATRICES[:, :3, :3], MATRICES[:, :3, 3] = TURNS.as_matrix(), POSITIONS
KITTI, XYZW, WXYZ = MATRICES[:, :3], TURNS.as_quat(), TURNS.as_quat()[:, [3, 0, 1, 2]]
FRAMES = [str(n) for n in range(COUNT)]
SECONDS = [str(1600000000 + n // 4) for n in range(COUNT)]
FRACTIONS = [str(n % 4 * 250_000_000 + 7) for n in range(COUNT)]
NANOSECONDS = [f"{s}{int(n):09}" for s, n in zip(SECONDS, FRACTIONS, strict=True)]
ARRIVALS = [f"{1700000000 + n}000000000" for n in range(COUNT)]
SIMULATED = [str(12_000_000_000 + n * 250_000_000) for n in range(COUNT)]
RATE = {"rate": 4}


def table(*columns, header=(), decimals=9):
    """Rows of cells, from arrays, from lists of text, and from text that every row has."""
    rows = [line.split(",") for line in header]
    for n in range(COUNT):
        parts = [[c] if isinstance(c, str) else np.ravel(c[n]).tolist() for c in columns]
        rows.append([x if isinstance(x, str) else f"{x:.{decimals}f}" for p in parts for x in p])
    return rows


def blocks(matrices, between=()):
    """A line for each row of each matrix."""
    written = ([[f"{x:.9f}" for x in row] for row in matrix] for matrix in matrices)
    return [row for matrix in written for row in (*matrix, *between)]


def text_of(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def colmap(points, header=True):
    names = [f"my shots/IMG {n + 5}.jpg" for n in range(COUNT)]
    inverse = np.linalg.inv(MATRICES)
    turns = Rotation.from_matrix(inverse[:, :3, :3]).as_quat()[:, [3, 0, 1, 2]]
    images = table(FRAMES[::-1], turns, inverse[:, :3, 3], "1", names)
    random.Random(0).shuffle(images)
    rows = [row for image in images for row in (image, ["10.5", "20.25", "-1"] * points)]
    return [["#   IMAGE_ID, QW, QX, QY, QZ, TX, TY, TZ, CAMERA_ID, NAME"]] * header + rows


def motive(bodies, rotation="Quaternion", unit="Meters", space="Global"):
    """`bodies` are of a type, a name, rotations or None, and positions."""
    heads = [["", "Type"], ["", "Name"], ["", "ID"], ["", ""], ["Frame", "Time (Seconds)"]]
    columns = []
    for number, (kind, name, turns, positions) in enumerate(bodies):
        labels = [("Rotation", axis) for axis in "XYZW"[: 0 if turns is None else len(turns[0])]]
        labels += [("Position", axis) for axis in "XYZ"]
        columns += [positions] if turns is None else [turns, positions]
        if kind == "Rigid Body":
            labels, columns = [*labels, ("Mean Marker Error", "")], [*columns, "0.0002"]
        for label in labels:
            for head, cell in zip(heads, (kind, name, str(number + 1), *label), strict=True):
                head.append(cell)
    title = "Format Version,1.23,Take Name,Take 2024-01-05 03.12.09 PM,Take Notes,,"
    title += f"Rotation Type,{rotation},Length Units,{unit},Coordinate Space,{space}"
    rows = table(FRAMES, TIMES, *columns)
    return [title.split(","), [], *heads, *([c.replace("nan", "") for c in row] for row in rows)]


def wand(order, unit="Meters", scale=1):
    turns = XYZW
    if order != "Quaternion":
        turns = TURNS.as_euler(order, degrees=True)[:, [order.index(axis) for axis in "XYZ"]]
    marker = ("Rigid Body Marker", "Wand:Marker1", None, POSITIONS * 3)
    return motive([("Rigid Body", "Wand", turns, POSITIONS * scale), marker], order, unit)


def names(*groups):
    return ",".join(f"{stem}{axis}" for stem, axes in groups for axis in axes)


COVARIANCE = '"[' + ", ".join(["0.0"] * 36) + ']"'
NESTED = "rosbagTimestamp,header,seq,stamp,secs,nsecs,frame_id,child_frame_id,pose,pose,position,"
NESTED += "x,y,z,orientation,x,y,z,w,covariance,twist,twist,linear,x,y,z,angular,x,y,z,covariance"
ODOMETRY = (
    *('"""odom"""', "''", "", "", "", POSITIONS, "", XYZW, COVARIANCE),
    *("", "", "", POSITIONS * 2, "", POSITIONS * 3, COVARIANCE),
)
BAGPY = "Time,header.seq,header.stamp.secs,header.stamp.nsecs,header.frame_id,"
BAGPY += names(("pose.pose.position.", "xyz"), ("pose.pose.orientation.", "xyzw"))
BAGPY += "," + names(("twist.twist.linear.", "xyz"))
TF = "%time,field.transforms0.header.stamp,field.transforms0.child_frame_id," + names(
    ("field.transforms0.transform.translation.", "xyz"),
    ("field.transforms0.transform.rotation.", "xyzw"),
)
CELLS = "r11,r12,r13,{},r21,r22,r23,{},r31,r32,r33,{}"
KINDS = {
    "kitti": (table(KITTI), RATE),
    "kitti with frames": (table(FRAMES, KITTI), RATE),
    "kitti with times": (table(TIMES, KITTI), {}),
    "4x4": (table(MATRICES), RATE),
    "4x4 by columns": (table(MATRICES.swapaxes(1, 2)), RATE),
    "4x4 with stamps": (table(NANOSECONDS, MATRICES), {}),
    "4x4 with both": (table(FRAMES, TIMES, MATRICES), {}),
    "named 4x4": (
        table(TIMES, MATRICES, header=["time," + names(*((f"m{i}", "0123") for i in range(4)))]),
        {},
    ),
    "named with tx": (table(KITTI, header=[CELLS.format("tx", "ty", "tz")]), RATE),
    "named with t1": (table(KITTI, header=[CELLS.format("t1", "t2", "t3")]), RATE),
    "flagged 3x4": (table("7", KITTI, TIMES), {"columns": "_,3x4,t"}),
    "flagged 3x3": (table(TIMES, POSITIONS, KITTI[:, :, :3]), {"columns": "t,x,y,z,3x3"}),
    "flagged cells": (
        table(KITTI.swapaxes(1, 2)),
        {"columns": ",".join(f"m{i}{j}" for j in range(4) for i in range(3)), **RATE},
    ),
    "vins": (table(NANOSECONDS, POSITIONS, WXYZ, "", decimals=5), {}),
    "vins with velocity": (table(NANOSECONDS, POSITIONS, WXYZ, POSITIONS, "", decimals=5), {}),
    "vins from a spreadsheet": (
        table([f"{n}.0" for n in NANOSECONDS], POSITIONS, WXYZ, decimals=5),
        {},
    ),
    "euroc without its header": (table(NANOSECONDS, POSITIONS, WXYZ, KITTI[:, :, :3]), {}),
    "vins in a simulation": (table(SIMULATED, POSITIONS, WXYZ, "", decimals=5), {}),
    "vins with velocity in a simulation": (
        table(SIMULATED, POSITIONS, WXYZ, POSITIONS, "", decimals=5),
        {},
    ),
    "vins with velocity in seconds": (table(TIMES, POSITIONS, WXYZ, POSITIONS, "", decimals=5), {}),
    "openvins": (
        table(TIMES, XYZW, POSITIONS, KITTI, header=["# timestamp(s) q p v bg ba cam_imu_dt"]),
        {},
    ),
    "4x4 in four lines": (blocks(MATRICES), RATE),
    "4x4 by columns in four lines": (blocks(MATRICES.swapaxes(1, 2), [[]]), RATE),
    "3x4 in three lines": (blocks(KITTI), RATE),
    "orb-slam3": (table([f"{each}.000000" for each in NANOSECONDS], POSITIONS, XYZW), {}),
    "colmap": (colmap(0), RATE),
    "colmap with a point": (colmap(1), RATE),
    "colmap with many points": (colmap(400), RATE),
    "colmap without its header": (colmap(3, header=False), RATE),
    "motive": (wand("Quaternion"), {}),
    "motive in millimetres": (wand("Quaternion", "Millimeters", 1000), {}),
    "motive xyz": (wand("XYZ"), {}),
    "motive yzx": (wand("YZX", "Centimeters", 100), {}),
    "motive flagged": (wand("XYZ", "Millimeters", 1000), {"columns": "_,t,rx,ry,rz,x,y,z"}),
    "rosbag": (table(ARRIVALS, "", FRAMES, "", SECONDS, FRACTIONS, *ODOMETRY, header=[NESTED]), {}),
    "rosbag without stamps": (
        table(NANOSECONDS, "", FRAMES, "", "0", "0", *ODOMETRY, header=[NESTED]),
        {},
    ),
    "bagpy": (
        table(
            TIMES * 2,
            FRAMES,
            SECONDS,
            FRACTIONS,
            "map",
            POSITIONS,
            XYZW,
            POSITIONS * 2,
            header=[BAGPY],
        ),
        {},
    ),
    "rostopic": (table(ARRIVALS, NANOSECONDS, "base", POSITIONS, XYZW, header=[TF]), {}),
    "rostopic in a simulation": (
        table(ARRIVALS, SIMULATED, "base", POSITIONS, XYZW, header=[TF]),
        {},
    ),
    "rostopic with only arrivals": (
        table(SIMULATED, "0", "base", POSITIONS, XYZW, header=[TF]),
        {},
    ),
    "ros2 with covariance": (table(SECONDS, FRACTIONS, "map", POSITIONS, XYZW, *"0" * 36), {}),
    "flagged sec and nanosec": (
        table(FRACTIONS, POSITIONS, XYZW, SECONDS),
        {"columns": "nanosec,x,y,z,qx,qy,qz,qw,sec"},
    ),
    "ros2 echo": (table(SECONDS, FRACTIONS, "map", POSITIONS, XYZW), {}),
}
WAYS = {
    "commas": lambda rows: text_of(rows).encode(),
    "tabs and CRLF": lambda rows: text_of(rows, "\t").replace("\n", "\r\n").encode(),
    "bars and CR": lambda rows: text_of(rows, "|").replace("\n", "\r").encode("utf-8-sig"),
    "semicolons in UTF-16": lambda rows: text_of(rows, ";").encode("utf-16"),
    "decimal commas": lambda rows: text_of(
        [[c.replace(".", ",") if c[-1:].isdigit() else c for c in row] for row in rows], ";"
    ).encode("cp1252"),
    "spaces, packed": lambda rows: gzip.compress(text_of(rows, " ").encode()),
}
# Spaces cannot mark an empty cell.
CASES = [
    (kind, way)
    for kind in KINDS
    for way in WAYS
    if not (way.startswith("spaces") and kind.startswith(("motive", "rosbag")))
]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="log.txt"):
        content = text_of(content) if isinstance(content, list) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def assert_true_poses(asset):
    position, rotation = (channel.curve for channel in asset.clips[0].channels[:2])
    np.testing.assert_allclose(position.times, TIMES, atol=1e-9)
    np.testing.assert_allclose(position(TIMES), POSITIONS, atol=1e-5)
    assert (Rotation.from_quat(rotation(TIMES)) * TURNS.inv()).magnitude().max() < 3e-5


@pytest.mark.parametrize(("kind", "way"), CASES)
def test_every_kind_gives_the_same_poses_however_it_was_saved(saved, kind, way):
    rows, options = KINDS[kind]
    with warnings.catch_warnings(action="ignore"):
        asset = read(saved(WAYS[way](rows)), **options)
    assert_true_poses(asset)
    assert bool(asset.skipped) == kind.startswith(("vins", "euroc")), asset.skipped


@pytest.mark.parametrize(
    ("rows", "remedy"),
    [
        (table(NANOSECONDS, POSITIONS, XYZW, ""), "t,x,y,z,qx,qy,qz,qw"),
        (table(NANOSECONDS, POSITIONS, XYZW, POSITIONS), "t,x,y,z,qx,qy,qz,qw"),
        (table(TIMES, POSITIONS, WXYZ, "", decimals=5), "t,x,y,z,qw,qx,qy,qz"),
        (table(NANOSECONDS, POSITIONS, WXYZ), "t,x,y,z,qw,qx,qy,qz"),
        (
            table(TIMES, "3", XYZW, POSITIONS, header=["t,n,q0,q1,q2,q3,x,y,z"]),
            "t,_,qx,qy,qz,qw,x,y,z",
        ),
    ],
)
def test_a_guessed_order_names_the_flag_that_corrects_it(saved, rows, remedy):
    with pytest.warns(EngineWarning, match=f"guessed .* --columns {remedy}$"):
        read(saved(rows))
    assert_true_poses(read(saved(rows), columns=remedy))


def nerf(matrices=MATRICES, **fields):
    frames = [
        {"file_path": f"./train/r_{n}", "transform_matrix": matrices[n].tolist()}
        | {name: values[n] for name, values in fields.items()}
        for n in range(COUNT)
    ]
    random.Random(0).shuffle(frames)
    return json.dumps({"camera_angle_x": 0.69, "frames": frames}, indent=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (nerf(), RATE),
        (nerf(KITTI), RATE),
        (nerf(time=TIMES.tolist(), file_path=["a"] * COUNT), {}),
        (nerf(timestamp=list(map(int, NANOSECONDS))), {}),
    ],
    ids=["4x4", "3x4", "times", "stamps"],
)
def test_nerf_frames_are_in_the_order_of_their_times_or_names(saved, text, options, encoding):
    data = text.replace("\n", "\r\n").encode(encoding)
    assert_true_poses(read(saved(data, "transforms.json"), **options))


def test_a_rate_says_that_it_replaces_the_times_of_nerf_frames(saved):
    text = nerf(time=(TIMES / TIMES[-1]).tolist(), file_path=["a"] * COUNT)
    with pytest.warns(EngineWarning, match="in place of their `time`"):
        assert_true_poses(read(saved(text, "t.json"), rate=4))


def positions_of(asset):
    return asset.clips[0].channels[0].curve


@pytest.mark.parametrize("damage", [None, [1, 2], [[None] * 4] * 4])
def test_a_nerf_frame_without_a_matrix_costs_only_itself(saved, damage):
    frames = json.loads(nerf())["frames"]
    lost = int(frames[3]["file_path"].rpartition("_")[2])
    frames[3]["transform_matrix"] = damage
    with pytest.warns(EngineWarning, match=r"skipped .*\(frames 4, 13\)"):
        asset = read(saved(json.dumps({"frames": [*frames, None]}), "t.json"), rate=4)
    assert positions_of(asset).times.tolist() == np.delete(TIMES, lost).tolist()
    np.testing.assert_allclose(positions_of(asset).values, np.delete(POSITIONS, lost, axis=0))


@pytest.mark.parametrize(
    "stems",
    [
        ["9.5", "83", "83.05252", "83.1", "83.15308", "83.22", "100.0"],
        ["a/83.125", "a/83.25", "a/83.5", "b/1.5"],
        ["shot1.2", "shot1.9", "shot1.10", "shot2.1"],
    ],
)
def test_pictures_are_ordered_by_the_numbers_in_their_names(saved, stems):
    pictures = [(n, f"{stem}.png") for n, stem in enumerate(stems)][::-1]
    frames = [
        {"file_path": name, "transform_matrix": [1, 0, 0, n, 0, 1, 0, 1, 0, 0, 1, 0]}
        for n, name in pictures
    ]
    images = "".join(f"1 1 0 0 0 {-n} 1 0 1 {name}\n\n" for n, name in pictures)
    for file in saved(json.dumps({"frames": frames}), "t.json"), saved(images):
        assert positions_of(read(file, rate=1)).values[:, 0].tolist() == list(range(len(stems)))


@pytest.mark.parametrize("header", [[], ["t,x,y,z,qx,qy,qz,qw"], ["frame,x,y,z,qx,qy,qz,qw"]])
@pytest.mark.parametrize("stamps", [SECONDS, [second[-1] for second in SECONDS]])
def test_a_rate_keeps_the_rows_whose_stamps_repeat(saved, header, stamps):
    with pytest.warns(EngineWarning, match="spaced all the rows evenly"):
        assert_true_poses(read(saved(table(stamps, POSITIONS, XYZW, header=header)), rate=4))


def test_a_rate_does_not_take_stamps_for_frames(saved):
    with pytest.warns(EngineWarning, match="--rate is unused"):
        assert_true_poses(read(saved(table(TIMES, POSITIONS, XYZW)), rate=30))


def test_an_unread_quaternion_is_named_with_its_flag(saved):
    rows = table(SECONDS, FRACTIONS, POSITIONS, "0.5", XYZW, header=["sec,nanosec,x,y,z,k,a,b,c,d"])
    flag = "sec,nanosec,x,y,z,_,qx,qy,qz,qw"
    with pytest.warns(EngineWarning, match=f"columns 7 to 10 .* --columns {flag}, or"):
        read(saved(rows))
    assert_true_poses(read(saved(rows), columns=flag))
    assert not read(saved(table(TIMES, POSITIONS, *"0010", header=["t,x,y,z,a,b,c,d"]))).skipped


def test_a_lost_line_costs_one_4x4_matrix_and_refuses_3x4_ones(saved):
    rows = blocks(MATRICES)
    del rows[11]
    with pytest.warns(EngineWarning, match=r"no part of a matrix \(lines 9-11\)"):
        values = positions_of(read(saved(rows), rate=4)).values
    np.testing.assert_allclose(values, np.delete(POSITIONS, 2, axis=0), atol=1e-8)
    with pytest.raises(EngineError, match="one is missing or damaged"):
        read(saved(blocks(KITTI)[:-1]), rate=4)


def test_the_first_motive_body_answers_to_its_own_name(saved, tmp_path):
    bodies = [("Rigid Body", "Wand", XYZW, POSITIONS), ("Rigid Body", "Box", XYZW, POSITIONS + 1)]
    take, out = saved(motive(bodies)), tmp_path / "out.txt"
    assert info(take)["pose_name"] == "Wand"
    with pytest.warns(EngineWarning, match="the first body, Wand, is written"):
        export(take, out)
    for source in (take, load(take)):
        export(source, out, entity="Wand", at=TIMES)
        np.testing.assert_allclose(np.loadtxt(out)[:, 1:4], POSITIONS, atol=1e-6)


def test_the_scale_of_a_matrix_is_left_out_with_a_warning(saved):
    with pytest.warns(EngineWarning, match=r"scale of matrices \(frames 1-12\)"):
        assert_true_poses(read(saved(nerf(MATRICES * (3, 3, 3, 1)), "t.json"), rate=4))


def test_matrices_that_are_no_poses_are_skipped_by_line(saved):
    matrices = KITTI.copy()
    matrices[2], matrices[5, :, 0], matrices[7] = 0, -matrices[5, :, 0], np.nan
    with pytest.warns(EngineWarning, match=r"no rotation \(lines 3, 6\).*cells \(line 8\)"):
        curve = read(saved(table(matrices)), rate=4).clips[0].channels[0].curve
    assert curve.times.tolist() == np.delete(TIMES, [2, 5, 7]).tolist()


def test_motive_gives_an_entity_to_each_body_and_each_has_its_own_gaps(saved):
    seen = np.where((TIMES > 0.6)[:, None], POSITIONS + 1, np.nan)
    bodies = [
        ("Bone", "Ann:Hip", XYZW, POSITIONS + 2),
        ("Rigid Body", "Unseen", XYZW * np.nan, POSITIONS * np.nan),
        ("Rigid Body", "Wand", XYZW, POSITIONS),
        ("Rigid Body", "Box", XYZW + 0 * seen[:, :1], seen),
        ("Marker", "Unlabeled 1001", None, POSITIONS),
    ]
    with pytest.warns(EngineWarning, match=r"Unseen: no row.*Box: skipped .*\(lines 8-10\)"):
        scene = load(saved(motive(bodies)))
    scene.seek(1)
    for offset, name in enumerate(["pose", "Box", "Ann:Hip"]):
        where = scene.get(scene.find(name), "translation")
        np.testing.assert_allclose(where, POSITIONS[4] + offset, atol=1e-6)


def test_a_take_of_markers_alone_plays_the_labelled_ones(saved):
    markers = [("Marker", name, None, POSITIONS) for name in ("Unlabeled 7", "A:Toe", "A:Heel")]
    asset = read(saved(motive(markers)))
    assert [node.name for node in asset.nodes if node.name] == ["pose", "A:Heel"]


def test_the_frames_of_a_tf_topic_are_not_mixed_silently(saved):
    rows = table(ARRIVALS, NANOSECONDS, ["base", "arm"] * 6, POSITIONS, XYZW, header=[TF])
    with pytest.warns(EngineWarning, match=r"several frames as one pose \(arm, base\)"):
        read(saved(rows))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (table(KITTI), {}, "line 1: .*--rate"),
        (table(FRAMES, KITTI), {}, "line 1: .*--rate"),
        (blocks(MATRICES), {}, "line 1: .*4x4 matrices of 4 lines.*--rate"),
        (table(KITTI), {"columns": "nanosec,x"}, "nanosec without sec"),
        (colmap(1), {}, "line 2: .*--rate"),
        (table(KITTI + 1), RATE, "12 columns of numbers.*--columns"),
        (table(-KITTI), {"columns": "3x4", **RATE}, "line 1: no matrix holds a rotation"),
        (table(KITTI), {"columns": "3x3,m03"}, "3x4 matrix lacks m13, m23"),
        (table(KITTI, "1"), {"columns": "3x4,x"}, "both a 3x4 matrix and x"),
        (motive([("Bone", "Hip", XYZW, POSITIONS)], space="Local"), {}, "relative to their"),
        (wand("XYZ", "Furlongs"), {}, "line 1: .*length unit"),
        (nerf(), {}, "no times; give their --rate"),
        (nerf()[:-40], RATE, r"line \d+: not JSON"),
        ('{"frames": [{"transform_matrix": [1, 2]}]}', RATE, "frame 1: it has no `transform_m"),
        ('{"asset": {}}', RATE, "no list of `frames`"),
    ],
    ids=range(15),
)
def test_what_cannot_be_read_is_named(saved, content, options, cause):
    with pytest.raises(EngineError, match=cause):
        read(saved(content, "log.json" if isinstance(content, str) else "log.txt"), **options)


def test_damaged_bytes_give_a_scene_or_an_error_that_names_the_file(saved):
    chance = random.Random(0)
    texts = [(text_of(rows), "log.txt") for rows, options in KINDS.values() if not options]
    for text, name in [*texts, (nerf(time=TIMES.tolist()), "log.json")] * 3:
        data = bytearray(text.encode())
        for _ in range(chance.randint(1, 12)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 4)] = bytes([chance.choice(b'\0\n\t ,;"(.-:e9#\xff')])
        assert_handled(saved(bytes(data), name))


HALF = 0.5**0.5


@pytest.mark.parametrize(
    ("name", "rate", "position", "rotation"),
    [
        ("colmap.txt", 1, (2, 0, 0), (0, -HALF, 0, HALF)),
        ("colmap_points.txt", 1, (2, 0, 0), (0, -HALF, 0, HALF)),
        ("kitti.txt", 1, (1, 0, 2), (0, HALF, 0, HALF)),
        ("transforms.json", 1, (2, 0, 0), (0, 0, 0, 1)),
        ("motive.csv", None, (2, 1, 0), (0, 0, 0, 1)),
        ("rosbag_nested.csv", None, (2, 0, 0), (0, 0, 0, 1)),
        ("vins.csv", None, (2, 0, 0), (0, 0, HALF, HALF)),
        ("vins_velocity.csv", None, (2, 0, 0), (0, 0, HALF, HALF)),
    ],
)
def test_logs_of_two_or_three_rows_end_at_their_last_pose(name, rate, position, rotation):
    with warnings.catch_warnings(action="ignore"):
        asset = read(Path(__file__).parent / "logs" / name, rate=rate)
    moving, turning = (channel.curve(1) for channel in asset.clips[0].channels)
    np.testing.assert_allclose([*moving, *turning], [*position, *rotation], atol=1e-5)
    assert ("--columns" in "".join(asset.skipped)) == name.startswith("vins")
