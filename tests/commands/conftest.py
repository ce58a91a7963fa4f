import esper
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import load

# At 80x40, a unit is 10 pixels. The box crosses 40 of them in a second, and then pops back.
STAGE = """
import esper
from engine import *

def build(scene):
    scene.background = "black"
    scene.spawn(Camera(view_height=4), Transform((0, 0, 5)), name="front")
    scene.spawn(Camera(view_height=4), Transform((-2, 0, 5)), name="left")
    track = KeyframeTrack(translation=Curve([0, 1], [(-2, 0, 0), (2, 0, 0)]))
    box = scene.spawn(Box(), Material("white", unlit=True), track, Playback("loop"), name="box")
    scene.on_key("e", lambda: scene.add(box, Easing("quad-in")))
    scene.on_key("l", lambda: None)
    scene.on("loop", lambda event: setattr(scene, "background", "blue"))

    class Holder(esper.Processor):
        def process(self, dt):
            scene.time  # Only closing frees a scene that one of its processors refers to.

    esper.add_processor(Holder())
"""


@pytest.fixture
def stage(tmp_path):
    (tmp_path / "stage.py").write_text(STAGE)
    return tmp_path / "stage.py"


@pytest.fixture
def log(tmp_path):
    """A helix about z, so far from the origin that float32 would show."""
    times = np.arange(0, 3, 0.02)
    positions = np.column_stack([np.cos(times**2) + 300, np.sin(times**2), 0.5 * times])
    turns = Rotation.from_euler("z", times[:, None] ** 2).as_quat()
    np.savetxt(tmp_path / "log.txt", np.column_stack([times, positions, turns]), "%.9f")
    return tmp_path / "log.txt"


@pytest.fixture
def busy(stage):
    """A scene in mid-play, which after the test must be as it was and go on as it would have."""
    scene, calls = load(stage), []

    class Counter(esper.Processor):
        def process(self, dt):
            calls.append(dt)

    scene.tick(0.25)
    with scene:
        esper.add_processor(Counter())
    scene.on("loop", lambda event: calls.append(event.kind))
    matrices, camera = scene.world_matrices().copy(), scene.camera
    yield scene
    assert (scene.time, scene.camera, calls) == (0.25, camera, [])
    np.testing.assert_array_equal(scene.world_matrices(), matrices)
    scene.tick(1)
    assert calls == ["loop", 1]
    scene.close()
