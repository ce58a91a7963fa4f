import base64
import io
import pickle
import re
import sys

import numpy as np
import pytest
from PIL import Image

from engine import EngineError, EngineWarning, load, read, render
from tests.display import require_opengl

SIZE = (80, 40)


@pytest.fixture(autouse=True)
def _opengl():
    require_opengl()


def middles(frames):
    """The column of the white box's middle in each frame."""
    return [np.flatnonzero(frame[20, :, 0]).mean() + 0.5 for frame in frames]


def test_one_time_gives_a_picture_and_several_give_a_stack(stage):
    one, several = (render(stage, at=at, size=SIZE) for at in (0.5, [0.75, 0.25, 0.5]))
    assert (one.shape, several.shape, one.dtype) == ((40, 80, 4), (3, 40, 80, 4), np.uint8)
    assert middles(several) == [50, 30, 40]
    assert (several[..., 3] == 255).all()
    np.testing.assert_array_equal(one, several[2])
    assert render(stage, at=np.array([0.5]), size=SIZE).shape == (1, 40, 80, 4)
    assert render(stage, at=0).shape == (720, 1280, 4)


@pytest.mark.parametrize(
    ("frames", "columns"),
    [(None, [20, 30, 40, 50]), (range(1, 3), [30, 40]), ((2, None), [40, 50]), ((None, 1), [20])],
)
def test_with_no_times_it_gives_the_frames_of_the_whole_scene(stage, frames, columns):
    assert middles(render(stage, fps=4, size=SIZE, frames=frames)) == columns


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--at 0.5 --press e --camera left", {"at": 0.5, "press": ["e"], "camera": "left"}),
        ("--at 0.3 --motion-blur 4 --camera 1", {"at": 0.3, "motion_blur": 4, "camera": 1}),
        ("--at 1.25 --wrap clamp --transparent", {"at": 1.25, "wrap": "clamp", "transparent": 1}),
        ("--sheet 3x2 --end 0.5", {"sheet": (3, 2), "end": 0.5}),
    ],
)
def test_the_array_and_the_file_are_the_commands(keyframe, stage, tmp_path, flags, keywords):
    theirs, ours = tmp_path / "command.png", tmp_path / "function.png"
    assert keyframe("render", stage, "-o", theirs, "--size", "80x40", *flags.split())[0] == 0
    assert render(stage, ours, size=SIZE, **keywords) is None
    assert ours.read_bytes() == theirs.read_bytes()
    with Image.open(theirs) as image:
        np.testing.assert_array_equal(render(stage, size=SIZE, **keywords), image.convert("RGBA"))


def test_an_asset_looks_like_its_file(log):
    options = {"at": 1, "size": SIZE, "smooth": True}
    picture = render(log, up="z", **options)
    assert picture[..., :3].std() > 5
    np.testing.assert_array_equal(render(read(log), up="z", **options), picture)
    np.testing.assert_array_equal(render(read(log, up="z"), **options), picture)


def test_a_path_is_played_but_a_scene_is_only_looked_at(stage, busy):
    played, seen = (render(s, at=[0.5, 1.25], size=SIZE, camera="left") for s in (stage, busy))
    assert middles(played) == middles(seen) == [60, 50]
    assert (played[1, 0, 0].tolist(), seen[1, 0, 0].tolist()) == ([0, 0, 255, 255], [0, 0, 0, 255])


