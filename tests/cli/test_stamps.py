"""A log's own clock, through converting, editing and showing two logs together."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import EngineError, EngineWarning, Material, export, load, read
from engine.view import view_of

WALKER = Path(__file__).parents[2] / "scenes/data/walker.glb"
FIRST = Decimal("1305031098.665900123")
STAMPS = [FIRST + Decimal(n * 100_000_007 + n % 3 * 1234).scaleb(-9) for n in range(80)]


def save(path, stamps=STAMPS):
    """A body that moves along y at 1 m/s by the stamps' clock, while it weaves and turns."""
    times = np.array([float(stamp - FIRST) for stamp in stamps])
    turns = Rotation.from_rotvec(np.outer(np.sin(times), (0.1, 0.2, 1))).as_quat()
    poses = np.column_stack([np.sin(times), times, 0 * times + 2, turns])
    rows = zip(stamps, poses, strict=True)
    path.write_text("".join(f"{stamp} {' '.join(map(str, pose))}\n" for stamp, pose in rows))
    return path


@pytest.fixture
def log(tmp_path):
    return save(tmp_path / "estimate.txt")


@pytest.fixture
def convert(keyframe, tmp_path):
    """Gives the stamps as text, and the poses."""

    def run(file, *flags, name="clean.tum"):
        status, _, messages = keyframe("convert", file, "-o", tmp_path / name, *flags)
        assert status == 0, messages
        lines = (tmp_path / name).read_text().replace(",", " ").splitlines()[1:]
        rows = np.array([line.split() for line in lines])
        return rows[:, 0].tolist(), rows[:, 1:].astype(float)

    return run


@pytest.mark.parametrize(
    "stamps",
    [
        list(map(str, STAMPS)),
        ["1305031098.6659", "1305031098.6758", "1305031099.0000"],
        ["1700000000.999999999", "1700000001.000000002", "1700086400.000000001"],
        ["0.000000", "0.103736", "0.207338"],
        ["12.033333333333", "12.066666666667"],
        ["-1.25", "-0.25", "0.50"],
        ["3", "4", "6"],
    ],
)
def test_tum_keeps_the_stamps_to_the_digit(convert, tmp_path, stamps):
    (tmp_path / "in.csv").write_text("time [s],x,y,z\n" + "".join(f"{s},1,2,3\n" for s in stamps))
    assert convert(tmp_path / "in.csv")[0] == stamps


NOON = int(datetime(2024, 3, 1, 12, tzinfo=UTC).timestamp())
TICKS = (datetime(2024, 3, 1, 12) - datetime(1, 1, 1)).days * 86400 + 12 * 3600


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("14036365797635555{}4", "1403636579.7635555{}4"),
        ("17000000001{}5", "1700000000.1{}5"),
        (f"{TICKS}12345{{}}7", f"{NOON}.12345{{}}7"),
        ("2024-03-01T13:00:00.{}5+01:00", f"{NOON}.{{}}5"),
        ("01:00:02.{}5", "3602.{}5"),
    ],
)
def test_other_stamps_become_seconds(convert, tmp_path, written, seconds):
    rows = "".join(f"{written.format(n)},1,2,3\n" for n in (1, 2))
    (tmp_path / "in.csv").write_text(f"t,x,y,z\n{rows}")
    assert convert(tmp_path / "in.csv")[0] == [seconds.format(n) for n in (1, 2)]


def test_csv_counts_from_zero_and_the_flag_chooses(convert, log):
    elapsed = [f"{stamp - FIRST:.9f}" for stamp in STAMPS]
    assert convert(log, name="a.csv")[0] == convert(log, "--stamps", "zero")[0] == elapsed
    assert convert(log, "--stamps", "keep", name="a.csv")[0] == list(map(str, STAMPS))


@pytest.mark.parametrize(
    "flags",
    [
        "--smooth",
        "--reduce",
        "--up z",
        "--entity pose",
        "--start 2 --end 5",
        "--trim 2:5",
        "--trim 2:5 --rotation euler",
        "--trim 2:5 --reduce",
    ],
)
def test_edited_rows_keep_their_stamps(convert, log, flags):
    texts, poses = convert(log, *flags.split())
    stamps = list(map(Decimal, texts))
    ends = {FIRST + 2, FIRST + 5} if "trim" in flags else set()
    assert set(stamps) - set(STAMPS) == ends
    along = -poses[:, 2] if "up" in flags else poses[:, 1]
    np.testing.assert_allclose(along, [float(stamp - FIRST) for stamp in stamps], atol=1e-4)
    if "reduce" not in flags:
        assert len(stamps) == (30 + len(ends) if "5" in flags else len(STAMPS))


