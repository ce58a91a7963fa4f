import numpy as np
import pytest

from engine import (
    CatmullRom,
    Curve,
    Easing,
    EngineError,
    KeyframeTrack,
    Playback,
    Scene,
    SplinePath,
    Timeline,
    Transform,
    Tween,
)  # fmt: skip
from tests.storage.test_placing import ASSET


def values(scene, entity, name, times):
    return scene.sample(times, name, [entity])[:, 0]


@pytest.mark.parametrize("step", [0.06, 0.001])
@pytest.mark.parametrize("unrolled", [False, True])
def test_relative_moves_never_drift(step, unrolled):
    scene = Scene()
    box = scene.spawn(Transform())
    moves = [
        Tween(box, "translation", by=(x, 0, 0), duration=abs(x) / 2) for x in (0.04, -0.08, 0.04)
    ]
    scene.play(Timeline(*moves * 40) if unrolled else Timeline(*moves, repeats=40))
    for ticks, expected in ((round(0.06 / step), -0.04), (round(3.18 / step), 0)):
        for _ in range(ticks):
            scene.tick(step)
        assert scene.get(box, "translation")[0] == pytest.approx(expected, abs=1e-8)


def test_sequence_parallel_wait_stagger_and_speed():
    scene = Scene()
    a, b, c = (scene.spawn() for _ in range(3))
    rise = [Tween(each, "x", 4, 2, from_=0) for each in (a, b, c)]
    fall = Timeline.parallel(Tween(a, "x", 0), Tween(b, "x", by=-2, delay=1), speed=2)
    scene.play(Timeline(Timeline.stagger(rise, 0.5), 1, fall))
    assert scene.duration == 5
    expected = [[2, 1, 0], [4, 4, 4], [2, 4, 4], [0, 3, 4]]
    assert scene.sample([1, 3.5, 4.25, 4.75], "x", [a, b, c]).tolist() == expected


def test_a_pingpong_mirrors_even_a_tween_that_was_cut_short():
    scene = Scene()
    e = scene.spawn()
    first = Tween(e, "x", 8, 2, from_=0, easing="quad-in", delay=0.5)
    scene.play(Timeline.parallel(first, Tween(e, "x", 0, delay=1.5), pingpong=True))
    times = np.array([0.25, 1, 1.5, 2, 2.5])
    for at in (times, 5 - times):
        np.testing.assert_allclose(values(scene, e, "x", at), [0, 0.5, 2, 1, 0], atol=1e-6)


def test_of_two_tweens_at_one_instant_the_later_wins():
    scene = Scene()
    e = scene.spawn(Transform())
    scene.play(Timeline.parallel(Tween(e, "scale", 5), Tween(e, "scale", 3)))
    assert values(scene, e, "scale", [0.5, 2])[:, 0].tolist() == [2, 3]


def test_a_timeline_holds_tracks_paths_and_clips():
    scene, spline = Scene(), CatmullRom([(0, 0), (2, 1), (3, 4)])
    e, root = scene.spawn(), scene.place(ASSET, clip=None)
    hop, path = Curve([0, 0.5, 1], np.eye(3), "natural"), SplinePath(spline, 2, orient=True)
    items = (
        (e, KeyframeTrack(translation=hop)),
        (e, path),
        (e, path, Easing("quad-in")),
        (root, "go"),
    )
    scene.play(Timeline(*items, Tween(e, "translation", by=(2, 0, 0))), Playback("loop"))
    expected = [hop(0.3), *spline.point_at([0.4, 0.25]), (4, 4, 0), hop(0.3)]
    np.testing.assert_allclose(
        values(scene, e, "translation", [0.3, 1.8, 4, 8.5, 9.3]), expected, atol=1e-4
    )
    np.testing.assert_allclose(
        values(scene, e, "rotation", [1.8])[0], path.rotation_at(0.4), atol=1e-5
    )
    assert values(scene, scene.find("gauge"), "heat", [6.5]) == 1.5


