"""Root motion, against circles and integrals of speed."""

from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad

from engine import (
    IK,
    Blend,
    BSpline,
    Clip,
    Curve,
    Easing,
    EngineError,
    EngineWarning,
    Layer,
    Parent,
    Playback,
    Polyline,
    RootMotion,
    Scene,
    Skeleton,
    SplinePath,
    StateMachine,
    Transform,
    export,
    read,
)
from engine.components.bones import asset_of
from scenes.spline_ball import MODES, POINTS
from tests.animation.rigs import Rig

DATA = Path(__file__).parents[2] / "scenes" / "data"
STICK = Skeleton(["hips", "head"], [-1, 0], [(0, 1, 0), (0, 1, 0)])


def going(name, seconds, places, heading=lambda u: 0 * u):
    """`places` and `heading` are functions of the share of the clip that has passed."""
    u = np.linspace(0, 1, round(120 * seconds) + 1)
    turns = np.zeros((len(u), 2, 3))
    turns[:, 0, 1] = heading(u)
    return Clip.from_frames(STICK, turns, np.column_stack(places(u)), fps=120, name=name)


def circle(angle):
    return 2 - 2 * np.cos(angle), 1 + 0 * angle, 2 * np.sin(angle)


def stick():
    return asset_of(going("idle", 3, lambda u: (0 * u, 1 + 0 * u, 0 * u))).with_clips(
        going("walk", 1, lambda u: (0 * u, 1 + 0 * u, u)),
        going("run", 0.5, lambda u: (0 * u, 1 + 0 * u, 2 * u)),
        going("arc", 1, lambda u: circle(np.pi / 2 * u), lambda u: np.pi / 2 * u),
        going("lunge", 1, lambda u: (0 * u, 1 + 0 * u, 3 * u**2)),
        going("stairs", 1, lambda u: (0 * u, 1 + u / 2, u)),
    )


def place_of(scene, name="hips"):
    return scene.world_matrices([scene.find(name)])[0, :3, 3].copy()


def carried(clip, *components, wrap="loop"):
    scene = Scene()
    return scene, scene.place(
        stick(), RootMotion(), Playback(wrap), *components, clip=clip, name="root"
    )


@pytest.mark.parametrize("steps", [1, 7, 240])
def test_four_quarter_circles_come_back_to_the_start(steps):
    scene, root = carried("arc")
    for step in range(1, steps + 1):
        scene.tick(4 / steps)
        assert np.allclose(place_of(scene), circle(np.array(2 * np.pi * step / steps)), atol=1e-4)
    assert np.allclose(scene.world_matrices([root])[0], np.eye(4), atol=1e-5)
    for time in (-0.5, 2.25, 4e6 + 1):
        scene.seek(time)
        assert np.allclose(place_of(scene), circle(np.array(np.pi / 2 * time)), atol=1e-4)


@pytest.mark.parametrize(
    ("clip", "wrap", "wanted"),
    [
        ("lunge", "loop", (0, 1, 6.75)),
        ("lunge", "clamp", (0, 1, 3)),
        ("lunge", "pingpong", (0, 1, 0.75)),
        ("stairs", "loop", (0, 2.25, 2.5)),
        ("idle", "loop", (0, 1, 0)),
    ],
)
def test_the_root_stays_under_the_hips_however_the_clip_wraps(clip, wrap, wanted):
    scene, _ = carried(clip, wrap=wrap)
    scene.seek(2.5)
    assert np.allclose(place_of(scene), wanted, atol=1e-4)
    assert np.allclose(place_of(scene, "root"), np.subtract(wanted, (0, 1, 0)), atol=1e-4)


def test_it_lies_within_the_transform_and_follows_an_easing():
    pose = Transform((5, 0, 0), (0, 0.5**0.5, 0, 0.5**0.5), 2)
    scene, _ = carried("walk", pose, Easing("quad-in"))
    scene.seek(1.5)
    assert np.allclose(place_of(scene), (5 + 2 * 1.25, 2, 0), atol=1e-4)


@pytest.mark.parametrize("style", ["mixamo", "loose feet"])
def test_the_first_pass_is_the_clip_itself(style):
    clip = Rig("cmu").capture().retargeted(Rig(style).skeleton)
    plain, scene, times = Scene(), Scene(), np.linspace(0, 1.9, 20)
    plain.place(clip)
    scene.place(clip, RootMotion())
    names = list(clip.skeleton.names[1:])
    assert np.allclose(*(x.sample(times, "world", names) for x in (plain, scene)), atol=1e-4)


