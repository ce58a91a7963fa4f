"""X3D's interpolators and event utilities."""

import numpy as np
import pytest
from splines.quaternion import Squad, UnitQuaternion

from engine import EngineWarning, Playback, Scene, load, read

HEAD = """#X3D V3.3 utf8
DEF T Transform {}
DEF Clock TimeSensor { cycleInterval 4 loop TRUE }
"""


@pytest.fixture
def world(tmp_path):
    def write(body):
        (tmp_path / "world.x3dv").write_text(HEAD + body)
        return tmp_path / "world.x3dv"

    return write


def driven(world, node, field, time):
    routes = f"ROUTE Clock.fraction_changed TO I.set_fraction ROUTE I.value_changed TO T.{field}"
    scene = load(world(f"DEF I {node} {routes}"))
    scene.seek(time)
    return scene.get(scene.find("T"), field)


def test_a_spline_interpolator_is_catmull_rom_with_resting_ends(world):
    node = "SplinePositionInterpolator { key [0 0.5 1] keyValue [0 0 0, 2 0 0, 8 0 0] }"
    assert driven(world, node, "translation", 1)[0] == pytest.approx(1 + (0 - 4) / 8)


def test_a_closed_squad_matches_the_splines_package(world):
    keys = [((1, 0, 0), 0.2), ((0, 1, 0), 1.0), ((0, 0, 1), 1.4), ((1, 0, 0), 1.1)]
    text = ", ".join(" ".join(map(str, (*axis, angle))) for axis, angle in [*keys, keys[0]])
    node = f"SquadOrientationInterpolator {{ closed TRUE key [0 .25 .5 .75 1] keyValue [{text}] }}"
    expected = Squad([UnitQuaternion.from_axis_angle(*key) for key in keys]).evaluate(1.3).xyzw
    np.testing.assert_allclose(driven(world, node, "rotation", 1.3), expected, atol=1e-4)


def test_ease_in_ease_out_reshapes_the_fraction(world):
    scene = load(
        world("""DEF E EaseInEaseOut { key [0 1] easeInEaseOut [0 0.5, 0.5 0] }
        DEF I PositionInterpolator { key [0 1] keyValue [0 0 0, 8 0 0] }
        ROUTE Clock.fraction_changed TO E.set_fraction
        ROUTE E.modifiedFraction_changed TO I.set_fraction
        ROUTE I.value_changed TO T.translation""")
    )
    scene.seek(1)
    assert scene.get(scene.find("T"), "translation")[0] == pytest.approx(1, abs=1e-3)


def test_a_sequencer_starts_a_sensor_through_the_event_utilities(world):
    asset = read(
        world("""DEF S BooleanSequencer { key [0 0.5] keyValue [FALSE TRUE] }
        DEF F BooleanFilter {} DEF G TimeTrigger {} DEF Shot TimeSensor {}
        DEF I PositionInterpolator { key [0 1] keyValue [1 0 0, 5 0 0] }
        ROUTE Clock.fraction_changed TO S.set_fraction ROUTE S.value_changed TO F.set_boolean
        ROUTE F.inputTrue TO G.set_boolean ROUTE G.triggerTime TO Shot.startTime
        ROUTE Shot.fraction_changed TO I.set_fraction ROUTE I.value_changed TO T.translation""")
    )
    scene = Scene()
    moved = [scene.find("T", under=scene.place(asset, Playback(speed=speed))) for speed in (1, 2)]
    for time, expected in [(1.25, [0, 3]), (2.25, [2, 5]), (6.5, [3, 5]), (0.5, [0, 0])]:
        scene.seek(time)
        assert scene.world_matrices(moved)[:, 0, 3].tolist() == expected


def paused(world, fields, **options):
    """A scene in which T's x is the number of seconds that the sensor has run."""
    path = world(f"""DEF S TimeSensor {{ cycleInterval 10 {fields} }}
    DEF Button Transform {{ children DEF Touch TouchSensor {{}} }}
    DEF I PositionInterpolator {{ key [0 1] keyValue [0 0 0, 10 0 0] }}
    ROUTE S.fraction_changed TO I.set_fraction ROUTE I.value_changed TO T.translation
    ROUTE Touch.touchTime TO S.resumeTime""")
    return load(path, **options)


def run_time(scene, time):
    scene.seek(time)
    return scene.get(scene.find("T"), "translation")[0]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("loop TRUE pauseTime 2 resumeTime 0", [2, 1, 2]),
        ("pauseTime 2 resumeTime 1", [2, 1, 2]),
        ("startTime 2 pauseTime 5", [3, 0, 1]),
        ("startTime 2 pauseTime 1", [0, 0, 0]),
        ("loop TRUE pauseTime 1758750385 resumeTime 1758750384", [0, 0, 0]),
        ("loop TRUE pauseTime 1758750384 resumeTime 1758750385", [7, 1, 3]),
        ("loop TRUE pauseTime 1e30", [7, 1, 3]),
    ],
)
def test_a_sensor_pauses_once_now_passes_a_pause_time_after_its_resume_time(
    world, fields, expected
):
    scene = paused(world, fields)
    assert [run_time(scene, time) for time in (7, 1, 3)] == pytest.approx(expected)


def test_a_sensor_that_its_file_paused_resumes_where_it_was(world):
    scene = paused(world, "loop TRUE pauseTime 2")
    scene.seek(5)
    scene.click(scene.find("Button"))
    assert [run_time(scene, time) for time in (8, 4)] == pytest.approx([5, 2])


def test_trigger_starts_a_sensor_that_was_saved_paused(world):
    scene = paused(world, "loop TRUE pauseTime 1758750385", trigger=True)
    assert run_time(scene, 3) == pytest.approx(3)


def test_a_pause_that_a_later_resume_time_cancels_is_reported(world):
    with pytest.warns(EngineWarning, match="so it never pauses"):
        scene = paused(world, "loop TRUE pauseTime 2 resumeTime 5")
    assert run_time(scene, 3) == pytest.approx(3)
