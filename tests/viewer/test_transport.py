import esper
import pytest

from engine import Playback, Scene, load
from engine.viewer.transport import Transport
from tests.viewer.sessions import slide


class Counter(esper.Processor):
    total = 0

    def process(self, dt):
        self.total += dt


def transport_of(*components):
    scene = Scene()
    slide(scene, *components)
    return Transport(scene)


@pytest.mark.parametrize(("speed", "expected"), [(1, 0.5), (-1, 1.5)])
def test_a_finished_scene_starts_again_from_the_other_end(speed, expected):
    transport = transport_of()
    transport.scene.speed = speed
    transport.advance(2.5)
    assert transport.scene.time == expected


def test_without_looping_it_stops_at_the_end_and_play_restarts_it():
    transport = transport_of()
    transport.looping = False
    transport.advance(2.5)
    assert (transport.scene.time, transport.scene.paused) == (2, True)
    transport.toggle()
    assert (transport.scene.time, transport.scene.paused) == (0, False)


@pytest.mark.parametrize(
    "change",
    [
        lambda scene: slide(scene, Playback(wrap="loop")),
        lambda scene: scene.on("finish", lambda event: None),
        lambda scene: scene.on_key("x", lambda: None),
        lambda scene: esper.add_processor(Counter()),
    ],
)
def test_a_scene_that_keeps_its_own_time_is_never_jumped(change):
    transport = transport_of()
    with transport.scene:
        change(transport.scene)
    transport.advance(2.5)
    assert (transport.scene.time, transport.span) == (2.5, (2, 4))


@pytest.mark.parametrize(
    ("loop", "sensor", "expected"),
    [("FALSE", "", 0.5), ("TRUE", "", 3.5), ("FALSE", "TouchSensor {}", 3.5)],
)
def test_a_world_restarts_only_if_it_neither_loops_nor_waits(tmp_path, loop, sensor, expected):
    (tmp_path / "world.wrl").write_text(f"""#VRML V2.0 utf8
DEF T Transform {{ children [ {sensor} Shape {{ geometry Box {{}} }} ] }}
DEF C TimeSensor {{ cycleInterval 2 startTime 1 loop {loop} }}
DEF P PositionInterpolator {{ key [0 1] keyValue [0 0 0, 1 0 0] }}
ROUTE C.fraction_changed TO P.set_fraction ROUTE P.value_changed TO T.translation
""")
    transport = Transport(load(tmp_path / "world.wrl"))
    transport.advance(3.5)
    assert transport.scene.time == expected


def test_scrubbing_to_the_end_of_a_loop_stays_in_its_pass():
    transport = transport_of(Playback(wrap="loop"))
    for _ in range(3):
        transport.scrub(1.2)
    assert transport.scene.time == pytest.approx(2, abs=1e-4)


def test_a_step_pauses_on_a_whole_frame_and_stops_the_users_processors():
    transport, counter = transport_of(), Counter()
    with transport.scene:
        esper.add_processor(counter)
    transport.advance(0.501)
    transport.step(1)
    transport.advance(1)
    assert (transport.scene.time, counter.total) == pytest.approx((31 / 60, 0.501))
    assert "Counter" in transport.costs