def test_fades_blend_speeds_and_can_be_scrubbed():
    scene, root = carried("walk")
    scene.tick(1.3)
    scene.cross_fade(root, "run", 1)
    scene.tick(0.5)
    scene.cross_fade(root, "idle", 0.4)

    def speed(t):
        return np.interp(t, [1.3, 1.8, 2.2], [1, 2.5, 0])

    for time in (9, 2, 0.4, 1.6, 1.8):
        scene.seek(time)
        wanted = quad(speed, 0, time, points=[1.3, 1.8, 2.2])[0]
        assert np.allclose(place_of(scene), (0, 1, wanted), atol=1e-4)


def test_a_hundred_fades_lose_no_ground():
    scene, root = carried("walk")
    for number in range(100):
        scene.cross_fade(root, ("run", "walk")[number % 2], 0.2)
        scene.tick(0.5)
    # Each fade up loses as much as the next one down gains.
    assert place_of(scene)[2] == pytest.approx(125, abs=1e-3)


def test_a_blend_travels_by_its_weights_and_an_edit_makes_no_jump():
    gait = Layer({1: "walk", 4: "run"}, at=1)
    scene, _ = carried(0, Blend(gait))
    scene.tick(2)
    gait.at = 2.5
    assert place_of(scene)[2] == pytest.approx(2, abs=1e-5)
    scene.tick(3)
    # A stride of 1.5 takes 0.75 s.
    assert place_of(scene)[2] == pytest.approx(8, abs=1e-4)


def test_keyframed_weights_are_integrated():
    scene, _ = carried(0, Blend(Layer("run", Curve([1, 3], [0, 1]))))
    scene.seek(4)
    assert place_of(scene)[2] == pytest.approx(8, abs=1e-3)


def test_assigning_the_transform_steers_or_moves_it_from_where_it_is():
    pose = Transform()
    scene, _ = carried("walk", pose)
    scene.tick(2.5)
    pose.rotation = (0, 0.5**0.5, 0, 0.5**0.5)
    scene.tick(2)
    assert np.allclose(place_of(scene), (2, 1, 2.5), atol=1e-5)
    pose.translation = (0, 0, 0)
    scene.tick(1)
    assert np.allclose(place_of(scene), (1, 1, 0), atol=1e-5)


@pytest.mark.parametrize("machine", [(), (StateMachine({"on": "walk"}),)])
def test_many_that_are_steered_in_every_tick_walk_polygons(machine):
    scene, asset, poses = Scene(), stick(), [Transform() for _ in range(3)]
    roots = [
        scene.place(asset, x, RootMotion(), Playback("loop"), *machine, clip="walk") for x in poses
    ]
    turns, wanted = np.radians([10, -25, 0]), np.zeros((3, 3))
    for step in range(12):
        for pose, turn in zip(poses, turns * step, strict=True):
            pose.euler_degrees = (0, 77, 0)
            scene.get(roots[0], "translation")  # Edits at one instant count as one.
            pose.euler_degrees = (0, np.degrees(turn), 0)
        scene.tick(0.3)
        wanted += 0.3 * np.c_[np.sin(turns * step), 0 * turns, np.cos(turns * step)]
    np.testing.assert_allclose(scene.world_matrices(roots)[:, :3, 3], wanted, atol=1e-4)
    with pytest.raises(EngineError, match="steers it"):
        scene.tween(poses[0], "euler_degrees", (0, 180, 0))


def test_a_tween_of_its_translation_is_added_to_the_travel():
    scene, root = carried("walk")
    scene.tick(10)
    scene.tween(root, "translation", by=(0, 1, 0))
    scene.tick(0.5)
    np.testing.assert_allclose(scene.get(root, "translation"), (0, 0.5, 10.5), atol=1e-4)


@pytest.mark.parametrize("easing", ["linear", "sinusoidal"])
def test_it_stands_once_its_path_has_ended(easing):
    scene, gaits = Scene(), Blend(Layer({0: "idle", 1.1: "walk", 3: "run"}, at="speed"))
    path = SplinePath(Polyline([(0, 0, 0), (10, 0, 0)]), 9)
    scene.place(read(DATA / "walker.glb"), RootMotion(), path, gaits, Easing(easing))
    feet = scene.sample(np.arange(8.9, 14, 0.01), entities=["foot_left"])[:, 0, :3, 3]
    assert np.ptp(feet[50:], axis=0).max() < 0.02
    assert np.abs(np.diff(feet, axis=0)).max() < 0.05


def test_it_can_come_and_go():
    scene = Scene()
    root = scene.place(stick(), Playback("loop"), clip="walk")
    scene.tick(2)
    scene.add(root, RootMotion())
    scene.tick(1.5)
    assert place_of(scene)[2] == pytest.approx(1.5)
    scene.remove(root, RootMotion)
    assert place_of(scene)[2] == pytest.approx(0.5)


@pytest.mark.parametrize(("clip", "speed"), [("idle", 0), ("walk", 1.1), ("run", 3)])
def test_a_stride_is_measured_from_the_feet(clip, speed):
    scene = Scene()
    scene.place(
        read(DATA / "walker.glb"),
        RootMotion(from_feet=True),
        Playback("loop"),
        clip=clip,
        name="root",
    )
    scene.seek(10)
    assert np.allclose(place_of(scene, "root"), (0, 0, -10 * speed), atol=0.02 * 10 * speed + 1e-6)


