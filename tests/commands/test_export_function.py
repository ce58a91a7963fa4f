import numpy as np
import pytest

from engine import EngineError, export, read
from tests.display import ROOT

WALKER = ROOT / "scenes" / "data" / "walker.glb"


@pytest.mark.parametrize("ending", ["csv", "tsv", "txt", "tum", "glb", "gltf"])
def test_a_file_and_its_asset_give_the_commands_output(keyframe, log, tmp_path, ending):
    theirs, ours = tmp_path / f"command.{ending}", tmp_path / f"function.{ending}"
    flags = "--up z --smooth --reduce 0.01,2 --duration 6 --end 4"
    assert keyframe("convert", log, "-o", theirs, *flags.split())[0] == 0
    options = {"up": "z", "smooth": True, "reduce": (0.01, 2)}
    for source, keywords in [
        (log, {**options, "clip_duration": 6, "end": 4}),
        (read(log), {**options, "clip_duration": 6, "duration": 4}),
        (read(log, duration=6, **options), {"duration": 4}),
    ]:
        export(source, ours, **keywords)
        assert ours.read_bytes() == theirs.read_bytes()


def test_an_upright_log_keeps_float64(log, tmp_path):
    export(read(log, up="z"), tmp_path / "out.txt")
    x, y, z = np.loadtxt(log).T[1:4]
    np.testing.assert_allclose(np.loadtxt(tmp_path / "out.txt").T[1:4], [x, z, -y], 0, 1e-9)


def test_a_scene_is_sampled_and_left_as_it_was(busy, tmp_path):
    export(busy, tmp_path / "out.glb")
    export(busy, tmp_path / "out.txt", entity=busy.find("box"), start=0.5, duration=1, fps=4)
    rows = np.loadtxt(tmp_path / "out.txt")
    assert rows[:, :2].tolist() == [[0.5, 0], [0.75, 1], [1, -2], [1.25, -1]]


def test_duration_cuts_and_clip_duration_stretches(tmp_path):
    (file := tmp_path / "line.csv").write_text("t,x,y,z\n0,0,0,0\n2,8,0,0\n")
    for keyword, reached in (("duration", 4), ("clip_duration", 8)):
        export(file, tmp_path / "out.glb", interpolation="linear", **{keyword: 1})
        (clip,) = read(tmp_path / "out.glb").clips
        assert (clip.duration, clip.channels[0].curve(1)[0]) == (1, reached)


def test_all_clips_are_kept_unless_one_is_chosen(tmp_path):
    names = [clip.name for clip in read(WALKER).clips]
    for keywords, kept in [({}, names), ({"clip": 0}, names[:1]), ({"clip": names[1]}, names[1:2])]:
        export(WALKER, tmp_path / "out.glb", **keywords)
        assert [clip.name for clip in read(tmp_path / "out.glb").clips] == kept


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("a.glb", {"fps": 5}, "`fps` applies only when writing a pose log"),
        ("a.csv", {"tolerance": 1}, "`tolerance` applies only when writing glTF"),
        ("a.csv", {"duration": 1, "end": 2}, "cannot go with `end`"),
        ("a.csv", {"entity": "bax"}, "did you mean 'box'"),
        ("a.glb", {"clip_duration": 1}, "would change the Scene"),
    ],
)
def test_bad_keywords_write_nothing(busy, tmp_path, name, keywords, message):
    with pytest.raises(EngineError, match=message):
        export(busy, tmp_path / name, **keywords)
    assert not (tmp_path / name).exists()
