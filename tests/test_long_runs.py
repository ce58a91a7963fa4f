import gc
import math
import os
from functools import partial

import esper
import numpy as np
import pytest

from engine import BSpline, Curve, KeyframeTrack, Playback, Scene, load
from engine.graphics.offscreen import Offscreen
from engine.rendering.frames import drawing
from engine.view import view_of
from engine.viewer import reloading
from scenes.spline_ball import POINTS
from tests.display import require_opengl

SCENE = """\
import esper
import numpy as np
from engine import *

SHARED = Material(texture=np.full((4, 4, 3), 200, np.uint8))

def build(scene):
    class Own(esper.Processor):
        def process(self, dt):
            scene.caption = "it refers to the scene"

    esper.add_processor(Own())
    scene.spawn(Camera(), Transform((0, 0, 5)))
    scene.spawn(Mesh(np.eye(3)), SHARED, KeyframeTrack(scale=Curve([0, 1], [1, 2])))
    scene.on("loop", lambda event: scene.seek(0))
"""


def test_the_ball_is_within_tolerance_after_a_month():
    scene, spline = load("spline_ball"), BSpline(POINTS, tolerance=1e-10)
    steps = np.random.default_rng(0).uniform(0, 2 * 30 * 86400 / 2000, 2000).tolist()
    for step in steps + [1 / 60] * 300:
        scene.tick(step)
    elapsed = math.fsum(steps) + 5
    assert scene.time == pytest.approx(elapsed, abs=1e-9)
    position = scene.get(scene.find("ball"), "translation")
    assert np.linalg.norm(position - spline.point_at(elapsed % 5 / 5)) <= 1e-6 * spline.length


def live_gl_objects(target):
    from OpenGL import GL

    with target.current():
        # Names may be handed out afresh each time, so look among all those given so far.
        newest = {GL.glIsBuffer: GL.glGenBuffers, GL.glIsTexture: GL.glGenTextures}
        newest[GL.glIsVertexArray] = GL.glGenVertexArrays
        return [sum(map(alive, range(1, int(make(1))))) for alive, make in newest.items()]


@pytest.mark.slow
def test_a_thousand_reloads_leak_no_memory_worlds_or_gl_objects(tmp_path, monkeypatch):
    require_opengl()
    monkeypatch.setattr(reloading, "_SECONDS_BETWEEN_LOOKS", 0)
    file = tmp_path / "edited.py"
    file.write_text(SCENE)
    # Earlier tests' worlds may be freed at any time.
    others = set(esper.list_worlds())
    reloader = reloading.Reloader(partial(load, file))

    def after_reloading(target, saves):
        for save in saves:
            os.utime(file, ns=(0, save))
            assert reloader.poll() or reloader.poll()
            with drawing(view_of(reloader.scene), target):
                reloader.scene.tick(0.001)
        gc.collect()
        with drawing(view_of(reloader.scene), target):
            reloader.scene.tick(0)
        assert set(esper.list_worlds()) - others == {reloader.scene._world.name}
        return live_gl_objects(target), len(gc.get_objects())

    with Offscreen(16, 16) as target:
        before, objects_before = after_reloading(target, range(1, 21))
        after, objects_after = after_reloading(target, range(21, 1021))
    assert after == before
    assert objects_after - objects_before < 500


@pytest.mark.parametrize("priority", [500, 350, 0])
def test_an_exception_in_a_processor_or_key_handler_leaves_the_scene_usable(priority):
    class Faulty(esper.Processor):
        def process(self, dt):
            scene.spawn(KeyframeTrack(x=Curve([0], [1])))
            raise ValueError("the user's own")

    world, scene = esper.current_world, Scene()
    entity = scene.spawn(KeyframeTrack(x=Curve([0, 8], [0, 8])), Playback())
    scene.on_key("k", lambda: 1 / 0)
    with scene:
        esper.add_processor(Faulty(), priority)
    with pytest.raises(ValueError, match="own"):
        scene.tick(1)
    with pytest.raises(ZeroDivisionError):
        scene.press("k")
    assert (esper.current_world, scene.get(entity, "x")) == (world, scene.time)
    with scene:
        esper.remove_processor(Faulty)
    scene.tick(2)
    assert scene.get(entity, "x") == scene.time >= 2
    scene.close()
