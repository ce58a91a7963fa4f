"""Catch the Frame that a scene would draw."""

from engine.systems.rendering import drawing


class _Recorder:
    def __init__(self, size):
        self.size = size

    def draw(self, frame):
        self.frame = frame


def frame_of(scene, size=(200, 100)):
    target = _Recorder(size)
    with drawing(scene._storage, target):
        scene.tick(0)
    return target.frame


def batches_by_entity(scene):
    return {int(e): batch for batch in frame_of(scene).batches for e in batch.entities}
