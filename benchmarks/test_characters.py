"""A crowd with state machines, root motion and IK on two limbs, against one that only plays."""

import numpy as np
import pytest

from benchmarks import workloads
from engine import IK, Parent, Playback, RootMotion, Scene, StateMachine, Transform, Transition

COUNT, EACH_TICK = 1000, 10
MACHINE = StateMachine(
    {"a": "clip 0", "b": "clip 1"}, Transition("a", "b", "change"), Transition("b", "a", "change")
)


@pytest.mark.parametrize("kernels", ["numpy", "compiled"])
def test_a_crowd_that_responds(race, kernels):
    asset, random = workloads.crowd_asset(), np.random.default_rng(0)
    plain, scene, roots = Scene(kernels=kernels), Scene(kernels=kernels), []
    for phase in workloads.crowd_phases(COUNT):
        plain.place(asset, Playback("loop", offset=phase))
        roots.append(scene.place(asset, Playback(offset=phase), MACHINE, RootMotion()))
        for foot, side in (("j9", -0.1), ("j18", 0.1)):
            target = scene.spawn(Transform((side, 0.8, 0)), Parent(roots[-1]))
            scene.add(scene.find(foot, roots[-1]), IK(target))
    roots, changes = np.array(roots), np.zeros(COUNT, int)

    def respond():
        chosen = random.choice(COUNT, EACH_TICK, replace=False)
        changes[chosen] += 1
        scene.trigger(roots[chosen].tolist(), "change")
        return workloads.tick(scene)

    for _ in range(30):
        respond()
        workloads.tick(plain)
    title = f"a crowd that responds, over the plain crowd, {kernels}"
    race(title, respond, lambda: workloads.tick(plain), "at most 6")
    assert [scene.state_of(root) for root in roots.tolist()] == ["ab"[n % 2] for n in changes]
