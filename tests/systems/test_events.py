import esper
import pytest

from engine import Curve, EngineError, KeyframeTrack, Markers, Playback, Scene, Timeline, Tween


def playing(duration, markers=(), playback=None):
    scene, log = Scene(), []
    track = KeyframeTrack(x=Curve([0, duration], [0, duration]))
    entity = scene.spawn(track, Markers(markers), playback or Playback(), name="it")
    for kind in ("marker", "loop", "finish"):
        scene.on(kind, lambda e: log.append(e.name if e.kind == "marker" else e.kind))
    return scene, entity, log


def run(scene, step, total):
    for _ in range(round(total / abs(step))):
        scene.tick(step)


STEPS = pytest.mark.parametrize("step", [0.25, 1 / 60, 1])


def test_a_seek_fires_nothing():
    scene, _, log = playing(5, [(2, "early"), (4.5, "late")])
    scene.tick(1)
    scene.seek(4)
    scene.tick(0.75)
    assert log == ["late"]


@STEPS
@pytest.mark.parametrize("by_clock", [False, True])
def test_markers_fire_in_reverse_order_backwards(step, by_clock):
    playback = Playback(speed=-1, offset=1) if by_clock else None
    scene, _, log = playing(1, [(0.25, "a"), (0.5, "b")], playback)
    scene.seek(0 if by_clock else 1)
    run(scene, step if by_clock else -step, 1)
    assert log == ["b", "a", "finish"]


@STEPS
@pytest.mark.parametrize("time", [0, 0.1, 1])
@pytest.mark.parametrize("whole_scene", [False, True])
def test_a_handler_that_pauses_runs_once_and_stops_on_the_marker(step, time, whole_scene):
    scene, entity, log = playing(5, [(time, "stop")])
    control = scene if whole_scene else scene.playback(entity)
    scene.on("marker", lambda event: setattr(control, "paused", True))
    run(scene, step, 2)
    assert scene.time_of(entity) == pytest.approx(time)
    control.paused = False
    run(scene, step, 2)
    assert log == ["stop"]


def test_one_long_tick_fires_every_loop_at_its_own_time():
    scene, entity, _ = playing(1, playback=Playback("loop"))
    events = []
    scene.on("loop", events.append)
    scene.tick(3.5)
    assert [(e.entity, e.name, e.time) for e in events] == [(entity, "it", t) for t in (1, 2, 3)]


@STEPS
@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        ("loop", "s m e loop s m e loop s m e finish"),
        ("pingpong", "s m e loop m s loop m e finish"),
    ],
)
def test_markers_at_the_seams_and_the_last_pass(step, wrap, expected):
    scene, _, log = playing(1, [(1, "e"), (0, "s"), (0.3, "m")], Playback(wrap, repeats=3))
    run(scene, step, 5)
    assert log == expected.split()


@STEPS
def test_handlers_spawn_and_despawn_at_the_time_of_the_event(step):
    scene, entity, log = playing(2, [(0.4, "hatch"), (0.6, "never")])
    born = []

    def hatch(event):
        scene.despawn(event.entity)
        born.append(scene.spawn(KeyframeTrack(age=Curve([0, 9], [0, 9]))))

    scene.on("marker", hatch)
    run(scene, step, 1)
    assert (log, scene.get(born[0], "age")) == (["hatch"], pytest.approx(0.6))
    with pytest.raises(EngineError, match="no entity"):
        scene.get(entity, "x")


@STEPS
def test_a_handler_that_seeks_keeps_the_rest_of_the_tick(step):
    scene, _, log = playing(5, [(0.7, "again")])
    scene.on("marker", lambda event: scene.seek(0.3))
    run(scene, step, 2)
    assert (log, scene.time) == (["again"] * 4, pytest.approx(0.4))


def test_events_reach_esper_handlers():
    scene, seen = Scene(), []

    def handler(event):
        seen.append((event.name, event.time))

    with scene:
        esper.create_entity(Markers([(0.5, "bell")]))
        esper.set_handler("marker", handler)
        esper.process(2)
    assert seen == [("bell", 0.5)]


def test_nobody_pays_for_events_that_nobody_listens_to():
    scene = Scene()
    entity = scene.spawn(
        KeyframeTrack(x=Curve([0, 1], [0, 1])), Markers([(0, "a")]), Playback("loop")
    )
    scene.tick(1e12 + 0.5)
    assert scene.get(entity, "x") == 0.5


def test_an_exception_in_a_handler_leaves_the_scene_usable():
    scene, entity, log = playing(1, [(0.5, "boom")])
    scene.on("marker", lambda event: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        scene.tick(0.75)
    scene.tick(1)
    assert (log, scene.get(entity, "x")) == (["boom", "finish"], 1)


def test_labels_fire_and_can_be_sought_and_tweens_finish():
    scene, log = Scene(), []
    entity = scene.spawn()
    show = scene.play(Timeline(1, "go", Tween(entity, "x", 4, 2, from_=0)))
    scene.tween(entity, "y", 1, 9, from_=0)
    scene.tween(entity, "y", 2, 0.5, delay=1)
    for kind in ("marker", "finish"):
        scene.on(kind, lambda event: log.append((event.name, event.time)))
    scene.tick(10)
    assert log == [("go", 1), ("y", 1.5), (None, 3)]
    scene.seek("go", show)
    scene.tick(0.5)
    assert (scene.get(entity, "x"), len(log)) == (1, 3)
    with pytest.raises(EngineError, match="choose from: go"):
        scene.seek("stop", show)


def test_the_scene_and_its_entities_change_speed_without_a_jump():
    scene = Scene()
    entity = scene.spawn(KeyframeTrack(x=Curve([0, 9], [0, 9])))
    scene.tick(2)
    scene.playback(entity).speed = 3
    scene.speed = -0.5
    scene.tick(1)
    assert (scene.time, scene.get(entity, "x")) == (1.5, 0.5)
