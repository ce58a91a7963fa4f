"""Playing a scene in a window, in real time."""

import time

from engine.scene import Scene
from engine.systems.picking import pick
from engine.systems.rendering import drawing
from engine.viewer.window import Point, Window

# Hidden windows and virtual screens do not wait for a refresh, and would take a whole core.
_SHORTEST_FRAME = 1 / 250


def play(scene: Scene, window: Window) -> None:
    """Tick by the time that really passes, until the window is closed or Escape is pressed."""
    with drawing(scene._storage, window):
        scene.tick(0)  # The first frame compiles shaders, which is no part of the scene's time.
        previous = time.perf_counter()
        pointer = None
        while not window.should_close:
            keys = window.poll_keys()
            # All picking comes first, as whatever changes the scene spoils the last frame.
            clicked = [_entity_at(window, point) for point in window.take_clicks()]
            if window.pointer != pointer:
                pointer = window.pointer
                if scene._has_touch_sensors():
                    scene.hover(_entity_at(window, pointer))
            for entity in clicked:
                scene.click(entity)
            for key in keys:
                if not scene.press(key) and key == "escape":
                    return
            time.sleep(max(0, previous + _SHORTEST_FRAME - time.perf_counter()))
            now = time.perf_counter()
            scene.tick(now - previous)
            previous = now


def _entity_at(window: Window, point: Point | None) -> int | None:
    if point is None or window.last_frame is None:
        return None
    return pick(window.last_frame, *point)
