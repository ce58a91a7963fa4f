import random
import warnings

import numpy as np
import pytest

from engine import EngineError, EngineWarning
from engine.formats.poses.reading import read_log

STEPS = np.arange(6)
TIMES = STEPS * 0.125
POSITIONS = np.column_stack([1.5 + TIMES, -2.25 + TIMES / 2, 0.5 - TIMES])
QUATERNIONS = np.column_stack([0 * TIMES, np.sin(TIMES), 0 * TIMES, np.cos(TIMES)]).round(9)
HEADER = "t,x,y,z,qx,qy,qz,qw"
ROW = "{t},{x},{y},{z},{a},{b},{c},{w}"
REST = ROW[3:]
VECTORS = "{t};({x}, {y}, {z});({a}, {b}, {c}, {w})"


def saved(header=HEADER, row=ROW):
    lines = [header] if header else []
    for n, (x, y, z), (a, b, c, w) in zip(STEPS, POSITIONS, QUATERNIONS, strict=True):
        cells = {"x": x, "y": y, "z": z, "a": a, "b": b, "c": c, "w": w, "n": n, "t": TIMES[n]}
        cells |= {"ms": n * 125, "X": x * 1000, "Y": y * 1000, "Z": z * 1000}
        lines.append(row.format(**cells))
    return "\n".join(lines) + "\n"


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_log(path, **options)

    return run


ROS = ",".join(
    [f"field.pose.position.{a}" for a in "xyz"] + [f"field.pose.orientation.{a}" for a in "xyzw"]
)
FORMS = {
    "plain": saved(),
    "tum": saved("").replace(",", " "),
    "tum with comments": "# a run\n# timestamp tx ty tz qx qy qz qw\n"
    + saved("").replace(",", " "),
    "euroc": saved(
        "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], "
        "q_RS_y [], q_RS_z [], v_RS_R_x [m s^-1], v_RS_R_y [m s^-1], b_w_RS_S_x [rad s^-1]",
        "1520530397{ms:03}000001,{x},{y},{z},{w},{a},{b},{c},1,2,3",
    ),
    "ros": saved(
        f"%time,field.header.seq,field.header.stamp,field.header.frame_id,{ROS}",
        "7,{n},1520530397{ms:03}000000,map" + REST,
    ),
    "ros pairs": saved(f"header.stamp.sec,header.stamp.nanosec,{ROS}", "17,{ms}000000" + REST),
    "unity": saved("Time,PosX,PosY,PosZ,Rotation.x,Rotation.y,Rotation.z,Rotation.w"),
    "shuffled": saved("QW,Z,TIME,QX,X,QZ,Y,QY", "{w},{z},{t},{a},{x},{c},{y},{b}"),
    "vectors": saved("Time;HeadPosition;HeadRotation", VECTORS),
    "vectors between commas": saved("Time,Position,Rotation", VECTORS.replace(";", ",")),
    "vectors with decimal commas": saved("t;pos;rot", VECTORS).replace(".", ","),
    "quoted vectors": saved("t,pos,rot", '{t},"({x},{y},{z})","[{a} {b} {c} {w}]"'),
    "tabs": saved().replace(",", "\t"),
    "decimal commas": saved().replace(",", ";").replace(".", ","),
    "decimal commas and spaces": saved().replace(",", " ").replace(".", ","),
    "decimal commas between commas": saved().replace(",", ", ").replace(".", ","),
    "quoted": saved(row='"' + ROW.replace(",", '","') + '"').replace(".", ","),
    "sep line": "sep=;\n" + saved().replace(",", ";"),
    "trailing delimiter": saved().replace("\n", ",\n"),
    "titles and blanks": "Flight 12\nRate,120\n\n" + saved().replace("\n", "\n\n# note\n"),
    "extra columns": saved(f"label,{HEADER},battery", '"a, b",' + ROW + ",3.7"),
    "line break in text": saved(f"label,{HEADER}", '"one\ntwo",' + ROW),
    "units": saved("time_ms,x (mm),y (mm),z (mm),qx,qy,qz,qw", "{ms},{X},{Y},{Z},{a},{b},{c},{w}"),
    "units row": saved(f"{HEADER}\nms,mm,mm,mm,,,,", "{ms},{X},{Y},{Z},{a},{b},{c},{w}"),
    "two header rows": saved(",Position,,,Rotation,,,\nTime,X,Y,Z,X,Y,Z,W"),
    "utf-8 mark": saved().encode("utf-8-sig"),
    "utf-16": saved().replace("\n", "\r\n").encode("utf-16"),
    "code page": ("Caf\u00e9\n" + saved()).encode("cp1252"),
    "iso": saved(row="2024-03-01T12:00:07.{ms:03}+05:30" + REST),
    "iso with spaces": saved("", "2024-03-01 12:00:07.{ms:03}" + REST).replace(",", " "),
    "clock": saved(row="12:00:07.{ms:03}" + REST),
    "epoch s": saved(row="1700000000.{ms:03}" + REST),
    "epoch ms": saved(row="1700000000{ms:03}" + REST),
    "epoch us": saved(row="1700000000{ms:03}000" + REST),
    "epoch with exponent": saved(row="1.700000000{ms:03}e+09" + REST),
    "ticks": saved(row="63842303278{ms:03}0001" + REST),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_poses(read, form):
    pose = read(FORMS[form]).pose
    np.testing.assert_allclose(pose.times, TIMES, rtol=0, atol=1e-12)
    np.testing.assert_allclose(pose.positions, POSITIONS)
    np.testing.assert_allclose(pose.quaternions, QUATERNIONS)


@pytest.mark.parametrize(
    ("first", "second", "apart"),
    [
        ("1700000000.999999999", "1700000001.000000002", 3e-9),
        ("1700000000999999999", "1700000001000000002", 3e-9),
        ("2024-03-31T01:59:59.5+01:00", "2024-03-31T03:00:00+02:00", 0.5),
        ("23:59:59.5", "00:00:00.25", 0.75),
        ("01/02/2024 11:59:59 PM", "01/03/2024 12:00:01 AM", 2),
        ('"1,700,000,000.25"', '"1,700,000,001.5"', 1.25),
        ("-0.5", "0.25", 0.75),
    ],
)
def test_stamps_are_subtracted_exactly(read, first, second, apart):
    times = read(f"t,x,y,z\n{first},1,2,3\n{second},2,2,3\n").pose.times
    np.testing.assert_allclose(times, [0, apart], rtol=0, atol=1e-15)


def test_frames_follow_and_missing_axes(read):
    log = read("frame,x,y,ry,fx,fy,fz\n2,1,2,90,4,5,6\n5,1,3,80,4,5,7\n", rate=30)
    assert log.pose.times.tolist() == [0, 0.1]
    assert log.pose.positions[1].tolist() == [1, 3, 0]
    assert log.pose.euler_degrees[1].tolist() == [0, 80, 0]
    assert log.bodies["follow"].positions[1].tolist() == [4, 5, 7]


def test_roll_pitch_and_yaw_in_radians(read):
    log = read(f"t,yaw [rad],pitch [rad],roll [rad]\n0,{np.pi},0,{np.pi / 2}\n")
    assert (log.euler_order, log.pose.positions) == ("xyz", None)
    np.testing.assert_allclose(log.pose.euler_degrees, [[90, 0, 180]])


def test_flags_overrule_the_header(read):
    pose = read("t,x,y,z\n0,1,2,3\n500,4,5,6\n", columns="t,z,_,x", time_unit="ms").pose
    assert (pose.times[1], pose.positions[1].tolist()) == (0.5, [6, 0, 4])


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("0,1,2,3,4,5,6\n", "--columns"),
        ("0,1,2,3,40,50,60,70\n", "--columns"),
        ("frame,x,y,z\n1,1,2,3\n", "--rate"),
        ("t,x,y,z\n0,1,2,3\n16667,1,2,3\n", "--time-unit"),
        ("t,roll,pitch,yaw\n0,0.1,0.2,3\n", "radians or degrees"),
        ("t,left_x,left_y,right_x,right_y\n0,1,2,3,4\n", "--columns"),
        ("t,x,y,z\n0,5,1,5,2,5,3,5\n", "decimal mark"),
    ],
)
def test_ambiguity_names_the_line_and_the_remedy(read, text, flag):
    with pytest.raises(EngineError, match=rf"log\.csv, line \d+: .*{flag}"):
        read(text)


