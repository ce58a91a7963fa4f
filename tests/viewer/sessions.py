"""Viewer sessions without a window."""

from engine import Box, Curve, KeyframeTrack, Scene, load
from engine.viewer.reloading import Reloader
from engine.viewer.session import Session


def session_of(build):
    def opened():
        scene = Scene()
        build(scene)
        return scene

    return Session(Reloader(opened), "scene.py", lambda file, clip: load(file, clip=clip or 0))


def slide(scene, *components):
    """A box that moves 6 along x in 2 seconds, with a key on the way."""
    curve = Curve([0, 0.5, 2], [(0, 0, 0), (1.5, 0, 0), (6, 0, 0)])
    return scene.spawn(Box(), KeyframeTrack(translation=curve), *components, name="box")
