"""What users may rely on for good. A name or flag can be added here, but never taken away."""

import argparse
import inspect
from functools import cached_property
from types import FunctionType

import pytest

import engine
from engine.cli.main import make_parser

NAMES = """
    Scene load read export render play plot check Asset Clip Skeleton Poses
    Event EngineError EngineWarning
    Curve AnimationCurve Keyframe unwrap_degrees Easing
    BSpline NURBS CatmullRom Bezier Hermite Polyline
    RootMotion StateMachine Transition
    KeyframeTrack SplinePath Playback Markers Transform Parent LookAt Morph
    IK Follow
    Arrow Axes Circle Rectangle Trail Ghosts colormap Text
    Tween Timeline Blend Layer
    Sphere Box Cylinder Cone Mesh Points Lines Material
    Camera AmbientLight DirectionalLight PointLight SpotLight Floor
    TimeSensor TouchSensor ScalarInterpolator PositionInterpolator OrientationInterpolator
    ColorInterpolator CoordinateInterpolator NormalInterpolator
"""
SCENE_MEMBERS = """
    set_parameters trigger state_of
    spawn spawn_many place despawn add remove find name_of parent_of children_of close kernels
    tick seek time duration speed paused playback time_of tween play cross_fade override on
    get entities world_matrices sample vertices
    route send click hover on_key press camera caption background
    held release pointer pointer_ray reference_height
"""
OPENING = """
    --clip --wrap --press --trigger --limit --up --with --ride --model --forward
    --scene --allow-outside
    --columns --rate --time-unit --angle-unit --euler-order --axes --rotation --interpolation
    --smooth --smooth-window --reduce --constant-speed --duration
    --trim --then --reverse --mirror --onto --joints --plant-feet --loop --in-place
"""
TIMES = "--at --fps --start --end"
STAGING = "--floor --no-floor --follow --no-follow --ghosts --reference-height"
WORKERS = "--jobs --scheduler"
FLAGS = {
    "play": f"{OPENING} {STAGING} --size",
    "render": f"{OPENING} {TIMES} -o --output --size --camera --frames --motion-blur --sheet "
    f"--transparent {STAGING} {WORKERS} --skip-existing",
    "sample": f"{OPENING} {TIMES} --format",
    "plot": f"{OPENING} -o --output --start --end --entity --attribute --compare",
    "convert": f"{OPENING} {TIMES} -o --output --entity --tolerance --stamps {WORKERS} "
    "--skip-existing",
    "info": f"{OPENING} {WORKERS} --format",
    "check": f"{OPENING} --format --ignore --max-speed --max-acceleration --max-angular-speed "
    f"--max-angular-acceleration {WORKERS}",
    "doctor": "",
}
MEMBER_TYPES = (FunctionType, classmethod, staticmethod, property, cached_property)


def test_the_exported_names():
    assert sorted(engine.__all__) == sorted(NAMES.split())
    public = {n for n, value in vars(engine).items() if n[0] != "_" and not inspect.ismodule(value)}
    assert public == set(engine.__all__)


def test_the_members_of_a_scene():
    assert {name for name in dir(engine.Scene()) if name[0] != "_"} == set(SCENE_MEMBERS.split())


def test_the_commands_and_their_flags():
    (commands,) = (a for a in make_parser()._actions if isinstance(a, argparse._SubParsersAction))
    found = {
        name: set(parser._option_string_actions) - {"-h", "--help"}
        for name, parser in commands.choices.items()
    }
    assert found == {name: set(flags.split()) for name, flags in FLAGS.items()}


def public_members(kind):
    """The names of the methods and properties that the engine gives a class."""
    return {
        name
        for base in kind.__mro__
        if base.__module__.startswith("engine.")
        for name, member in vars(base).items()
        if name[0] != "_" and isinstance(member, MEMBER_TYPES)
    }


@pytest.mark.parametrize("name", engine.__all__)
def test_an_exported_name_and_its_members_have_docstrings(name):
    exported = getattr(engine, name)
    # Without a docstring, a dataclass or a named tuple is given its signature as one.
    assert exported.__doc__
    assert not exported.__doc__.startswith(f"{name}(")
    if inspect.isclass(exported):
        # An editor shows an overridden member's docstring for one that has none.
        undocumented = [
            member
            for member in public_members(exported)
            if not any(vars(x)[member].__doc__ for x in exported.__mro__ if member in vars(x))
        ]
        assert not undocumented