def test_repairs_share_one_warning(read):
    rows = ["0,9,1,1,0,0,0,1", "2,9.2,1,1,0,0,0,1", "1,8,1,1,0,0,0,1", "1,9.1,1,1,0,0,0,1"]
    rows += ["3,,1,1,0,0,0,1", "4,NaN,1,1,0,0,0,1", "5,9,1,1,0,0,0,0", "6,0,0,0,0,0,0,1", "7,9,1"]
    with pytest.warns(EngineWarning) as caught:
        log = read("\n".join([HEADER, *rows]))
    assert log.pose.positions[:, 0].tolist() == [9, 9.1, 9.2]
    assert log.skipped == tuple(str(warning.message) for warning in caught)
    for part in ("spare (line 10)", "cells (lines 6-7)", "lost (lines 8-9)", "wins (line 4)"):
        assert part in log.skipped[0]


def test_a_damaged_first_row_is_not_taken_for_a_title(read):
    with pytest.warns(EngineWarning, match=r"\(line 2\)"):
        log = read("t,x,y,z\n0,lost,lost,lost\n1,1,2,3\n2,1,2,4\n")
    assert len(log.pose.times) == 2


def test_passing_through_the_origin_is_not_lost_tracking(read):
    text = "t,x,y,z\n" + "".join(f"{n},{n - 3},0,0\n" for n in range(7))
    assert len(read(text).pose.times) == 7


def test_damaged_bytes_give_a_log_or_an_error_with_a_line(read):
    chance = random.Random(0)
    for form in [*FORMS.values()] * 5:
        data = bytearray(form if isinstance(form, bytes) else form.encode())
        for _ in range(chance.randint(1, 12)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 4)] = bytes([chance.choice(b'\0\n\t ,;"(.-:e9#\xff')])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", EngineWarning)
            try:
                pose, message = read(bytes(data)).pose, ""
            except EngineError as error:
                pose, message = None, str(error)
        if pose is None:
            assert "log.csv, line " in message
        else:
            assert (np.diff(pose.times) > 0).all()
            assert all(np.isfinite(part).all() for part in pose if part is not None)
