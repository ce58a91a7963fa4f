import esper
import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from engine import (
    IK,
    Asset,
    Curve,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    LookAt,
    Parent,
    Playback,
    Scene,
    Transform,
    load,
)
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from scenes import hexapod

BENT = Rotation.from_euler("z", 40, degrees=True).as_quat()
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=["numpy", "compiled"])
def scene(request):
    return Scene(kernels=request.param)


def limb(scene, lengths=(1, 1), bend=BENT, *top):
    """Along x, and bent towards y at each joint but the first."""
    joints = [scene.spawn(*top or [Transform()])]
    for length in lengths:
        joints.append(scene.spawn(Transform((length, 0, 0), bend), Parent(joints[-1])))
    return joints


def places(scene, entities):
    return scene.world_matrices(entities)[:, :3, 3].astype(float)


def unit(vector):
    return vector / np.linalg.norm(vector)


def elbow_by_search(root, first, second, target, pole):
    """Swing the upper bone from the target towards the pole, until the lower one just fits."""
    along = unit(target - root)
    side = unit(pole - root - (pole - root) @ along * along)

    def elbow(angle):
        return root + first * (np.cos(angle) * along + np.sin(angle) * side)

    return elbow(brentq(lambda x: np.linalg.norm(target - elbow(x)) - second, 0, np.pi))


@pytest.mark.parametrize("with_poles", [False, True])
def test_two_bones_reach_any_reachable_target_under_turned_and_scaled_parents(scene, with_poles):
    random, limbs = np.random.default_rng(0), []
    for _ in range(150):
        joints = []
        for _ in range(5):
            scale = random.uniform(0.3, 3) * random.choice([1, 1, 1, -1])
            parts = Transform(random.normal(size=3), random.normal(size=4), scale)
            joints.append(scene.spawn(parts, *map(Parent, joints[-1:])))
        limbs.append(joints[2:])
    cases = []
    for joints, rest in zip(limbs, [places(scene, each) for each in limbs], strict=True):
        first, second = np.linalg.norm(np.diff(rest, axis=0), axis=1)
        if (fold := abs(first - second)) < 0.96 * (first + second):
            along = unit(random.normal(size=3))
            target = rest[0] + along * random.uniform(fold, 0.97 * (first + second))
            side = unit(np.cross(along, random.normal(size=3)))
            pole = rest[0] + side + along * random.uniform(-2, 2)
            scene.add(joints[-1], IK(target, pole=pole if with_poles else None))
            cases.append((joints, rest[0], first, second, target, pole))
    assert len(cases) > 100
    for joints, root, first, second, target, pole in cases:
        solved, allowed = places(scene, joints), 1e-4 * (first + second)
        expected = elbow_by_search(root, first, second, target, pole if with_poles else solved[1])
        assert np.linalg.norm(solved - [root, expected, target], axis=1).max() < allowed


@pytest.mark.parametrize("bend", [BENT, (0, 0, 0, 1)])
def test_a_right_angle_then_straight_and_unstretched_then_folded(scene, bend):
    joints, ik = limb(scene, bend=bend), IK((0, 2**0.5, 0))
    scene.add(joints[-1], ik)
    root, elbow, end = places(scene, joints)
    assert (elbow - root) @ (end - elbow) == pytest.approx(0, abs=1e-5)
    np.testing.assert_allclose(end, ik.target, atol=1e-5)
    for direction in ((0, 0, 1), (-1, 0, 0), (1, 0, 0)):
        ik.target = np.multiply(direction, 3)
        np.testing.assert_allclose(places(scene, joints), np.outer([0, 1, 2], direction), atol=1e-5)
    ik.target = (0, 0, 0)
    np.testing.assert_allclose(np.linalg.norm(places(scene, joints), axis=1), [0, 1, 0], atol=1e-5)


def test_a_target_where_the_limb_ends_already_changes_nothing(scene):
    joints = limb(scene, (1, 0.7), (0.3, 0.2, 0.4, 0.8))
    before = scene.world_matrices(joints)
    scene.add(joints[-1], IK(before[-1, :3, 3]))
    np.testing.assert_allclose(scene.world_matrices(joints), before, atol=1e-5)


ARC = np.linspace(0.2, 2.4, 50)
SWEEPS = {
    "past the pole": 1.5 * np.c_[np.cos(ARC), -np.sin(ARC), 0 * ARC],
    "across the pole": 1.5 * np.c_[0 * ARC, -np.sin(ARC), np.cos(ARC)],
    "through full reach": np.outer(np.linspace(1.7, 2.3, 50), (0.8, 0, 0.6)),
}