def test_a_scene_survives_a_failed_render(busy, tmp_path):
    with pytest.raises(EngineError, match="no folder"):
        render(busy, tmp_path / "missing" / "%d" / "a.png", at=0.5, camera="left", size=SIZE)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"size": "80x40"}, "`size` must be a width and a height"),
        ({"size": (80.5, 40)}, "`size` must be"),
        ({"size": (0, 40)}, "`size` must be"),
        ({"at": []}, "`at` must be a time or a list"),
        ({"at": [[0, 1]]}, "`at` must be a time or a list"),
        ({"at": np.nan}, "finite"),
        ({"at": 1e31}, "scene time"),
        ({"at": 1, "fps": 5}, "`at` names the times, so it cannot be combined with `fps`"),
        ({"start": 2}, r"`start` \(2\) is after the scene's end"),
        ({"frames": range(0, 4, 2)}, "consecutive"),
        ({"frames": (-1, 3)}, "consecutive"),
        ({"frames": 3}, "consecutive"),
        ({"frames": (30, 40)}, "holds no frame"),
        ({"motion_blur": 1.5}, "`motion_blur` is from 1"),
        ({"sheet": 4}, "`sheet` must be columns and rows"),
        ({"camera": 2}, "unknown camera 2"),
        ({"path": (80, 40)}, "by its path"),
        ({"limits": {"frames": 5}}, "over the limit of 5"),
        ({"size": (8000, 8000), "end": 10_000}, "too much memory"),
    ],
)
def test_bad_keywords_are_named_as_python_spells_them(stage, monkeypatch, keywords, message):
    if "memory" in message:
        monkeypatch.setattr("engine.graphics.offscreen.Offscreen.draw", lambda *_: None)
        picture = np.broadcast_to(np.uint8(0), (8000, 8000, 3))
        monkeypatch.setattr("engine.graphics.offscreen.Offscreen.pixels", lambda _: picture)
    with pytest.raises(EngineError, match=message):
        render(stage, **{"size": SIZE, **keywords})


def test_too_many_frames_are_a_warning(stage):
    with pytest.warns(EngineWarning, match="`frames` 3:9 stops early"):
        assert len(render(stage, fps=4, frames=(3, 9), size=SIZE)) == 1


def test_the_pixels_behave_as_a_plain_array(stage):
    frames = render(stage, fps=4, size=SIZE)
    plain = np.array(frames)
    for operation in (
        lambda a: a / 255,
        lambda a: a == 0,
        lambda a: a.mean(),
        lambda a: a.max(),
        lambda a: a.sum(axis=0),
        lambda a: a[..., :3],
        lambda a: a[0, 0, 0, 0],
        lambda a: a[a > 0],
        lambda a: np.concatenate([a, a]),
        lambda a: pickle.loads(pickle.dumps(a)),
        repr,
    ):
        assert type(operation(frames)) is type(operation(plain))
        np.testing.assert_array_equal(operation(frames), operation(plain))
    frames //= 2
    np.testing.assert_array_equal(frames, plain // 2)
    assert Image.fromarray(frames[0]).size == SIZE
    assert frames.astype(float)._repr_html_() is None


def media(thing):
    kind, data = re.search(r'data:([\w/]+);base64,([^"]+)', thing._repr_html_()).groups()
    return kind, io.BytesIO(base64.b64decode(data))


@pytest.mark.parametrize(
    ("keywords", "kind"),
    [({"size": SIZE}, "mp4"), ({"size": (81, 40)}, "webm"), ({"transparent": True}, "webm")],
)
def test_frames_show_as_a_video_at_their_own_size_and_rate(stage, keywords, kind):
    av = pytest.importorskip("av")
    frames = render(stage, fps=4, **{"size": SIZE, **keywords})
    found, file = media(frames[1:])
    with av.open(file) as container:
        shown = [(frame.time, frame.width) for frame in container.decode(video=0)]
    assert (found, shown) == (f"video/{kind}", [(t, frames.shape[2]) for t in (0, 0.25, 0.5)])
    found, file = media(frames[1])
    assert found == "image/png"
    np.testing.assert_array_equal(Image.open(file).convert("RGBA"), frames[1])


def test_without_the_video_extra_they_show_as_a_gif(stage, busy, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    for thing, count in ((render(stage, fps=60, size=SIZE), 30), (busy, 25)):
        kind, file = media(thing)
        assert (kind, Image.open(file).n_frames) == ("image/gif", count)


def test_a_long_scene_shows_at_most_250_frames(log, monkeypatch):
    rendered = []

    def small(scene, fps):
        rendered.append(render(scene, fps=fps, size=(16, 16)))
        return rendered[0]

    monkeypatch.setattr("engine.commands.notebook.render", small)
    load(log, duration=1000)._repr_html_()
    assert len(rendered[0]) == 250
