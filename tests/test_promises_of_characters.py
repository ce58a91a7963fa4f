"""The property test of reads, seeks and step sizes, on root motion and state machines."""

import esper
import pytest

from engine import (
    Blend,
    Curve,
    Easing,
    EngineError,
    Layer,
    RootMotion,
    SplinePath,
    StateMachine,
    Transform,
    Transition,
)
from tests import test_promises
from tests.seeds import seeds
from tests.systems.test_root_motion import stick
from tests.test_promises import PATH, SEEDS, Script

ASSET, CLIPS = stick(), ["idle", "walk", "run", "arc", "lunge", "stairs"]
ASSET.clip("lunge").markers = [(0, "start"), (0.57, "late")]
MACHINE = StateMachine(
    {
        "move": Layer({(0, 0): "idle", (1, 0): "walk", (0, 1): "arc"}, at=("x", "y")),
        "lunge": Layer("lunge", speed=1.3),
        "climb": Layer("stairs", speed=1.7),
        "run": "run",
    },
    Transition("*", "lunge", "go", 0.13),
    Transition("lunge", "climb", "finish", 0.31),
    Transition("climb", "move", "finish", 0),
    Transition("move", "run", [("x", ">", 0.7), ("y", "<", 0.5)], 0.47),
    Transition("run", "move", ("x", "<", 0.4), 0.47),
    x=0.5,
    y=0,
)


class Characters(Script):
    def component(self):
        self.gait = (
            Layer({0: "idle", 1: "walk", 4: "run"}, at=1) if self.gait is None else self.gait
        )
        makers = [
            *[lambda: MACHINE, lambda: RootMotion(from_feet=self.pick([False, True]))] * 2,
            *(self.playback, lambda: PATH, lambda: Easing("sinusoidal"), lambda: Blend(self.gait)),
            lambda: Blend(Layer("arc", Curve([0.2, 1], [0, 1])), Layer("lunge", 0.5, wrap="loop")),
            lambda: Transform(self.random.random(3), self.value("rotation"), self.pick([1, 2])),
        ]
        return self.pick(makers)()

    def place(self):
        extras = self.pick([(), (MACHINE,), (MACHINE,), (PATH,)])
        parts = RootMotion(), Transform(), self.playback(), *extras
        self.subject = self.scene.place(ASSET, *parts, clip=self.pick(CLIPS))
        self.entities.append(self.subject)

    def edit(self):
        if len(self.entities) == 1:
            self.place()
        scene, entity = self.scene, self.pick(self.entities[1:])
        values = {self.pick("xy"): self.random.random()}
        edits = [
            *[lambda: scene.set_parameters(entity, **values)] * 4,
            *[lambda: scene.trigger(entity, "go"), lambda: scene.add(entity, self.component())] * 2,
            *[lambda: scene.cross_fade(entity, self.pick(CLIPS), self.pick([0, 0.33, 1.1]))] * 2,
            lambda: scene.remove(entity, self.pick([StateMachine, RootMotion, SplinePath, Blend])),
            lambda: self.control(scene.playback(entity)),
            lambda: scene.seek(self.pick([0, 0.4]), entity),
            lambda: self.gait and setattr(self.gait, "at", 4 * self.random.random()),
            lambda: self.steer(entity),
            lambda: len(self.entities) < 4 and self.place(),
        ]
        try:
            self.pick(edits)()
        except EngineError as error:
            self.log.append(("refused", str(error)[:30], None, None))

    def steer(self, entity):
        name = self.pick(["rotation", "translation"])
        setattr(esper.component_for_entity(entity, Transform), name, self.value(name))


@pytest.mark.parametrize("seed", seeds(SEEDS // 2))
def test_reads_seeks_and_step_sizes_change_nothing(seed):
    test_promises.assert_nothing_changes(seed, Characters)
