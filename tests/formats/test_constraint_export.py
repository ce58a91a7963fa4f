import numpy as np
import pytest

from engine import IK, Curve, Follow, KeyframeTrack, LookAt, Scene, export, load, read

NAMES = ["foot_left", "prop", "camera"]


@pytest.mark.filterwarnings("error")
def test_constraints_are_baked_even_where_they_act_only_briefly(tmp_path):
    scene = Scene()
    scene.place(read("scenes/data/walker.glb"))
    foot = scene.find("foot_left")
    scene.add(foot, IK((0.2, 0.4, 0.1)))
    scene.add(foot, KeyframeTrack(weight=Curve([0, 0.51, 0.515, 0.52, 1], [0, 0, 1, 0, 0])))
    prop = scene.spawn(Follow(foot, (0, 0.1, 0), orient=True), name="prop")
    aim = LookAt(prop, weight=0.8, max_degrees=40)
    scene.spawn(Follow(foot, (1, 1, 3), smoothing=0.2), aim, name="camera")
    export(scene, tmp_path / "baked.glb")
    times = np.r_[np.linspace(0, 1, 23), 0.515]
    baked, live = (x.sample(times, entities=NAMES) for x in (load(tmp_path / "baked.glb"), scene))
    np.testing.assert_allclose(baked, live, atol=5e-3)
