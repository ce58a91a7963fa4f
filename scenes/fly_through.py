"""Ride a recorded flight between towers. Press r to ride and w to watch."""

from pathlib import Path

import numpy as np

from engine import Box, Camera, LookAt, Material, Parent, Playback, Scene, Transform, read


def build(scene: Scene) -> None:
    scene.background, scene.caption = "#cfe3f5", "r: ride   w: watch"
    log = read(Path(__file__).parent / "data" / "flight.csv")
    pose = scene.find("pose", under=scene.place(log, Playback("loop")))
    rider = scene.spawn(Camera(65), Transform((0, 1.2, 3.5)), Parent(pose))
    watcher = scene.spawn(Camera(40), Transform((8, 30, 34)), LookAt((0, 0, 0)))
    scene.on_key("r", lambda: setattr(scene, "camera", rider))
    scene.on_key("w", lambda: setattr(scene, "camera", watcher))

    scene.spawn(Box((120, 0.2, 120)), Material("#8fae7e", roughness=1), Transform((0, -0.1, 0)))
    route = log.clips[0].channels[0].curve.values[:, ::2]
    random = np.random.default_rng(2)
    for x in np.arange(-24, 25, 4.0):
        for z in np.arange(-16, 17, 4.0):
            if np.hypot(*(route - (x, z)).T).min() > 3:
                height, shade = random.uniform(1.5, 7), random.uniform(0.65, 0.95)
                tower = Material((shade, 0.93 * shade, 0.85 * shade))
                scene.spawn(Box((1.8, height, 1.8)), tower, Transform((x, height / 2, z)))
