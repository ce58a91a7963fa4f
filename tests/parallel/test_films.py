"""A film that workers share has the very frames of one that is rendered alone."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from engine import EngineError, EngineWarning, read, render
from engine.parallel.tasks import kept, release
from engine.rendering.frames import FrameBuilder
from tests.display import PATIENCE, ROOT, environment, python, require_opengl, wait_for

SMALL = {"size": (48, 32), "fps": 16}
PLAIN = """
import os, random
import esper
import numpy as np
from engine import *

def build(scene):
    slide = Curve([0, 2], [(-3, 0, 0), (3, 0, 0)])
    blink = Curve(np.arange(33) / 16, [(1, k % 2, 0) for k in range(33)], "step")
    scene.spawn(Box(), Material(), KeyframeTrack(translation=slide, color=blink), Trail(0.5))
"""
# Its colour depends on every tick so far. The first to play past halfway while `armed` exists dies.
RESTLESS = (
    PLAIN
    + """
    scene.on("finish", lambda event: None)

    class Darken(esper.Processor):
        level = 1.0

        def process(self, dt):
            self.level *= 0.99 - dt / 2
            scene.background = (self.level,) * 3
            if scene.time > 1:
                try:
                    os.remove(ARMED)
                except OSError:
                    return
                os._exit(9)

    esper.add_processor(Darken())
"""
)


@pytest.fixture(autouse=True)
def opengl():
    require_opengl()


def scene_file(text, name="scene.py"):
    Path(name).write_text(f"ARMED = {os.path.abspath('armed')!r}\n{text}", "utf-8")
    return name


def frames_in(folder):
    pictures = []
    for file in sorted(Path(folder).iterdir()):
        with Image.open(file) as picture:
            pictures.append(np.asarray(picture.convert("RGBA")))
    return np.array(pictures)


def test_two_jobs_draw_the_same_frames_though_a_worker_is_killed_halfway(keyframe):
    alone = render(scene_file(RESTLESS), **SMALL)
    Path("armed").touch()
    flags = ("--size", "48x32", "--fps", 16, "--jobs", 2)
    assert keyframe("render", "scene.py", "-o", "frames/%02d.png", *flags)[0] == 0
    assert not Path("armed").exists()
    assert_array_equal(frames_in("frames"), alone)


@contextlib.contextmanager
def dask_cluster():
    """A scheduler and two workers on the loopback address, in a folder of their own."""
    Path("cluster").mkdir()
    common = ["--host", "127.0.0.1", "--scheduler-file", "address.json", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["dask_worker", "--nthreads", "1", "--no-nanny"]
    with contextlib.ExitStack() as stack:
        for module, *flags in (["dask_scheduler", "--port", "0"], worker, worker):
            command = [sys.executable, "-m", f"distributed.cli.{module}", *flags, *common]
            process = subprocess.Popen(
                command, cwd="cluster", env=environment(), stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)

        def address():
            with contextlib.suppress(OSError, ValueError):
                return json.loads(Path("cluster/address.json").read_text())["address"]

        yield wait_for(address, "the scheduler")


def test_a_dask_cluster_draws_the_same_frames_though_a_worker_is_killed_halfway(keyframe):
    distributed = pytest.importorskip("distributed")
    with dask_cluster() as address, distributed.Client(address, set_as_default=False) as client:
        alone = render(scene_file(RESTLESS), **SMALL)
        client.wait_for_workers(2, PATIENCE)
        assert_array_equal(render("scene.py", executor=client.get_executor(), **SMALL), alone)

        Path("armed").touch()
        flags = ("--size", "48x32", "--fps", 16, "--scheduler", address)
        assert keyframe("render", "scene.py", "-o", "frames/%02d.png", *flags)[0] == 0
        assert len(client.nthreads()) == 1
        assert_array_equal(frames_in("frames"), alone)

        status, _, messages = keyframe(
            "convert", "scene.py", "gone.bvh", "-o", "{name}.glb", "--scheduler", address
        )
        assert (status, "gone.bvh: no such file" in messages) == (2, True)
        keyframe("convert", "scene.py", "-o", "alone.glb")
        assert Path("scene.glb").read_bytes() == Path("alone.glb").read_bytes()


def test_a_missing_scheduler_or_extra_is_one_message(keyframe, monkeypatch):
    pytest.importorskip("distributed")
    command = ("render", scene_file(PLAIN), "-o", "a.gif", "--scheduler", "nonsense://127.0.0.1:1")
    assert "cannot reach a Dask scheduler at nonsense://" in keyframe(*command)[2]
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[cluster]"' in keyframe(*command)[2]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (PLAIN, {"motion_blur": 2, "transparent": True, "frames": (20, 26)}),
        (PLAIN + "    scene.speed = 0.7", {"ghosts": 1, "frames": (20, 23)}),
        (RESTLESS, {"sheet": (2, 2), "fps": None}),
        (RESTLESS, {"at": [1, 0.5, 2], "fps": None}),
        (
            PLAIN + "    scene.on_key('b', lambda: setattr(scene, 'background', 'blue'))",
            {"press": "b@0.2", "end": 0.5},
        ),
    ],
    ids=["blur", "speed", "sheet", "backwards", "presses"],
)
def test_options_mean_the_same_on_an_executor(text, options, pool):
    alone = render(scene_file(text), **SMALL | options)
    assert_array_equal(render("scene.py", executor=pool, **SMALL | options), alone)


def test_threads_draw_an_asset():
    asset, options = read(ROOT / "scenes/data/stroll.bvh"), SMALL | {"end": 0.5}
    with ThreadPoolExecutor(2) as threads:
        assert_array_equal(render(asset, executor=threads, **options), render(asset, **options))


def test_a_worker_with_another_disk_is_sent_what_the_scene_reads(elsewhere):
    Path("data/model.glb").write_bytes((ROOT / "scenes/data/walker.glb").read_bytes())
    Path("data/film_settings.py").write_text("COLOR = 'teal'")
    np.savetxt("data/place.txt", [1, 0, 0])
    text = f"""
