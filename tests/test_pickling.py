"""Whatever describes motion can be copied, or sent to another process, and gives the same."""

import copy
import functools
import math
import os
import pickle
import subprocess
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

import esper
import numpy as np
import pytest

import engine
from engine import (
    AnimationCurve,
    Curve,
    Easing,
    EngineError,
    Keyframe,
    KeyframeTrack,
    Scene,
    SplinePath,
    Timeline,
    Tween,
)
from engine.components.bulk import stacked_tracks
from engine.components.surface import Surface
from engine.geometry.primitives import unit_sphere
from engine.motion.easing import _RECIPES
from engine.motion.keys import MODES, PLAIN, WRAPS
from engine.motion.splicing import played, splice

ROOT = Path(__file__).parents[1]
FILES = [
    *sorted((ROOT / "tests/seeds").glob("*/*")),
    *(ROOT / "scenes" / name for name in ("toy_world.wrl", "data/walker.glb", "data/flight.csv")),
]
TIMES = np.linspace(-1, 4, 41)
KEY_TIMES = [0, 1, 1.5, 3]
POINTS = np.array([(0, 0, 1), (1, 0.5, 0), (0.5, 1, 0.25), (1, 0, 1)])
TURNS = [(0, 0, 0, 1), (0, 1, 0, 1), (1, 1, 0, -1), (0, 0, 1, 2)]

MOVING_WORLD = """#X3D V3.3 utf8
PROFILE Full
DEF T Transform { children Shape {
  appearance Appearance { material DEF M Material { } }
  geometry DEF G ElevationGrid { xDimension 2 zDimension 2 height [ 0 1 1 0 ] creaseAngle 2 } } }
HAnimHumanoid {
  skeleton HAnimJoint { skinCoordIndex [ 0 ] skinCoordWeight [ 1 ]
    displacers DEF D HAnimDisplacer { coordIndex [ 1 ] displacements [ 0 0 2 ] } }
  skinCoord DEF K Coordinate { point [ 0 0 0, 1 0 0, 0 1 0 ] }
  skin Shape { geometry IndexedFaceSet { coord USE K coordIndex [ 0 1 2 ] } } }
DEF C TimeSensor { loop TRUE cycleInterval 2 }
DEF S ScalarInterpolator { key [ 0 1 ] keyValue [ 0 1 ] }
DEF B BooleanSequencer { key [ 0 0.5 ] keyValue [ TRUE FALSE ] }
ROUTE C.fraction_changed TO S.set_fraction ROUTE C.fraction_changed TO B.set_fraction
ROUTE S.value_changed TO M.transparency ROUTE S.value_changed TO D.weight
ROUTE B.value_changed TO T.visible
"""


def power(progress, k=2):
    return progress**k


def scalar_power(progress, k=2):
    return math.pow(progress, k)


@dataclass
class Health:
    points: float = 0.0


class Game:
    def __init__(self):
        self.easing = Easing(self.ease)

    def ease(self, progress):
        return progress**3


def easings():
    needy = ("cubic-bezier", "steps")
    return [
        *(Easing(name) for name in _RECIPES if name not in needy),
        Easing("cubic-bezier(0.1, -1, 0.3, 2)"),
        Easing("steps", count=3, position="jump-both"),
        Easing("elastic-out", amplitude=2, period=0.2),
        Easing("spring", stiffness=30),
        Easing(power, k=3),
        *(Easing(scalar_power, k=k) for k in (2, 3)),
        Easing(functools.partial(power, k=4)),
    ]


def curves():
    mixed = [Easing(scalar_power, k=3), "bounce-out", Easing(power), "back-in"]
    eased = Curve(KEY_TIMES, POINTS, easing=mixed)
    return [
        *(Curve(KEY_TIMES, POINTS, mode) for mode in MODES if mode != "hermite"),
        *(Curve(KEY_TIMES, POINTS, "auto", before=wrap, after=wrap) for wrap in WRAPS),
        *(Curve(KEY_TIMES, POINTS, space=space) for space in ("hsv", "oklab", "direction")),
        *(Curve(KEY_TIMES, TURNS, mode, space="quaternion") for mode in ("linear", "natural")),
        Curve(KEY_TIMES, POINTS, ["hermite", "step", "auto"], slopes=1, in_weights=0.1),
        Curve.from_euler_degrees(KEY_TIMES, POINTS * 400, order="xyz"),
        eased,
        *splice(played(eased, 0.5, 2, 3), silent_before=False),
        AnimationCurve(Keyframe(0, (1, 2), out_weight=0.8), Keyframe(2, (3, 0), in_mode="auto")),
    ]