def test_resampled_rows_count_from_the_first_stamp(convert, log):
    texts, _ = convert(log, "--fps", 4, "--end", 1)
    assert list(map(Decimal, texts)) == [FIRST + Decimal(n) / 4 for n in range(5)]


def test_a_retimed_log_has_no_stamps_to_keep(log, tmp_path):
    with pytest.warns(EngineWarning, match="no stamps to keep"):
        export(log, tmp_path / "out.tum", reverse=True, stamps="keep")
    assert np.loadtxt(tmp_path / "out.tum")[0, 0] == 0
    with pytest.raises(EngineError, match="`stamps` applies only when writing a pose log"):
        export(log, tmp_path / "out.glb", stamps="keep")


def test_info_and_the_asset_give_the_first_stamp(keyframe, log):
    assert read(log).first_stamp == FIRST
    assert read(log, trim=(0.1, None), up="z").first_stamp == FIRST + Decimal("0.1")
    assert read(WALKER).first_stamp is None
    assert str(FIRST) in keyframe("info", log)[1]
    assert json.loads(keyframe("info", log, "--format", "json")[1])["first_stamp"] == str(FIRST)


def bodies(scene):
    return [entity for entity in scene.entities if scene.name_of(entity) == "pose"]


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(("wrap", "laps"), [(None, 0), ("loop", 2)])
def test_two_logs_are_in_step_and_both_turned(log, tmp_path, swapped, wrap, laps):
    later = save(tmp_path / "later.txt", [stamp + Decimal("3.5") for stamp in STAMPS])
    first, second = (later, log) if swapped else (log, later)
    scene = load(first, with_=second, up="z", wrap=wrap)
    assert scene.duration == pytest.approx(3.5 + float(STAMPS[-1] - FIRST))
    scene.seek(5 + laps * scene.duration)
    places = scene.world_matrices(bodies(scene))[:, :3, 3]
    np.testing.assert_allclose(places, [(np.sin(5), 2, -5)] * 2, atol=1e-4)


def test_two_logs_have_different_colours(log):
    scene = load(log, with_=log)
    balls = [view_of(scene).record(scene.children_of(body)[1]) for body in bodies(scene)]
    assert len({tuple(ball.parts[Material].color) for ball in balls}) == 2


def test_the_later_of_two_logs_still_converts_with_its_own_stamps(convert, log, tmp_path):
    later = save(tmp_path / "later.txt", STAMPS[35:])
    assert convert(later, "--with", log)[0] == list(map(str, STAMPS[35:]))


@pytest.mark.parametrize("flags", [[], ["--fps", 4], ["--start", 1]])
def test_a_second_log_changes_nothing_that_is_written(convert, log, tmp_path, flags):
    later = save(tmp_path / "later.txt", STAMPS[35:])
    alone = convert(later, *flags, name="a.csv")[0]
    assert float(alone[0]) == pytest.approx(1.1 if "--start" in flags else 0, abs=1e-3)
    assert convert(later, "--with", log, *flags, name="a.csv")[0] == alone
    assert convert(later, "--with", log, *flags, "--stamps", "zero")[0] == alone


@pytest.mark.parametrize("options", [{"axes": "unity"}, {"columns": "t,_,y,z,qx,qy,qz,qw"}])
def test_logs_with_the_same_columns_get_the_same_flags(log, tmp_path, options):
    scene = load(log, with_=save(tmp_path / "twin.txt"), **options)
    scene.seek(1)
    x = -np.sin(1) if "axes" in options else 0
    np.testing.assert_allclose(scene.world_matrices(bodies(scene))[:, 0, 3], [x, x], atol=1e-4)


