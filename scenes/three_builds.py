"""One capture, drawn as bones on the left, drives three characters of different build."""

from pathlib import Path

from engine import Camera, Floor, LookAt, Scene, Transform, read

DATA = Path(__file__).parent / "data"


def build(scene: Scene) -> None:
    scene.spawn(Camera(24), Transform((0, 3.5, -13)), LookAt((0, 0.7, 0)))
    scene.spawn(Floor(spacing=1))
    stroll = read(DATA / "stroll.bvh").clip(0)
    scene.place(stroll.looped(), Transform((5.2, 0, 0), (0, 1, 0, 0), scale=0.01), name="capture")
    for name, x in (("stout", 2.3), ("walker", 0.3), ("lanky", -2.4)):
        character = read(DATA / f"{name}.glb")
        clip = stroll.retargeted(character).planted().looped()
        scene.place(character, Transform((x, 0, 0)), clip=clip, name=name)
