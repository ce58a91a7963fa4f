import esper
import numpy as np
import pytest

from engine import Box, Camera, Curve, KeyframeTrack, Parent, Scene, Transform
from engine.view import SceneView
from engine.viewer.controls import Controls
from engine.viewer.orbit import project
from engine.viewer.window import Event
from tests.viewer.sessions import session_of, slide

SIZE = (200, 100)


def studied(session, name):
    session.select(session.scene.find(name))
    while session.selection.busy:
        session.advance(0)
    return session.selection.graphs


def test_the_graphs_and_trail_follow_the_motion_and_are_kept_until_it_changes():
    session = session_of(slide)
    graphs = studied(session, "box")
    assert graphs.speeds == pytest.approx(3, rel=1e-3)
    assert graphs.trail[1].geometry.positions[:, 0] == pytest.approx(np.linspace(0, 6, 41), 1e-5)
    session.advance(0.5)
    assert session.selection.graphs is graphs
    assert session.scene.time == 0.5
    session.scene.seek(0)
    slower = KeyframeTrack(translation=Curve([0, 2], [(0, 0, 0), (1, 0, 0)]))
    session.scene.add(session.scene.find("box"), slower)
    session.advance(0)
    assert studied(session, "box").speeds == pytest.approx(0.5, rel=1e-3)


def test_a_part_shows_the_turning_speed_of_what_carries_it():
    def build(scene):
        turn = Curve([0, 2], [(0, 0, 0, 1), (0, 0.5**0.5, 0, 0.5**0.5)])
        scene.spawn(Box(), Parent(scene.spawn(KeyframeTrack(rotation=turn))), name="part")

    assert studied(session_of(build), "part").speeds == pytest.approx(45, rel=1e-2)


def test_guides_are_neither_framed_nor_picked():
    session = session_of(slide)
    session.grid = False
    plain = session.build_frame(SIZE)
    session.grid = True
    studied(session, "box")
    guided = session.build_frame(SIZE)
    assert len(guided.batches) == len(plain.batches) + 3
    assert (guided.view.world == plain.view.world).all()
    assert session.entity_at(project(guided.view, 2, np.array([3.0, 0, 0]))) is None
    assert session.entity_at(project(guided.view, 2, np.zeros(3))) == session.scene.find("box")


def test_the_grid_starts_on_only_for_a_solid_scene_without_a_camera():
    assert session_of(lambda scene: scene.spawn(Box())).grid
    assert not session_of(lambda scene: scene.spawn(Box(), Transform(scale=(1, 1, 0.01)))).grid
    assert not session_of(lambda scene: (scene.spawn(Box()), scene.spawn(Camera()))).grid


def test_panning_keeps_the_pivot_under_the_pointer_and_zooming_closes_in_on_it():
    session = session_of(slide)
    session.build_frame(SIZE)
    pivot, distance = session.take_camera().pivot, session.orbit.distance
    drag = [
        Event("press", (0.5, 0.5), 1),
        Event("move", (0.7, 0.6)),
        Event("release", (0.7, 0.6), 1),
    ]
    Controls(session).handle(drag, SIZE, covered=False)
    assert project(session.build_frame(SIZE).view, 2, pivot) == pytest.approx((0.7, 0.6))
    Controls(session).handle([Event("wheel", (0.5, 0.5), 1)], SIZE, covered=False)
    assert session.orbit.distance < distance
    assert session.selection is None


@pytest.mark.parametrize("handled", [False, True])
def test_the_scenes_own_keys_win(handled):
    session = session_of(slide)
    controls = Controls(session)
    for key in ("space", "escape"):
        if handled:
            session.scene.on_key(key, lambda: None)
        controls.press(key)
    assert session.scene.paused == controls.quitting == (not handled)


@pytest.mark.parametrize("sensors", [False, True])
def test_the_pointer_hovers_when_it_moves_and_only_if_there_are_sensors(monkeypatch, sensors):
    session = session_of(lambda scene: scene.spawn(Box(), name="box"))
    box, controls, middle = session.scene.find("box"), Controls(session), (0.5, 0.5)
    hovered, clicked = [], []
    monkeypatch.setattr(SceneView, "has_touch_sensors", sensors)
    monkeypatch.setattr(Scene, "hover", lambda _, entity: hovered.append(entity))
    monkeypatch.setattr(Scene, "click", lambda _, entity: clicked.append(entity))
    session.build_frame(SIZE)
    for kind, point in [
        ("move", middle), ("redraw", middle), ("leave", middle), ("move", (0.01, 0.01)),
        ("move", middle), ("press", middle), ("release", middle),
    ]:  # fmt: skip
        controls.handle([Event(kind, point, 0)], SIZE, covered=False)
    assert hovered == ([box, None, None, box] if sensors else [])
    assert clicked == [box]


def test_a_processor_that_raises_pauses_the_scene_which_is_still_drawn():
    class Faulty(esper.Processor):
        def process(self, dt):
            raise ValueError("no good")

    session = session_of(slide)
    with session.scene:
        esper.add_processor(Faulty())
    session.advance(0.1)
    assert session.scene.paused
    assert 'raise ValueError("no good")' in session.error
    assert session.build_frame(SIZE).batches


def test_a_dropped_file_opens_and_a_bad_one_leaves_the_scene(tmp_path):
    session, log = session_of(slide), tmp_path / "log.csv"
    drop = [Event("drop", (0, 0), [str(log)])]
    Controls(session).handle(drop, SIZE, covered=False)
    assert "no such file" in session.error
    assert session.scene.duration == 2
    log.write_text("t,x,y,z\n0,0,0,0\n7,1,0,0\n")
    Controls(session).handle(drop, SIZE, covered=False)
    assert (session.error, session.scene.duration, len(session.clips)) == (None, 7, 1)


@pytest.mark.parametrize("axis", range(3))
def test_rotations_are_graphed_and_read_in_degrees_through_whole_turns(axis):
    turn = Curve.from_euler_degrees([0, 2], np.outer([0, 720], np.eye(3)[axis]))
    session = session_of(lambda scene: scene.spawn(KeyframeTrack(rotation=turn), name="top"))
    graphs = studied(session, "top")
    expected = np.outer(np.linspace(0, 720, 121), np.eye(3)[axis])
    assert graphs.values == pytest.approx(expected, abs=0.02)
    session.advance(1.125)
    degrees, are_angles = session.selection.reading("rotation")
    assert are_angles
    assert degrees == pytest.approx(405 * np.eye(3)[axis], abs=0.02)


def test_a_still_rotation_reads_as_it_was_written():
    session = session_of(lambda s: s.spawn(Transform(euler_degrees=(10, -120, 30)), name="sign"))
    studied(session, "sign")
    assert session.selection.reading("rotation")[0] == pytest.approx((10, -120, 30), abs=1e-3)
