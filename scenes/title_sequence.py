"""A choreographed title: blocks fly in, ripple and scatter. Space pauses and r reverses."""

import numpy as np

from engine import Box, Camera, Material, Playback, Scene, Timeline, Transform, Tween

TITLE = """
#..# ### #...# ### ###. .##. #...# ###
#.#. #.. .#.#. #.. #..# #..# ##.## #..
##.. ##. ..#.. ##. ###. #### #.#.# ##.
#.#. #.. ..#.. #.. #.#. #..# #...# #..
#..# ### ..#.. #.. #..# #..# #...# ###
"""
HALF_TURN = (1, 0, 0, 0)


def build(scene: Scene) -> None:
    scene.background, random = "#10131f", np.random.default_rng(0)
    camera = scene.spawn(Camera(30), Transform((0, 0, 46)))
    rows = TITLE.strip().splitlines()
    cells = sorted((x, y) for y, row in enumerate(rows) for x, c in enumerate(row) if c == "#")
    blocks = [
        scene.spawn(Box(0.92), Material("#5fb3ff"), Transform((x - 18.5, 2 - y, 0)))
        for x, y in cells
    ]

    def arrive(block: int) -> Timeline:
        return Timeline.parallel(
            Tween(block, "translation", from_=random.normal(0, 14, 3), easing="cubic-out"),
            Tween(block, "scale", from_=0, easing="back-out"),
        )

    def ripple(block: int) -> Timeline:
        lift = Tween(block, "translation", by=(0, 0.8, 2), duration=0.35, easing="sinusoidal")
        return Timeline.parallel(
            Timeline(lift, pingpong=True),
            Tween(block, "rotation", by=HALF_TURN, duration=0.7, easing="sinusoidal"),
            Tween(block, "color", "gold", 0.7, space="oklab"),
        )

    def leave(block: int) -> Timeline:
        return Timeline.parallel(
            Tween(block, "translation", by=(0, -9, 0), duration=0.7, easing="back-in"),
            Tween(block, "opacity", 0, 0.7, easing="quad-in"),
        )

    title = Timeline(
        Timeline.stagger(map(arrive, blocks), 0.012),
        "ripple",
        Timeline.stagger(map(ripple, blocks), 0.012),
        0.8,
        Timeline.stagger(map(leave, random.permutation(blocks)), 0.008),
    )
    drift = Tween(camera, "translation", from_=(0, -2, 52), duration=4, easing="quad-out")
    clock = scene.playback(scene.play(Timeline.parallel(title, drift), Playback("loop")))
    scene.on_key("space", lambda: setattr(clock, "paused", not clock.paused))
    scene.on_key("r", lambda: setattr(clock, "speed", -clock.speed))
