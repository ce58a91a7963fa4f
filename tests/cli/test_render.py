import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

from engine.cli.main import main
from tests.display import environment, linux_only, python, require_opengl, wait_for

SLIDE = """
from engine import Box, Curve, KeyframeTrack, Material, Playback

def build(scene):
    track = KeyframeTrack(translation=Curve([0, {duration}], [(-3, 0, 0), (3, 0, 0)]))
    scene.spawn(Box(), Material(color="red"), track, Playback(wrap="{wrap}"))
"""

RESTLESS = """
import esper
from engine import Box, Curve, KeyframeTrack, Material, Playback, Sphere, Transform

def build(scene):
    track = KeyframeTrack(translation=Curve([0, 0.3], [(-3, 0, 0), (3, 0, 0)]))
    scene.spawn(Box(), Material(color="red"), track, Playback(wrap="loop"))
    scene.on("loop", lambda event: scene.spawn(Sphere(), Transform((8 * scene.time, 1, 0))))

    class Darken(esper.Processor):
        level = 1.0

        def process(self, dt):
            self.level *= 0.97 - dt
            scene.background = (self.level,) * 3

    with scene:
        esper.add_processor(Darken())
"""

# At 80x40, a unit is 10 pixels. The shape crosses 40 of them in a second.
STAGE = """
from engine import *

def build(scene):
    scene.background = "{background}"
    scene.spawn(Camera(view_height=4), Transform((0, 0, 5)), name="front")
    scene.spawn(Camera(view_height=4), Transform((-2, 0, 5)), name="left")
    track = KeyframeTrack(translation=Curve([0, 1], [(-2, 0, 0), (2, 0, 0)]))
    scene.spawn({shape}, Material({material}, unlit=True), track, Playback(wrap="loop"))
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
        (["-o", "out.mp4", "--size", "65x48"], "use 66x48"),
        (["-o", "out.mp4", "--transparent"], "cannot be transparent"),
        (["-o", "out.png", "--size", "16000x16000"], "too large"),
        (["-o", "out.png", "--sheet", "999x999"], "too large"),
        (["-o", "out.gif", "--sheet", "2x2"], "one .png"),
        (["-o", "%d.gif"], "must end in .png"),
        (["-o", "a/%d.png", "--frames", "5:5"], "no frame"),
        (["-o", "out.gif", "--frames", "5"], "a range"),
        (["-o", "out.gif", "--motion-blur", "0"], "--motion-blur"),
        (["-o", "out.gif", "--camera", "nobody"], "unknown camera"),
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


def stage(folder, *options, shape="Box()", material="color='white'", background="black"):
    require_opengl()
    file, output = folder / "stage.py", folder / "stage.png"
    file.write_text(STAGE.format(shape=shape, material=material, background=background))
    assert main(["render", str(file), "-o", str(output), "--size", "80x40", *options]) == 0
    with Image.open(output) as image:
        return np.array(image, int)


@pytest.mark.parametrize("ending", ["mp4", "webm"])
@pytest.mark.parametrize(
    ("duration", "wrap", "fps", "count"),
    [(1, "loop", "30", 30), (1.1, "loop", "50", 55), (1, "clamp", "30000/1001", 31)],
)
def test_a_video_has_the_right_frames(tmp_path, ending, duration, wrap, fps, count):
    av = pytest.importorskip("av")
    require_opengl()
    file, output = slide(tmp_path, duration, wrap), tmp_path / f"out.{ending}"
    assert main(["render", str(file), "-o", str(output), "--fps", fps, "--size", "64x48"]) == 0
    with av.open(output) as container:
        pixels = np.array([f.to_ndarray(format="rgb24") for f in container.decode(video=0)], int)
    assert pixels.shape == (count, 48, 64, 3)
    places = [np.nonzero(frame[..., 0] > frame[..., 2] + 60)[1].mean() for frame in pixels[::5]]
    assert (np.diff(places) > 0).all()


@pytest.mark.parametrize("blur", ["1", "3"])
def test_parts_of_a_job_add_up_to_the_whole(tmp_path, blur):
    require_opengl()
    (file := tmp_path / "restless.py").write_text(RESTLESS)
    job = ["render", str(file), "--size", "64x48", "--fps", "10", "--end", "1"]
    job += ["--motion-blur", blur]
    assert main([*job, "-o", str(tmp_path / "whole/%04d.png")]) == 0
    for part in ("7:", ":4", "4:7"):
        assert main([*job, "-o", str(tmp_path / "parts/####.png"), "--frames", part]) == 0
    whole, parts = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}
        for folder in ("whole", "parts")
    )
    assert sorted(whole) == [f"{number:04}.png" for number in range(10)]
    assert len(set(whole.values())) == 10
    assert parts == whole


@pytest.mark.parametrize("shape", ["Sphere(1.3)", "Box(), Transform(scale=1.25)"])
@pytest.mark.parametrize("opacity", [1, 0.5])
def test_a_transparent_picture_laid_on_a_colour_is_the_opaque_one(tmp_path, shape, opacity):
    look = {"shape": shape, "material": f"color='#ff8000', opacity={opacity}"}
    clear = stage(tmp_path, "--transparent", **look)
    alpha = clear[..., 3:] / 255
    assert alpha.min() == 0
    assert alpha.max() == pytest.approx(opacity, abs=0.01)
    assert len(np.unique(alpha)) > 2
    assert abs(clear[clear[..., 3] > 30][:, :3] - (255, 128, 0)).max() <= 8
    laid = clear[..., :3] * alpha + (1 - alpha) * (0, 0, 255)
    np.testing.assert_allclose(laid, stage(tmp_path, background="blue", **look), atol=2)


def test_blur_is_averaged_in_linear_light_and_has_no_ghost(tmp_path):
    # The two instants are 1/8 and 3/8 s, when the box spans pixels 20 to 30 and 30 to 40.
    blur = ("--motion-blur", "2", "--fps", "1")
    half_light = round(255 * (1.055 * 0.5 ** (1 / 2.4) - 0.055))
    row = stage(tmp_path, *blur)[20, :, 0]
    assert row.tolist() == [0] * 20 + [half_light] * 20 + [0] * 40
    clear = stage(tmp_path, *blur, "--transparent")
    np.testing.assert_allclose(clear[20, 25], (255, 255, 255, 127.5), atol=0.5)
    assert not stage(tmp_path, *blur, "--start", "0.9")[:, :40].any()


def test_a_camera_is_chosen_by_name_or_number(tmp_path):
    for name, middle in (("front", 19.5), ("left", 39.5), ("1", 39.5)):
        assert np.nonzero(stage(tmp_path, "--camera", name)[20, :, 0])[0].mean() == middle


def test_a_sheet_holds_evenly_spaced_pictures_with_labels(tmp_path):
    sheet, labels = stage(tmp_path, "--sheet", "2x2"), set()
    for index in range(4):
        top, left = 4 + 60 * (index // 2), 4 + 84 * (index % 2)
        picture = stage(tmp_path, "--at", str(index / 4))
        np.testing.assert_array_equal(sheet[top : top + 40, left : left + 80], picture)
        labels.add(sheet[top + 40 : top + 60, left : left + 80].tobytes())
    assert len(labels) == 4


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")
@pytest.mark.parametrize(("stop", "name"), [("SIGTERM", "out.webp"), ("SIGINT", "out.gif")])
def test_a_stopped_render_leaves_the_old_file_and_nothing_else(tmp_path, stop, name):
    require_opengl()
    (tmp_path / name).write_bytes(b"old")
    # A test run in the background inherits an ignored SIGINT.
    program = "import signal as s, runpy; s.signal(s.SIGINT, s.default_int_handler); "
    program += "runpy.run_module('engine', run_name='__main__')"
    command = [sys.executable, "-c", program, "render", "spline_ball", "-o", name, "--end", "999"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment()) as process:
        try:
            wait_for(lambda: any(p.stat().st_size for p in tmp_path.glob(".*.part")), "a draft")
            process.send_signal(getattr(signal, stop))
            assert process.wait(60) == 128 + getattr(signal, stop)
        finally:
            process.kill()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
