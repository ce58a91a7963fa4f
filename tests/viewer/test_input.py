import shutil

import pytest

from engine import Box, Camera, Transform
from engine.viewer.controls import Controls
from engine.viewer.window import Event
from tests.playing import playing
from tests.viewer.sessions import session_of

SIZE, MIDDLE = (200, 100), (0.5, 0.5)
DRAG = [Event("press", MIDDLE, 0), Event("move", (1.2, 0.6)), Event("release", (1.2, 0.6), 0)]


def viewing(**camera):
    session = session_of(
        lambda scene: (scene.spawn(Box()), scene.spawn(Camera(**camera), Transform((0, 0, 5))))
    )
    session.build_frame(SIZE)
    return session, Controls(session)


@pytest.mark.parametrize("orbit", [True, False])
def test_a_camera_can_keep_the_view(orbit):
    session, controls = viewing(orbit=orbit)
    controls.handle([*DRAG, Event("wheel", MIDDLE, 1)], SIZE, covered=False)
    assert (session.orbit is not None) == orbit
    assert session.selection is None


def test_a_button_that_the_scene_uses_is_the_scenes_alone():
    session, controls = viewing()
    scene, heard = session.scene, []
    scene.on_key("mouse_left", lambda: heard.append(scene.pointer))
    scene.on_key("mouse_left", lambda: heard.append(scene.pointer), release=True)
    controls.handle(DRAG, SIZE, covered=True)
    controls.handle([*DRAG, DRAG[0], Event("release", MIDDLE, 0)], SIZE, covered=False)
    assert heard == [MIDDLE, (1.2, 0.6), MIDDLE, MIDDLE]
    assert session.orbit is None
    assert session.selection is None


def test_a_tap_within_one_frame_is_held_for_one_tick():
    session, controls = viewing()
    scene, seen = session.scene, []
    scene.on("tick", lambda event: seen.append(scene.held("space")))
    for events in ([], [Event("key_down", MIDDLE, "space"), Event("key_up", MIDDLE, "space")], []):
        controls.handle(events, SIZE, covered=False)
        session.advance(0.1)
    assert seen == [False, True, False]
    assert not scene.paused


def test_closing_the_window_lets_go_of_everything():
    session, controls = viewing()
    controls.handle([Event("key_down", MIDDLE, "caps_lock"), DRAG[0]], SIZE, covered=False)
    assert session.scene.held("mouse_left")
    assert session.scene.pointer == MIDDLE
    controls.close()
    assert not session.scene.held("mouse_left")
    assert session.scene.pointer is None
    assert session.error is None


GAME = """
from engine import Box, Camera, Transform

def build(scene):
    scene.spawn(Box())
    scene.spawn(Camera(fov_degrees=90, orbit=False), Transform((0, 2, 0)))
    scene.heard = []
    for key in ("w", "shift"):
        scene.on_key(key, lambda key=key: scene.heard.append("+" + key))
        scene.on_key(key, lambda key=key: scene.heard.append("-" + key), release=True)

    def poll(event):
        scene.down = [key for key in ("w", "shift", "ctrl", "space", "left") if scene.held(key)]
    scene.on("tick", poll)
"""


def test_keys_are_held_and_released_in_a_real_window(tmp_path):
    (file := tmp_path / "game.py").write_text(GAME)
    with playing(file, size="320x160") as game:
        with game.holding("Shift_L"):
            with game.holding("w"):
                start = game.until("scene.down == ['w', 'shift'] and scene.time")
                game.until(f"scene.time > {start} + 1")  # X repeats a key after 0.66 s.
            game.until("scene.down == ['shift'] and scene.held('left_shift')")
        game.until("not scene.down")
        assert game.ask("scene.heard") == ["+shift", "+w", "-w", "-shift"]

        with game.holding("space", "Left", "Control_R"):
            game.until("scene.down == ['ctrl', 'space', 'left'] and scene.held('right_ctrl')")
            assert not game.ask("scene.paused")
            game.unfocus()
            game.until("not scene.down")
        game.focus()

        game.point(160, 80)
        game.xdotool("mousedown", 3)
        game.point(240, 120)
        game.until("scene.pointer == (0.75, 0.75) and scene.held('mouse_right')")
        assert game.ask("scene.pointer_ray().ground()") == pytest.approx((4, 0, -4))
        game.xdotool("mouseup", 3)
        game.until("not scene.held('mouse_right')")
        assert game.ask("session.orbit") is None


LAYOUT_SCENE = """
def build(scene):
    for key in "aqz1":
        scene.on_key(key, lambda key=key: setattr(scene, "caption", scene.caption + key))
"""


@pytest.mark.skipif(not shutil.which("setxkbmap"), reason="setxkbmap is not installed")
@pytest.mark.parametrize(
    ("layout", "minus", "expected"), [("fr", 15, "a1"), ("de", 61, "q1z"), ("ru", 20, "q1")]
)
def test_keys_follow_the_keyboards_layout(tmp_path, layout, minus, expected):
    (tmp_path / "keys.py").write_text(LAYOUT_SCENE)
    with playing(tmp_path / "keys.py", layout=layout) as game:
        # X numbers the places of a US keyboard's Q, 1 and Y so.
        game.tap(24, 10, 29, minus)
        game.until("scene.speed == 0.5")
        assert game.ask("scene.caption") == expected