@pytest.mark.parametrize("bones", [2, 4])
@pytest.mark.parametrize("sweep", SWEEPS)
def test_a_sweep_has_no_flip_and_no_pop(scene, sweep, bones):
    joints = limb(scene, [2 / bones] * bones)
    target = scene.spawn(KeyframeTrack(translation=Curve(np.linspace(0, 1, 50), SWEEPS[sweep])))
    scene.add(joints[-1], IK(target, bones, pole=(0, -5, 0)))
    # Only the steps of a continuous motion shrink in proportion, unlike a jump or a square root's.
    matrices = scene.sample(np.linspace(0, 1, 101), entities=joints)
    coarse, fine = (np.abs(np.diff(matrices[::n], axis=0)).max() for n in (4, 1))
    assert fine < 0.4 * coarse


@pytest.mark.slow
def test_a_character_with_no_clip_does_not_drift():
    scene = Scene(kernels="compiled")
    joints = limb(scene)
    scene.add(joints[-1], IK((0.3, 1, 0.5), weight=0.5))
    before = scene.world_matrices(joints)
    for _ in range(100_000):
        scene.tick(1 / 60)
    np.testing.assert_array_equal(scene.world_matrices(joints), before)
    scene.remove(joints[-1], IK)
    np.testing.assert_allclose(scene.get(joints[1], "rotation"), BENT, atol=1e-7)


@pytest.mark.parametrize("straight", [False, True])
@pytest.mark.parametrize("bones", [3, 5, 12])
def test_longer_chains_reach_and_never_stretch(bones, straight):
    scene, random, cases = Scene(), np.random.default_rng(bones), []
    for share in np.linspace(0.35, 1.3, 40):
        lengths = random.uniform(0.7, 1.3, bones)
        bend = (0, 0, 0, 1) if straight else (*random.normal(0, 0.5 / bones, 3), 1)
        joints = limb(scene, lengths, bend, Transform(rotation=random.normal(size=4), scale=-1))
        target = unit(random.normal(size=3)) * lengths.sum()
        scene.add(joints[-1], IK(target * share, bones))
        cases.append((joints, lengths, target * min(share, 1), abs(share - 1) > 0.03))
    for joints, lengths, target, exact in cases:
        solved = places(scene, joints)
        np.testing.assert_allclose(np.linalg.norm(np.diff(solved, axis=0), axis=1), lengths, 1e-4)
        assert np.linalg.norm(solved[-1] - target) < lengths.sum() * (1e-3 if exact else 1e-2)


def test_one_bone_points_and_a_long_chain_bulges_towards_its_pole(scene):
    short, long = limb(scene, [2]), limb(scene, [1] * 4)
    scene.add(short[-1], IK((0, 3, 4), bones=1))
    scene.add(long[-1], IK((3, 0, 0), bones=4, pole=scene.spawn(Transform((1, 0, 9)))))
    np.testing.assert_allclose(places(scene, short)[1], (0, 1.2, 1.6), atol=1e-5)
    _, across, towards = places(scene, long)[1:-1].T
    assert np.abs(across).max() < 1e-4
    assert towards.min() > 0.3


@pytest.mark.parametrize("bones", [1, 2, 3])
def test_degenerate_limbs_stay_finite(scene, bones):
    for lengths, scale in (([0] * 3, 1), ([0, 1, 1], 1), ([1, 0, 0], 1), ([1] * 3, 0)):
        for target in ((0, 0, 0), (1, 0, 0), (0, 1e6, 0)):
            joints = limb(scene, lengths[:bones], BENT, Parent(scene.spawn(Transform(scale=scale))))
            scene.add(joints[-1], IK(target, bones, pole=target))
    turns = scene.sample([0], "rotation")
    np.testing.assert_allclose(np.linalg.norm(turns, axis=-1), 1, atol=1e-5)


def test_joints_that_turn_about_centers(scene):
    joints = []
    for center in ((0, 2, 0), (0, 1, 0.2), (0, 0, 0)):
        joints.append(scene.spawn(Transform(center=center), *map(Parent, joints[-1:])))
    scene.add(joints[-1], IK((0.5, 0.8, 0.3)))
    np.testing.assert_allclose(places(scene, joints)[-1], (0.5, 0.8, 0.3), atol=1e-5)


