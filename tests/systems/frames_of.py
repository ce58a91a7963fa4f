"""Catch the Frame that a scene would draw."""

from engine.rendering.frames import drawing
from engine.view import view_of


class _Recorder:
    def __init__(self, size):
        self.size = size

    def draw(self, frame):
        self.frame = frame


def frame_of(scene, size=(200, 100)):
    target = _Recorder(size)
    with drawing(view_of(scene), target):
        scene.tick(0)
    return target.frame


def batches_by_entity(scene):
    return {int(e): batch for batch in frame_of(scene).batches for e in batch.entities}
