"""Labels whose numbers change in every frame."""

import itertools

import numpy as np

from engine import Camera, Curve, KeyframeTrack, Scene, Text, Transform
from engine.graphics.offscreen import Offscreen
from engine.rendering.frames import FrameBuilder
from engine.view import view_of
from tests.display import require_opengl

SIZE = (1280, 720)


def labelled(count, by_hand=False):
    """A function that gives the Frame at a time, or else at the next sixtieth of a second."""
    scene, random, texts = Scene(), np.random.default_rng(0), {}
    scene.spawn(Camera(view_height=10), Transform(translation=(0, 0, 10)))
    for ends in random.uniform((-8, -5, 0), (8, 5, 0), (count, 2, 3)):
        text = Text("y = {translation[1]:.2f}", 12, mode="label")
        texts[scene.spawn(text, KeyframeTrack(translation=Curve([0, 10], ends)))] = text
    frames, ticks = FrameBuilder(view_of(scene)), itertools.count()

    def frame(time=None):
        scene.seek(next(ticks) / 60 % 10 if time is None else time)
        if by_hand:
            heights = scene.world_matrices(list(texts))[:, 1, 3].tolist()
            for text, height in zip(texts.values(), heights, strict=True):
                text.text = f"y = {height:z.2f}"
        return frames.frame(SIZE)

    frame()
    return frame


def test_live_numbers_against_assigning_strings(race):
    live, by_hand = labelled(1000), labelled(1000, by_hand=True)
    race("1,000 live labels over assigning their strings", live, by_hand, "speed", speedup=True)
    ours, theirs = (each(1).texts[0].letters for each in (live, by_hand))
    np.testing.assert_array_equal(ours.counts, theirs.counts)
    np.testing.assert_allclose(ours.boxes, theirs.boxes, atol=1e-9)


def test_many_labels_against_few(race):
    many, few = race("The Frame of 1,000 labels, over 10", labelled(1000), labelled(10), "under 10")
    assert [len(each.texts[0].origins) for each in (many, few)] == [1000, 10]


def test_describing_labels_against_drawing_them(race):
    require_opengl()
    frame = labelled(1000)
    with Offscreen(*SIZE) as target:

        def picture():
            target.draw(frame())
            return target.pixels()

        _, pixels = race(
            "Describing 1,000 labels, as a share of the frame", frame, picture, "small"
        )
    assert (pixels < 128).any()