@pytest.mark.parametrize("way", [1, -1])
def test_a_straight_knee_bends_the_way_that_its_clips_do(scene, way):
    down = (Transform((0, -1, 0)),)
    nodes = Node("hip", None, ()), Node("knee", 0, down), Node("foot", 1, down)
    kick = Curve.from_euler_degrees([0, 1], [(0, 0, 0), (0, 0, 60 * way)])
    scene.place(Asset("leg", nodes, (Clip("kick", [Channel(1, "rotation", kick)]),)))
    scene.add(scene.find("foot"), IK((0, -(2**0.5), 0)))
    knees = scene.sample([0, 0.01, 0.5], entities=["knee"])[:, 0, :3, 3]
    np.testing.assert_allclose(knees, [(-way * 0.5**0.5, -(0.5**0.5), 0)] * 3, atol=1e-5)


def test_weights_and_targets_are_keyed_tweened_and_overridden(scene):
    joints = limb(scene, [1])
    scene.add(joints[-1], IK((0, 1, 0), bones=1))
    scene.add(joints[-1], KeyframeTrack({(IK, "weight"): Curve([0, 3], [0, 1])}))
    scene.seek(1)
    np.testing.assert_allclose(places(scene, joints)[1], (0.75**0.5, 0.5, 0), atol=1e-5)
    scene.tween(joints[-1], "target", (0, 1, 2), 2, delay=2)
    scene.seek(4)
    np.testing.assert_allclose(places(scene, joints)[1], unit(np.array([0, 1, 1])), atol=1e-5)
    scene.override(joints[-1], "weight", 0)
    np.testing.assert_allclose(places(scene, joints)[1], (1, 0, 0), atol=1e-5)
    scene.tick(9)
    scene.override(joints[0], "rotation", (0, 0, 1, 0))
    np.testing.assert_allclose(places(scene, joints)[1], (-1, 0, 0), atol=1e-5)


def test_constraints_are_solved_in_order_of_dependency(scene):
    second, first, watcher = limb(scene), limb(scene), scene.spawn(Transform((0, 0, 5)))
    scene.add(watcher, LookAt(second[-1]))
    scene.add(second[-1], IK(first[-1]))
    scene.add(first[-1], LookAt((9, 1, 0)))
    slide = KeyframeTrack(translation=Curve([0, 1], [(1, 0, 0), (0, 1, 0)]))
    scene.add(first[-1], IK(target := scene.spawn(slide, Playback())))
    scene.tick(1)
    np.testing.assert_allclose(places(scene, [first[-1], second[-1]]), [(0, 1, 0)] * 2, atol=1e-5)
    sights = -scene.world_matrices([watcher, first[-1]])[:, :3, 2]
    np.testing.assert_allclose(sights, [unit(np.array([0, 1, -5])), (1, 0, 0)], atol=1e-5)
    scene.despawn(target)
    np.testing.assert_allclose(places(scene, first)[1], (1, 0, 0), atol=1e-6)


def test_what_cannot_work_is_reported():
    scene = Scene()
    joints = limb(scene)
    scene.add(joints[-1], IK((0, 1, 0), bones=3))
    with pytest.warns(EngineWarning, match="needs 3 joints above it, and there are 2"):
        np.testing.assert_allclose(places(scene, joints)[1], (1, 0, 0))
    scene.tween(joints[-1], "bones", 1)
    with pytest.warns(EngineWarning, match="bones, which cannot be animated"):
        scene.tick(0)
    for options in ({"bones": 0}, {"weight": 2}, {"pole": "knee"}):
        with pytest.raises(EngineError, match=f"IK {next(iter(options))}"):
            IK((0, 0, 0), **options)


def test_the_hexapod_always_stands_on_three_feet_that_do_not_slide():
    scene = load("hexapod")
    with scene:
        feet = [entity for entity, _ in esper.get_component(IK)]
    times = np.arange(0.1, 24, 0.4)
    before, after = (scene.sample(x, entities=feet)[..., :3, 3] for x in (times, times + 0.2))
    x, y, z = np.moveaxis(after, -1, 0)
    standing = np.linalg.norm(after - before, axis=-1) < 1e-4
    standing &= np.abs(y - hexapod.FOOT - hexapod.height(x, z)) < 1e-4
    assert (standing.sum(axis=1) == 3).all()