def test_a_log_with_other_columns_is_read_without_the_flags(log, tmp_path):
    (other := tmp_path / "other.csv").write_text(f"t,x,y,z\n{FIRST},7,0,0\n{FIRST + 1},7,0,0\n")
    with pytest.warns(EngineWarning, match="other columns .* without `axes`"):
        scene = load(log, with_=other, axes="unity")
    assert scene.world_matrices(bodies(scene))[0, 0, 3] == 7


@pytest.mark.parametrize("numbered", [True, False])
def test_logs_of_frames_are_in_step(tmp_path, numbered):
    rows = [f"1 0 0 {n} 0 1 0 0 0 0 1 0\n" for n in range(20)]
    framed = [f"{n} {row}" for n, row in enumerate(rows)]
    (tmp_path / "all.txt").write_text("".join(framed if numbered else rows))
    (tmp_path / "late.txt").write_text("".join(framed[10:]))
    scene = load(tmp_path / "late.txt", with_=tmp_path / "all.txt", rate=10)
    scene.seek(1.5)
    np.testing.assert_allclose(scene.world_matrices(bodies(scene))[:, 0, 3], 15, atol=1e-5)
    assert read(tmp_path / "late.txt", rate=10).first_stamp is None


def test_a_clip_carries_its_stamps_through_its_edits(log, tmp_path):
    def stamps(clip):
        export(asset.with_clips(clip), tmp_path / "out.txt", clip=1)
        lines = (tmp_path / "out.txt").read_text().splitlines()[1:]
        return [Decimal(line.split()[0]) for line in lines]

    asset = read(log)
    clip = asset.clips[0]
    assert stamps(clip.trimmed(0.036, None)) == [FIRST + Decimal("0.036"), *STAMPS[1:]]
    assert stamps(clip.trimmed(1).smoothed().trimmed(1)) == [FIRST + 2, *STAMPS[20:]]
    assert stamps(read(save(tmp_path / "later.txt", STAMPS[35:])).clips[0]) == STAMPS[35:]
    assert stamps(clip.retimed(3))[0] == stamps(clip.reversed().trimmed(1))[0] == 0


@pytest.mark.parametrize("flags", ["--start {}", "--start {} --fps 5", "--trim {}:"])
def test_a_stamp_given_as_a_time_is_explained(keyframe, log, tmp_path, flags):
    given = flags.format(int(FIRST) + 2).split()
    status, _, messages = keyframe("convert", log, "-o", tmp_path / "out.txt", *given)
    assert (status, "times count from 0" in messages, "7.9" in messages) == (2, True, True)


def test_logs_that_never_overlap_both_start_at_zero(log, tmp_path):
    (tmp_path / "other.csv").write_text("t,x,y,z\n0,0,0,0\n1,1,0,0\n")
    with pytest.warns(EngineWarning, match="never overlap"):
        assert load(log, with_=tmp_path / "other.csv").duration < 8


def test_a_second_log_without_times_takes_the_rate(tmp_path):
    (kitti := tmp_path / "00.txt").write_text("1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 4 0 1 0 0 0 0 1 0\n")
    scene = load(kitti, with_=kitti, rate=2)
    scene.seek(0.25)
    assert scene.world_matrices(bodies(scene))[:, 0, 3].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("columns", "options", "ahead"),
    [
        ("t,x,y,z,ry", {}, (0.5, 0, 0.75**0.5)),
        ("t,x,y,z,ry", {"forward": "-z"}, (-0.5, 0, -(0.75**0.5))),
        ("t,x,y,z,rz", {"up": "z"}, (0.75**0.5, 0, -0.5)),
        ("t,x,y,z", {}, (1, 0, 0)),
    ],
)
def test_a_model_rides_upright_in_place_of_the_marker(tmp_path, columns, options, ahead):
    (tmp_path / "log.csv").write_text("0,0,0,0,30\n4,8,0,0,30\n")
    scene = load(tmp_path / "log.csv", columns=columns, model=WALKER, **options)
    scene.seek(1)
    world = scene.world_matrices([scene.find("model")])[0, :3]
    np.testing.assert_allclose(world[:, 1:].T, [(0, 1, 0), ahead, (2, 0, 0)], atol=1e-6)
    assert scene.children_of(scene.find("pose")) == [scene.parent_of(scene.find("model"))]


def test_only_a_log_takes_a_model():
    with pytest.raises(EngineError, match="`model` rides a pose log"):
        load(WALKER, model=WALKER)