def splines():
    return [
        engine.Polyline(POINTS),
        engine.Hermite(POINTS, POINTS[::-1]),
        engine.CatmullRom(POINTS, closed=True),
        engine.Bezier(POINTS),
        engine.BSpline(POINTS),
        engine.NURBS(POINTS, [1, 2, 0.5, 1]),
    ]


def entities():
    """The components of each of some entities."""
    streamed = AnimationCurve(Keyframe(t, q) for t, q in zip(KEY_TIMES, TURNS, strict=True))
    moving = KeyframeTrack(translation=Curve(KEY_TIMES, POINTS, easing="quad-out"))
    triangle = POINTS[:3]
    return [
        (moving, engine.Playback("loop", speed=2), Easing("sine-in"), engine.Sphere(2)),
        (KeyframeTrack(rotation=streamed, translation=AnimationCurve()), engine.Box((1, 2, 3))),
        (KeyframeTrack({(Health, "points"): Curve([0, 1], [0, 5])}), Health(), engine.Cone()),
        (stacked_tracks(2, {"scale": ([0, 2], [[1, 2], [3, 4]])})[1], engine.Cylinder()),
        (SplinePath(engine.BSpline(POINTS), 3, True, banking=1), engine.Markers([(1, "a")])),
        (SplinePath(engine.Polyline(POINTS), distance=Curve([0, 2], [0, 1])), engine.Camera()),
        (engine.Blend(engine.Layer(moving, Curve([0, 2], [0, 1]))), engine.TouchSensor()),
        (engine.Transform((1, 2, 3)), engine.LookAt((0, 0, 9)), engine.SpotLight()),
        (engine.Mesh(triangle), engine.Material("red", texture=np.eye(2)), engine.Morph([1])),
        (engine.Parent(1), engine.Lines(triangle), engine.PointLight()),
        (engine.Points(triangle), engine.DirectionalLight()),
        (engine.Poses(KEY_TIMES, POINTS, TURNS).track, engine.AmbientLight()),
    ]


def timeline():
    track = KeyframeTrack(scale=Curve([0, 1], [1, 2]))
    return Timeline(Tween(1, "translation", (1, 2, 3), easing="back-out"), (1, track), repeats=2)


def route():
    return engine.TimeSensor(2, loop=True), engine.PositionInterpolator([0, 0.2, 0.5, 1], POINTS)


def read(path):
    with warnings.catch_warnings(action="ignore", category=engine.EngineWarning):
        return engine.read(path, trigger=True)


def everything(folder):
    (folder / "moving.x3dv").write_text(MOVING_WORLD)
    poses = engine.Poses(KEY_TIMES, POINTS, follow=engine.Poses(KEY_TIMES, POINTS[::-1], TURNS))
    return {
        "easings": easings(),
        "curves": curves(),
        "splines": splines(),
        "entities": entities(),
        "timeline": timeline(),
        "route": route(),
        "poses": poses,
        "assets": [read(path) for path in [*FILES, folder / "moving.x3dv"]],
    }


def asset_results(asset):
    """Poses, the vertices of every shape, and opacities, as time goes by."""
    scene = Scene()
    scene.place(asset)
    with scene:
        shapes = [entity for entity, _ in sorted(esper.get_component(Surface), key=lambda e: e[0])]
    for time in (0.3, 1.4):
        scene.seek(time)
        yield scene.world_matrices().copy()
        for entity in shapes:
            yield scene.vertices(entity)
            yield scene.get(entity, "opacity")


def results(things):
    yield from (easing(TIMES / 3) for easing in things["easings"])
    yield from (curve(TIMES) for curve in things["curves"])
    for spline in things["splines"]:
        yield from (spline.point_at(TIMES / 3), spline.tangent_at(TIMES / 3))
    yield from things["poses"].subdivide(3)
    scene = Scene()
    for components in things["entities"]:
        scene.spawn(*components)
    scene.play(things["timeline"])
    scene.route(*things["route"], (scene.spawn(engine.Transform()), "translation"))
    yield scene.sample(TIMES[TIMES >= 0])
    for asset in [*things["assets"], things["poses"].to_asset()]:
        yield from asset_results(asset)


def pickled(thing, protocol=None):
    return pickle.loads(pickle.dumps(thing, protocol))


