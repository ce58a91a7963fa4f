import numpy as np
import pytest
from PIL import Image, ImageSequence

from engine.cli.main import main
from tests.display import environment, linux_only, python, require_opengl

SLIDE = """
from engine import Box, Curve, KeyframeTrack, Material, Playback

def build(scene):
    track = KeyframeTrack(translation=Curve([0, {duration}], [(-3, 0, 0), (3, 0, 0)]))
    scene.spawn(Box(), Material(color="red"), track, Playback(wrap="{wrap}"))
"""

NO_LIBRARIES = """
import ctypes, re, sys
load = ctypes.CDLL.__init__
def load_all_but_opengl(self, name, *arguments, **options):
    if re.search("GL", str(name)):
        raise OSError(f"{name}: cannot open shared object file")
    load(self, name, *arguments, **options)
ctypes.CDLL.__init__ = load_all_but_opengl
from engine.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def render(file, output, *options):
    require_opengl()
    assert main(["render", str(file), "-o", str(output), *options]) == 0
    with Image.open(output) as image:
        return [frame.convert("RGB") for frame in ImageSequence.Iterator(image)]


def slide(folder, duration=1, wrap="loop"):
    path = folder / "slide.py"
    path.write_text(SLIDE.format(duration=duration, wrap=wrap))
    return path


def ball_and_curve(picture):
    """The (x, y) pixels that are yellow, and those that are blue."""
    red, green, blue = np.array(picture, int).transpose(2, 1, 0)
    return np.argwhere(np.minimum(red, green) > blue + 60), np.argwhere(blue > red + 80)


def test_the_ball_is_drawn_where_the_spline_puts_it(tmp_path):
    from scipy.interpolate import BSpline

    x = [0, 1, 4.8, 6.5, 9, 32.5, 33.2, 36.8, 37.8, 41.2, 41.5]
    y = [0, 3.5, 1.8, 7, 3.5, 4.8, 2.6, 7, 5, 20.5, 21.5]
    curve = BSpline(np.arange(15), np.c_[x, y], 3)(np.linspace(3, 11, 4000)) * (1, -1)
    arc = np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))
    halfway = curve[np.searchsorted(arc, arc[-1] / 2)]

    (picture,) = render("spline_ball", tmp_path / "ball.png", "--at", "2.5")
    assert picture.size == (1280, 720)
    assert np.median(picture) > 200
    ball, drawn = ball_and_curve(picture)
    # The drawn curve's own extent gives the scale, whatever the camera.
    scale = np.ptp(drawn, axis=0) / np.ptp(curve, axis=0)
    assert scale[0] == pytest.approx(scale[1], rel=0.02)
    expected = drawn.min(axis=0) + (halfway - curve.min(axis=0)) * scale
    np.testing.assert_allclose(ball.mean(axis=0), expected, atol=4)
    first_point = drawn.min(axis=0) - curve.min(axis=0) * scale
    assert max(picture.getpixel(tuple(first_point.round().astype(int).tolist()))) < 60


def test_a_png_shows_the_start_unless_given_a_time(tmp_path):
    file, output = slide(tmp_path), tmp_path / "out.png"
    choices = [(), ("--at", "0"), ("--start", "0.5"), ("--at", "0.5")]
    plain, zero, started, later = (
        render(file, output, "--size", "64x48", *options)[0].tobytes() for options in choices
    )
    assert plain == zero != started == later


@pytest.mark.parametrize(
    ("duration", "wrap", "fps", "count"),
    [(1, "loop", 30, 30), (1.1, "loop", 50, 55), (1, "clamp", 30, 31)],
)
def test_a_gif_has_the_right_frames_and_length(tmp_path, duration, wrap, fps, count):
    file = slide(tmp_path, duration, wrap)
    frames = render(file, tmp_path / "out.gif", "--fps", str(fps), "--size", "64x48")
    assert [frame.size for frame in frames] == [(64, 48)] * count
    total = sum(frame.info["duration"] for frame in frames)
    assert total == pytest.approx(1000 * count / fps, abs=5)
    pixels = np.array(frames, int)
    places = [np.nonzero(frame[..., 0] > frame[..., 2] + 60)[1].mean() for frame in pixels[::5]]
    assert (np.diff(places) > 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "out.bmp"], ".png, .gif"),
        (["-o", "out.png", "--size", "0x10"], "'0x10'"),
        (["-o", "out.png", "--at", "1,2"], "2 times"),
        (["-o", "missing/out.gif"], "no folder"),
    ],
)
def test_bad_options_exit_2_and_write_nothing(tmp_path, monkeypatch, capsys, options, message):
    require_opengl()
    monkeypatch.chdir(tmp_path)
    assert main(["render", "spline_ball", *options]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@linux_only
@pytest.mark.parametrize("command", [["play"], ["render", "-o", "out.png"]])
def test_with_no_opengl_one_message_names_the_packages(tmp_path, command):
    done = python("-c", NO_LIBRARIES, *command, "spline_ball", cwd=tmp_path)
    assert done.returncode == 2
    (message,) = done.stderr.splitlines()
    assert all(name in message for name in ("libegl1", "libopengl0", "libgl1-mesa-dri"))
    assert not list(tmp_path.iterdir())


@linux_only
def test_with_opengl_but_no_driver_the_message_is_the_same(tmp_path):
    env = environment(__EGL_VENDOR_LIBRARY_FILENAMES=str(tmp_path / "none.json"))
    done = python("-m", "engine", "render", "spline_ball", "-o", tmp_path / "out.png", env=env)
    assert done.returncode == 2
    (message,) = done.stderr.splitlines()
    assert "libgl1-mesa-dri" in message


@linux_only
def test_with_no_display_play_writes_a_gif_beside_any_that_exists(tmp_path):
    require_opengl()
    (tmp_path / "slide.gif").write_bytes(b"mine")
    done = python("-m", "engine", "play", slide(tmp_path), "--size", "64x48", cwd=tmp_path)
    assert done.returncode == 0
    assert "no display" in done.stderr
    assert str(tmp_path / "slide-2.gif") in done.stdout
    assert (tmp_path / "slide.gif").read_bytes() == b"mine"
    with Image.open(tmp_path / "slide-2.gif") as gif:
        assert gif.n_frames == 25
