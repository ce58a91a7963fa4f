"""An output that is also an input."""

import shutil
from pathlib import Path

import pytest

from engine import EngineWarning, export, load, read
from tests.files import make_link

DATA = Path(__file__).parents[2] / "scenes/data"
LOG = "t,x,y,z,battery\n5,0,0,0,3.7\n6,1,0,0,3.6\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "walker.glb", "a.glb")
    shutil.copy(DATA / "stroll.bvh", "a.bvh")
    for name in ("a.csv", "b.csv"):
        Path(name).write_text(LOG)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("a.glb --clip 1", "a.glb"),
        ("a.glb --trim 0:0.5", "a.glb"),
        ("a.glb --end 0.5", "a.glb"),
        (f"a.glb --onto {DATA / 'stout.glb'}", "a.glb"),
        (f"a.glb a.bvh --onto {DATA / 'stout.glb'}", "a.glb"),
        ("a.csv --model a.glb", "a.glb"),
        ("a.bvh --fps 5", "a.bvh"),
        ("a.csv", "a.csv"),
        ("a.csv --with b.csv", "b.csv"),
        ("a.csv --then b.csv", "b.csv"),
    ],
    ids=range(10),
)
def test_the_input_is_first_kept_under_another_name(keyframe, arguments, name):
    before, kept = Path(name).read_bytes(), name.replace(".", ".original.")
    status, _, messages = keyframe("convert", *arguments.split(), "-o", Path(name).absolute())
    assert (status, f"first kept as {kept}" in messages) == (0, True), messages
    assert Path(kept).read_bytes() == before != Path(name).read_bytes()


def test_an_earlier_copy_is_not_replaced_and_a_link_is_seen_through(keyframe):
    make_link(Path("link.glb"), "a.glb")
    keyframe("convert", "a.glb", "--clip", 1, "-o", "a.glb")
    keyframe("convert", "a.glb", "--duration", 9, "-o", "link.glb")
    first, second, last = map(read, ("a.original.glb", "a.original-2.glb", "a.glb"))
    assert len(first.clips) == len(read(DATA / "walker.glb").clips) > 1
    assert [clip.duration for clip in second.clips] == [first.clips[1].duration]
    assert last.clips[0].duration == pytest.approx(9)


@pytest.mark.parametrize(
    "arguments",
    [
        "a.glb -o a.glb",
        "a.bvh --onto a.glb -o a.glb",
        "a.bvh a.bvh --onto a.glb -o a.glb",
        "a.csv -o b.csv",
    ],
)
def test_no_copy_is_made_where_no_input_loses_anything(keyframe, arguments):
    assert keyframe("convert", *arguments.split())[0] == 0
    assert not list(Path().glob("*original*"))


@pytest.mark.parametrize(
    ("source", "options", "name"),
    [
        (lambda: read("a.glb"), {"clip": 1}, "a.glb"),
        (lambda: read("a.glb", trim=(0, 0.5)), {}, "a.glb"),
        (lambda: load("a.glb"), {}, "a.glb"),
        (lambda: read("a.bvh").clips[0].trimmed(0, 0.5), {}, "a.bvh"),
        (lambda: read("b.csv").with_clips(read("a.csv").clips[0]), {}, "a.csv"),
    ],
)
def test_what_was_read_earlier_remembers_its_file(source, options, name):
    before, made = Path(name).read_bytes(), source()
    with pytest.warns(EngineWarning, match="first kept as"):
        export(made, name, **options)
    assert Path(name.replace(".", ".original.")).read_bytes() == before
    # The file that is there now is not the one that was read.
    export(made, name, **options, end=0.25)
    assert len(list(Path().glob("*original*"))) == 1


def test_an_asset_that_only_gained_a_clip_needs_no_copy():
    asset = read("a.glb")
    export(asset.with_clips(asset.clips[0].reversed()), "a.glb")
    assert len(read("a.glb").clips) == len(asset.clips) + 1
    assert not list(Path().glob("*original*"))


def test_a_picture_does_not_destroy_a_texture(keyframe):
    assert keyframe("render", "a.csv", "--size", "8x8", "-o", "skin.png")[0] == 0
    before = Path("skin.png").read_bytes()
    Path("box.wrl").write_text(
        "#VRML V2.0 utf8\n"
        'Shape { geometry Box {} appearance Appearance { texture ImageTexture { url "skin.png" }}}'
    )
    assert keyframe("render", "box.wrl", "--size", "16x16", "-o", "skin.png")[0] == 0
    assert Path("skin.original.png").read_bytes() == before