each_way = pytest.mark.parametrize(
    "copied",
    [pickled, functools.partial(pickled, protocol=5), copy.deepcopy],
    ids=["pickle", "protocol 5", "deepcopy"],
)


def assert_all_equal(found, expected):
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(one, other)


@each_way
def test_copies_made_before_and_after_use_give_the_same(copied, tmp_path):
    things = everything(tmp_path)
    unused = copied(things)
    expected = list(results(things))
    assert_all_equal(results(unused), expected)
    assert_all_equal(results(copied(things)), expected)


def test_another_process_gives_the_same(tmp_path):
    things = everything(tmp_path)
    program = (
        "import pickle, sys; from tests.test_pickling import Easing, results, scalar_power;"
        # Here the same function has other tables, under the same numbers.
        "others = [Easing(scalar_power, k=k) for k in (5, 6)];"
        "pickle.dump(list(results(pickle.load(sys.stdin.buffer))), sys.stdout.buffer)"
    )
    run = subprocess.run(
        [sys.executable, "-c", program],
        input=pickle.dumps(things),
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")])},
        cwd=ROOT,
        check=True,
    )
    assert_all_equal(pickle.loads(run.stdout), results(things))


@each_way
def test_arrays_stay_read_only(copied):
    curve = copied(Curve(KEY_TIMES, POINTS, "hermite", slopes=1))
    surfaces = [c for n in copied(read(FILES[1])).nodes for c in n.components if type(c) is Surface]
    arrays = [
        curve.times,
        curve.values,
        curve.details.slopes,
        copied(Keyframe(0, (1, 2))).value,
        copied(engine.BSpline(POINTS)).points,
        copied(engine.Transform((1, 2, 3))).translation,
        copied(engine.Material(texture=np.eye(2))).texture.pixels,
        copied(route()[1]).fields["keyValue"],
        surfaces[0].geometry.positions,
    ]
    assert [array.flags.writeable for array in arrays] == [False] * len(arrays)


@each_way
def test_what_is_batched_by_identity_stays_itself(copied):
    assert copied(Curve([0], [0])).details is PLAIN
    assert copied(Surface(unit_sphere())).geometry is unit_sphere()
    curve = Curve(KEY_TIMES, POINTS, easing=["quad-in", "bounce-out", "ease"])
    assert copied(curve).form == curve.form


@each_way
def test_a_copied_track_follows_its_own_editable_curve(copied):
    original = AnimationCurve()
    curve, track = copied((original, KeyframeTrack(translation=original)))
    with pytest.raises(EngineError, match="needs 3 numbers"):
        curve.add_key(0, 1)
    curve.add_key(2, (1, 2, 3))
    assert (track["translation"](0).tolist(), track.duration, len(original)) == ([1, 2, 3], 2, 0)


def test_a_track_spawned_in_bulk_goes_without_the_others():
    few, many = (stacked_tracks(n, {"heat": ([0, 1], np.ones((n, 2)))})[0] for n in (2, 5000))
    assert len(pickle.dumps(many)) == len(pickle.dumps(few))


@each_way
def test_a_deep_world_does_not_overflow_the_stack(copied, tmp_path):
    nested = "DEF T Transform { children " + "Group { children " * 190 + "Group { }" + " }" * 191
    (tmp_path / "deep.wrl").write_text(
        f"#VRML V2.0 utf8\n{nested} DEF C TimeSensor {{ loop TRUE }}\n"
        "DEF P PositionInterpolator { key [ 0 1 ] keyValue [ 0 0 0, 4 0 0 ] }\n"
        "ROUTE C.fraction_changed TO P.set_fraction ROUTE P.value_changed TO T.translation"
    )
    scene = Scene()
    scene.place(copied(read(tmp_path / "deep.wrl")))
    scene.seek(0.25)
    assert scene.get(scene.find("T"), "translation").tolist() == [1, 0, 0]


@pytest.mark.parametrize("function", [lambda u: u * u, lambda u: math.pow(u, 2)])
def test_a_function_that_cannot_be_pickled_is_named(function):
    curve = Curve([0, 1], [0, 1], easing=function)
    with pytest.raises(EngineError, match=r"'<lambda>' cannot be pickled.*top level"):
        pickle.dumps(KeyframeTrack(heat=curve))
    assert copy.deepcopy(curve)(0.5) == 0.25


def test_an_object_may_hold_an_easing_of_its_own_method():
    assert pickled(Game()).easing(0.5) == 0.125
