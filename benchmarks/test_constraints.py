"""What IK adds to a crowd."""

import numpy as np
import pytest

from benchmarks import workloads
from engine import IK, Transform


@pytest.mark.parametrize("kernels", ["numpy", "compiled"])
@pytest.mark.parametrize("ends", [("j9", "j18"), ("j3", "j12")], ids=["tips", "six joints below"])
def test_ik_on_two_limbs_of_each_character(race, monkeypatch, kernels, ends):
    monkeypatch.setenv("KEYFRAME_KERNELS", kernels)
    plain, reaching = workloads.crowd(1000), workloads.crowd(1000)
    target = reaching.spawn(Transform((0, 9, 0)))
    for root in [each for each in reaching.entities if reaching.children_of(each)]:
        for name in ends if reaching.parent_of(root) is None else ():
            reaching.add(end := reaching.find(name, root), IK(target))
    race(
        f"crowd with IK on {' and '.join(ends)}, {kernels}: over the plain crowd",
        lambda: workloads.tick(reaching),
        lambda: workloads.tick(plain),
        "at most 2.5",
    )
    start = reaching.parent_of(reaching.parent_of(end))
    start, end, target = reaching.world_matrices([start, end, target])[:, :3, 3]
    sight = (target - start) / np.linalg.norm(target - start)
    np.testing.assert_allclose(end, start + 0.2 * sight, atol=1e-5)
