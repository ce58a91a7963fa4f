"""A character that fades between its clips. Press 1, 2, 3 or 4."""

from functools import partial
from pathlib import Path

from engine import Camera, Floor, LookAt, Playback, Scene, Transform, read

CLIPS = {"1": "idle", "2": "walk", "3": "run", "4": "wave"}


def build(scene: Scene) -> None:
    scene.spawn(Camera(35), Transform((2.6, 1.5, -3.4)), LookAt((0, 0.9, 0)))
    scene.spawn(Floor())
    walker = read(Path(__file__).parent / "data" / "walker.glb")
    person = scene.place(walker, Playback("loop"), clip="walk", name="person")
    scene.caption = "   ".join(f"{key}: {clip}" for key, clip in CLIPS.items())
    for key, clip in CLIPS.items():
        scene.on_key(key, partial(scene.cross_fade, person, clip, 0.5))
