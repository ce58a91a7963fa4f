"""An entity-component-system animation engine: exact, scrubbable, and vectorised in numpy."""

from engine import display
from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.animation.skeleton import Skeleton
from engine.commands.check import check
from engine.commands.export import export
from engine.commands.play import play
from engine.commands.plot import plot
from engine.commands.render import render
from engine.components.animation_curve import AnimationCurve, Keyframe
from engine.components.blend import Blend, Layer
from engine.components.camera import Camera
from engine.components.constraints import IK, Follow, LookAt
from engine.components.environment import Floor
from engine.components.figures import Arrow, Axes, Circle, Rectangle
from engine.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from engine.components.markers import Markers
from engine.components.material import Material
from engine.components.path import SplinePath
from engine.components.placement import Parent, Transform
from engine.components.playback import Playback
from engine.components.root_motion import RootMotion
from engine.components.shapes import Box, Cone, Cylinder, Lines, Mesh, Points, Sphere
from engine.components.skin import Morph
from engine.components.state_machine import StateMachine, Transition
from engine.components.text import Text
from engine.components.track import KeyframeTrack
from engine.components.trails import Ghosts, Trail
from engine.directing.timeline import Timeline
from engine.directing.tween import Tween
from engine.ecs.dispatch import Event
from engine.errors import EngineError, EngineWarning
from engine.formats.loading import load, read
from engine.formats.poses.poses import Poses
from engine.motion.angles import unwrap_degrees
from engine.motion.colormaps import colormap
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.splines import NURBS, Bezier, BSpline, CatmullRom, Hermite, Polyline
from engine.routes.nodes import (
    ColorInterpolator,
    CoordinateInterpolator,
    NormalInterpolator,
    OrientationInterpolator,
    PositionInterpolator,
    ScalarInterpolator,
    TimeSensor,
    TouchSensor,
)
from engine.scene import Scene

__all__ = [
    "IK",
    "NURBS",
    "AmbientLight",
    "AnimationCurve",
    "Arrow",
    "Asset",
    "Axes",
    "BSpline",
    "Bezier",
    "Blend",
    "Box",
    "Camera",
    "CatmullRom",
    "Circle",
    "Clip",
    "ColorInterpolator",
    "Cone",
    "CoordinateInterpolator",
    "Curve",
    "Cylinder",
    "DirectionalLight",
    "Easing",
    "EngineError",
    "EngineWarning",
    "Event",
    "Floor",
    "Follow",
    "Ghosts",
    "Hermite",
    "Keyframe",
    "KeyframeTrack",
    "Layer",
    "Lines",
    "LookAt",
    "Markers",
    "Material",
    "Mesh",
    "Morph",
    "NormalInterpolator",
    "OrientationInterpolator",
    "Parent",
    "Playback",
    "PointLight",
    "Points",
    "Polyline",
    "Poses",
    "PositionInterpolator",
    "Rectangle",
    "RootMotion",
    "ScalarInterpolator",
    "Scene",
    "Skeleton",
    "Sphere",
    "SplinePath",
    "SpotLight",
    "StateMachine",
    "Text",
    "TimeSensor",
    "Timeline",
    "TouchSensor",
    "Trail",
    "Transform",
    "Transition",
    "Tween",
    "check",
    "colormap",
    "export",
    "load",
    "play",
    "plot",
    "read",
    "render",
    "unwrap_degrees",
]


def _notebook_html(thing: object) -> str:
    # Imported when Jupyter first asks, since it brings in the drawing and plotting code.
    from engine.commands.notebook import notebook_html

    return notebook_html(thing)


display.set_html_formatter(_notebook_html)
