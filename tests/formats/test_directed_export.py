import numpy as np

from engine import Box, Curve, KeyframeTrack, Playback, Scene, Timeline, Tween, export, load
from tests.systems.test_blending import ASSET


def test_tweens_timelines_and_blends_export_as_they_play(tmp_path):
    scene, slide = Scene(), KeyframeTrack(translation=Curve([0, 2], [(0, 0, 0), (2, 0, 0)]))
    a, b, c = (scene.spawn(Box(), slide, name=name) for name in "abc")
    scene.tween(a, "translation", (0, 3, 0), delay=0.5)
    scene.tween(b, "scale", 2, 0.25, easing="back-out")
    scene.play(Timeline(0.7, Tween(c, "translation", (5, 5, 5), 0.4), pingpong=True))
    scene.cross_fade(scene.place(ASSET, Playback("loop")), "run", 1)
    export(scene, tmp_path / "directed.glb")
    times, copy = np.linspace(0.01, 1.99, 41), load(tmp_path / "directed.glb")
    ours, theirs = (
        s.sample(times, entities=map(s.find, ["a", "b", "c", "j5"])) for s in (scene, copy)
    )
    np.testing.assert_allclose(theirs, ours, atol=2e-3)


def test_a_routed_viewpoint_is_carried_and_not_reported_as_lost(keyframe, tmp_path):
    (tmp_path / "ride.wrl").write_text(
        """#VRML V2.0 utf8
        DEF Eye Viewpoint {} DEF Clock TimeSensor {}
        DEF Way PositionInterpolator { key [0 1] keyValue [0 0 0, 4 0 0] }
        ROUTE Clock.fraction_changed TO Way.set_fraction ROUTE Way.value_changed TO Eye.position"""
    )
    _, _, messages = keyframe("convert", tmp_path / "ride.wrl", "-o", tmp_path / "ride.glb")
    assert "position" not in messages
    copy = load(tmp_path / "ride.glb")
    np.testing.assert_allclose(copy.sample(0.5, entities=[copy.find("Eye")])[0, :3, 3], (2, 0, 0))
