"""A packed component from outside the package, by the route that docs/architecture.md describes."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from engine import EngineError, Scene
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System

PAGE = Path(__file__).parents[1] / "docs" / "architecture.md"
CHECKS = """
import esper
from engine import Box, Curve, KeyframeTrack, Parent, Scene, Transform
from tests.systems.frames_of import frame_of

scene = Scene()
bobs = [Bob(height) for height in (1, 2, 3)]
slide = KeyframeTrack(translation=Curve([0, 1], [(0, 0, 0), (4, 0, 0)]))
things = [scene.spawn(bob, slide if bob is bobs[0] else Transform((0, 5, 0))) for bob in bobs]
child = scene.spawn(Box(), Parent(things[1]), Transform((0, 0, 7)))

def places(*entities):
    return scene.world_matrices(entities)[:, :3, 3].round(4).tolist()

for _ in range(25):
    scene.tick(0.01)
    places(child)
assert places(*things, child) == [[1, 1, 0], [0, 7, 0], [0, 8, 0], [0, 7, 7]]
assert scene.sample([0, 0.75], "translation", [things[1]])[:, 0, 1].round(4).tolist() == [5, 3]

scene.override(things[2], "translation", (9, 9, 9))
assert places(things[2]) == [[9, 9, 9]]

class Edit(esper.Processor):
    def process(self, dt):
        bobs[1].height += 1
        scene.despawn(scene.spawn(Bob(5)))

for drawn, priority in enumerate((350, 250, 150, 0), 8):
    with scene:
        esper.add_processor(Edit(), priority)
    (batch,) = frame_of(scene).batches
    assert batch.world[0, :3, 3].round(4).tolist() == [0, drawn, 7], (priority, batch.world)
    with scene:
        esper.remove_processor(Edit)

scene.remove(things[1], Bob)
scene.despawn(things[0])
scene.tick(1)
assert places(child, things[2]) == [[0, 5, 7], [0, 8, 0]]
print("all is well")
"""


def test_the_manuals_feature_works_with_the_rest_and_under_edits_in_mid_tick():
    # In a process of its own, since a registration lasts.
    program = re.findall(r"```py\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[0] + CHECKS
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=PAGE.parents[1], capture_output=True, text=True
    )
    assert (run.stderr, run.stdout) == ("", "all is well\n")


def test_a_misspelt_stage_is_refused_and_spoils_no_later_scene():
    class Late(System):
        stage = "constraint"

    with pytest.raises(EngineError, match="constraints"):
        register(Feature(system=Late))
    assert Scene().time == 0