def test_a_later_timeline_takes_over_when_it_reaches_the_attribute():
    scene = Scene()
    e = scene.spawn()
    scene.play(Tween(e, "x", 8, 8, from_=0))
    later = scene.play(Timeline(2, Tween(e, "x", 0, from_=-1)))
    assert values(scene, e, "x", [1, 2.5, 1.5]).tolist() == [1, -0.5, 1.5]
    scene.despawn(later)
    assert values(scene, e, "x", [2.5]) == 2.5


def test_bad_items_are_named():
    with pytest.raises(EngineError, match="wait must be at least 0"):
        Timeline(-1)
    with pytest.raises(EngineError, match="cannot hold"):
        Timeline([1])
    scene = Scene()
    with pytest.raises(EngineError, match=r"0 \(go\)"):
        scene.play(Timeline((scene.place(ASSET), "run")))


def random_timeline(random, entities, depth):
    items = []
    for _ in range(random.integers(1, 5)):
        kind = random.choice(5 if depth else 4, p=[0.45, 0.1, 0.1, 0.1, 0.25] if depth else None)
        entity, length = int(random.choice(entities)), random.choice([0, 0.25, random.random()])
        if kind == 0:
            target = {str(random.choice(["to", "by", "from_"])): random.normal(size=3)}
            easing = random.choice([None, "back-out", "sinusoidal"])
            items.append(Tween(entity, "translation", duration=length, easing=easing, **target))
        elif kind == 1:
            keys = Curve(np.sort(random.random(3)), random.normal(size=(3, 3)), "auto")
            items.append((entity, KeyframeTrack(translation=keys)))
        elif kind == 4:
            items.append(random_timeline(random, entities, depth - 1))
        else:
            items.append(length if kind == 2 else f"label {random.integers(1000)}")
    options = {"repeats": int(random.integers(1, 4)), "pingpong": bool(random.integers(2))}
    options["speed"] = random.choice([0.5, 1, 3])
    if random.random() < 0.5:
        return Timeline(*items, **options)
    return Timeline.stagger(items, random.choice([0, 0.2]), **options)


def random_show(seed):
    random, scene, log = np.random.default_rng(seed), Scene(), []
    entities = [scene.spawn(Transform()) for _ in range(3)]
    timeline = Timeline(random_timeline(random, entities, 3), 0.1)
    scene.play(timeline, Playback(str(random.choice(["clamp", "loop", "pingpong"])), repeats=3))
    for kind in ("marker", "loop", "finish"):
        scene.on(kind, lambda event: log.append((event.kind, event.name, round(event.time, 6))))
    return scene, log


@pytest.mark.parametrize("seed", range(25))
def test_any_way_to_an_instant_gives_one_pose_and_any_split_one_list_of_events(seed):
    random = np.random.default_rng(seed)
    (direct, at_once), (stepped, by_steps), (wandering, _) = (random_show(seed) for _ in range(3))
    end = direct.duration * random.uniform(0.3, 1.2)
    for start, stop in ((0, end), (end, end / 4)):
        direct.tick(stop - start)
        # Cuts on the events themselves are the hard case.
        cuts = [*random.uniform(0, end, 15), *(time for *_, time in at_once[::3]), 0.25, 0.5]
        inside = sorted(
            (t for t in cuts if min(start, stop) < t < max(start, stop)), reverse=bool(start)
        )
        for time in [*inside, stop]:
            stepped.tick(time - stepped.time)
        assert by_steps == at_once
    for time in random.uniform(-1, 2 * end, 12):
        wandering.seek(time) if random.random() < 0.5 else wandering.tick(time - wandering.time)
    wandering.seek(direct.time)
    for other in (stepped, wandering):
        np.testing.assert_allclose(other.world_matrices(), direct.world_matrices(), atol=1e-5)