def test_ik_on_a_foot_changes_no_travel():
    scene, walker = Scene(), read(DATA / "walker.glb")
    walk, moving = walker.clip("walk").looped(), RootMotion(from_feet=True)
    free, held = (scene.place(walker, moving, clip=walk) for _ in range(2))
    foot = scene.find("foot_left", held)
    target = scene.spawn(Transform((-0.1, 0.4, -0.2)), Parent(held))
    scene.add(foot, IK(target))
    for _ in range(10):
        scene.tick(0.37)
        places = scene.world_matrices([free, held, foot, target])[:, :3, 3]
        np.testing.assert_allclose(places[::2], places[1::2], atol=1e-4)
    assert places[1] == pytest.approx((0, 0, -1.1 * 3.7), abs=0.03)


def test_it_exports_baked(tmp_path):
    export(carried("arc")[0], tmp_path / "out.glb", duration=3)
    scene = Scene()
    scene.place(read(tmp_path / "out.glb"))
    scene.seek(2.6)
    assert np.allclose(place_of(scene), circle(np.array(1.3 * np.pi)), atol=2e-3)


def test_where_it_cannot_work_it_says_so():
    scene, root = carried("walk")
    scene.tween(root, "rotation", (0, 1, 0, 0))
    with pytest.warns(EngineWarning, match="assign its Transform's rotation"):
        scene.tick(0.1)
    scene.spawn(Transform(), RootMotion())
    with pytest.warns(EngineWarning, match="not on the root of a placed asset"):
        scene.tick(0.1)
    with pytest.raises(EngineError, match="needs a StateMachine"):
        carried(0, Blend(Layer({1: "walk", 4: "run"}, at="speed")))


def slipping(scene, times, straight, scale=1):
    """The speed of the lower foot while it is on the ground, as a share of the body's mean."""
    feet = scene.sample(times, "world", ["foot_left", "foot_right"])[..., :3, 3].astype(float)
    body = scene.sample(times, "world", ["root"])[:, 0, :3, 3].astype(float)
    steps = np.linalg.norm(np.diff(feet, axis=0), axis=-1)
    down = feet[..., 1] < 0.082 * scale
    down = down[1:] & down[:-1] & straight(body[1:])[:, None]
    assert down.sum() > 50
    return steps[down].mean() / np.linalg.norm(np.diff(body, axis=0), axis=1).mean()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("orient", "scale"), [(True, 1), pytest.param(False, 4, marks=pytest.mark.slow)]
)
def test_feet_grip_the_balls_spline_under_any_easing(mode, orient, scale):
    scene, path = Scene(), SplinePath(BSpline([(x, 0, -y) for x, y in POINTS]), 5, orient)
    parts = RootMotion(), path, MODES[mode][1], Playback("loop"), Transform(scale=scale)
    scene.place(read(DATA / "walker.glb"), *parts, clip="walk", name="root")
    assert (
        slipping(scene, np.linspace(5, 9.99, 1500), lambda p: abs(p[:, 0] - 20) < 8, scale) < 0.05
    )


def test_the_speed_of_a_path_picks_the_gait():
    walker, scene = read(DATA / "walker.glb"), Scene()
    gaits = Blend(Layer({0: "idle", 1.1: "walk", 3: "run"}, at="speed"))
    distance = Curve([0, 2, 6, 10], [0, 0, 4.4, 16.4])
    path = SplinePath(Polyline([(0, 0, 0), (0, 0, -20)]), distance=distance)
    scene.place(walker, RootMotion(), path, gaits, name="root")
    assert slipping(scene, np.linspace(2, 10, 900), lambda p: p[:, 0] == 0) < 0.05
    for clip, time, own in (("idle", 1, 1), ("walk", 4, 2.5), ("run", 7, 1 + 0.7 * 4.5)):
        alone = Scene()
        alone.place(walker, Playback("loop"), clip=clip)
        alone.seek(own)
        scene.seek(time)
        turns = (each.get(each.find("forearm_left"), "rotation") for each in (scene, alone))
        assert np.allclose(*turns, atol=0.02)


def test_a_clip_that_travels_walks_a_path_whichever_way_it_faced():
    scene, path = Scene(), SplinePath(Polyline([(0, 0, 0), (9, 0, 0)]), 3)
    scene.place(stick(), RootMotion(), path, clip="lunge")
    scene.seek(1.5)
    # It is half way through its second lunge, and in step with the clip's own uneven pace.
    start = scene.sample([1], "world", ["hips"])[0, 0, :3, 3]
    assert np.allclose(place_of(scene) - start, (0.75, 0, 0), atol=1e-3)
