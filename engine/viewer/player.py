"""Playing a scene in a window, in real time."""

import time

from engine.scene import Scene
from engine.systems.rendering import drawing
from engine.viewer.window import Window

# Hidden windows and virtual screens do not wait for a refresh, and would take a whole core.
_SHORTEST_FRAME = 1 / 250


def play(scene: Scene, window: Window) -> None:
    """Tick by the time that really passes, until the window is closed or Escape is pressed."""
    with drawing(scene._storage, window):
        scene.tick(0)  # The first frame compiles shaders, which is no part of the scene's time.
        previous = time.perf_counter()
        while not window.should_close:
            for key in window.poll_keys():
                if not scene.press(key) and key == "escape":
                    return
            time.sleep(max(0, previous + _SHORTEST_FRAME - time.perf_counter()))
            now = time.perf_counter()
            scene.tick(now - previous)
            previous = now
