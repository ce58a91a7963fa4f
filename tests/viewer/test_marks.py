import math

import pytest

from engine import Easing, Markers, Playback, Scene
from engine.view import view_of
from engine.viewer.marks import key_times, marker_times
from tests.viewer.sessions import slide


@pytest.mark.parametrize(
    ("component", "expected"),
    [
        (lambda: Playback(start=1, speed=2), [1, 1.25, 2]),
        (lambda: Playback(wrap="loop"), [0, 0.5, 2, 2.5, 4]),
        (lambda: Playback(wrap="pingpong"), [0, 0.5, 2, 3.5, 4]),
        (lambda: Easing("sinusoidal"), [0, 2 * math.acos(0.5) / math.pi, 2]),
    ],
)
def test_keys_are_marked_when_the_clock_reaches_them(component, expected):
    scene = Scene()
    record = view_of(scene).record(slide(scene, component()))
    scene.seek(0)
    assert key_times(view_of(scene), record, (0, 4)) == pytest.approx(expected, abs=1e-4)


def test_markers_repeat_with_their_loop():
    scene = Scene()
    slide(scene, Playback(wrap="loop"), Markers([(1.5, "step")]))
    scene.seek(0)
    assert marker_times(view_of(scene), (2, 6)) == [(3.5, "step"), (5.5, "step")]