from pathlib import Path
import numpy as np
import film_settings
from engine import *

def build(scene):
    scene.place(read({os.path.abspath("data/model.glb")!r}))
    place = np.loadtxt(Path(__file__).with_name("place.txt"))
    scene.spawn(Box(), Material(film_settings.COLOR), Transform(place))
"""
    options = SMALL | {"end": 0.2}
    alone = render(scene_file(text, "data/scene.py"), **options)
    assert_array_equal(render("data/scene.py", executor=elsewhere, **options), alone)


@pytest.mark.parametrize(
    ("text", "built"), [(PLAIN, 10), (RESTLESS, 31)], ids=["plain", "restless"]
)
def test_only_a_scene_without_handlers_or_processors_seeks(text, built, monkeypatch):
    whole, times, frame = render(scene_file(text), **SMALL), [], FrameBuilder.frame

    def counted(self, *arguments):
        times.append(arguments)
        return frame(self, *arguments)

    monkeypatch.setattr(FrameBuilder, "frame", counted)
    assert_array_equal(render("scene.py", frames=(30, 31), **SMALL), whole[30:31])
    assert len(times) == built


class NewWorkerEachTime(Executor):
    def submit(self, function, /):
        release(*kept)
        future = Future()
        future.set_result(function())
        return future


def test_workers_get_the_same_global_random_numbers():
    text = PLAIN + "    scene.spawn(Sphere(), Transform((random.random(), np.random.rand(), 0)))"
    options = SMALL | {"at": [1, 1], "fps": None}
    first, second = render(scene_file(text), executor=NewWorkerEachTime(), **options)
    assert_array_equal(first, second)


@pytest.mark.parametrize("component", ["Transform", "Material"])
def test_a_scene_that_differs_each_time_is_refused(component):
    text = PLAIN + f"    scene.spawn(Sphere(), {component}(np.random.default_rng().random(3)))"
    with pytest.raises(EngineError, match="give the scene's random numbers a seed"):
        render(scene_file(text), "a.gif", executor=NewWorkerEachTime(), **SMALL)
    assert not Path("a.gif").exists()


def test_workers_agree_on_sets_and_import_each_scenes_own_neighbours():
    for color in ("red", "blue"):
        Path(color).mkdir()
        Path(color, "shade.py").write_text(f"COLOR = {color!r}")
        text = PLAIN + "    scene.background = __import__('shade').COLOR\n"
        text += "    for x, name in enumerate({'tan', 'gold', 'teal', 'navy', 'pink'}):\n"
        scene_file(
            text + "        scene.spawn(Box(), Material(name), Transform((x, 0, 0)))",
            f"{color}/s.py",
        )
    render("*/s.py", "out/{folder}/%02d.png", jobs=2, end=1, **SMALL)
    for color, corner in (("red", (255, 0, 0)), ("blue", (0, 0, 255))):
        assert (frames_in(f"out/{color}")[:, 0, 0, :3] == corner).all()


def test_a_workers_error_shows_the_scenes_line_and_its_warning_comes_once(pool):
    scene_file(PLAIN + "    scene.on('finish', lambda event: 1 / 0)")
    with pytest.raises(EngineError, match=r"scene\.py, line 12: ZeroDivisionError"):
        render("scene.py", "a.gif", executor=pool, **SMALL)
    with pytest.warns(EngineWarning, match="neither handled nor polled") as caught:
        render("scene.py", executor=pool, press="q@0.1", end=0.3, **SMALL)
    assert len(caught) == 1


def test_numbered_frames_go_on_from_the_first_that_is_missing():
    render(scene_file(RESTLESS), "frames/%02d.png", end=0.5, **SMALL)
    whole = frames_in("frames")
    Path("frames/05.png").unlink()
    os.utime("scene.py", (1, 1))
    os.utime("frames/04.png", (2, 2))
    for _ in range(2):
        render("scene.py", "frames/%02d.png", end=0.5, skip_existing=True, **SMALL)
    assert Path("frames/04.png").stat().st_mtime == 2
    assert_array_equal(frames_in("frames"), whole)
    os.utime("scene.py", (3, 3))
    render("scene.py", "frames/%02d.png", end=0.5, skip_existing=True, **SMALL)
    assert Path("frames/04.png").stat().st_mtime > 3


def test_a_script_needs_no_main_guard():
    script = "import engine\nprint('ran')\nengine.check(['spline_ball'], jobs=2)"
    done = python(scene_file(script, "script.py"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "ran\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups to signal")
@pytest.mark.parametrize(
    ("inputs", "output"), [(["a.py"], "out/a.gif"), (["a.py", "b.py"], "out/{name}.gif")]
)
def test_ctrl_c_leaves_no_process_and_no_partial_file(inputs, output):
    psutil = pytest.importorskip("psutil")
    Path("out").mkdir()
    for name in inputs:
        scene_file(
            PLAIN + "    scene.on('tick', lambda *_: scene.time and open('on', 'w').close())", name
        )
    flags = ["-o", output, "--end", "1000", "--size", "16x16", "--jobs", "2"]
    with (
        subprocess.Popen(
            [sys.executable, "-m", "engine", "render", *inputs, *flags],
            env=environment(),
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as command,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(command.kill)
        wait_for(lambda: Path("on").exists() and os.listdir("out"), "the drawing to begin")
        children = psutil.Process(command.pid).children(recursive=True)
        os.killpg(command.pid, signal.SIGINT)
        # This returns only when every process that shares the pipe has ended.
        _, messages = command.communicate(timeout=PATIENCE)
    assert (command.returncode, os.listdir("out")) == (130, [])
    assert "Traceback" not in messages
    assert "leaked" not in messages
    assert len(children) >= 2

    def has_ended(child):
        with contextlib.suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(has_ended, children)), "the workers to end")
