"""Figures, arrows, trails and ghosts, against geometry."""

import math
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import (
    Arrow,
    Axes,
    Box,
    Camera,
    Circle,
    Curve,
    Easing,
    EngineError,
    EngineWarning,
    Ghosts,
    KeyframeTrack,
    Lines,
    Material,
    Parent,
    Playback,
    Points,
    Rectangle,
    Scene,
    Sphere,
    Text,
    Trail,
    Transform,
    colormap,
    export,
    load,
    read,
    render,
)
from engine.geometry.axes import lay_out
from engine.geometry.primitives import unit_cone
from engine.rendering.frames import FrameBuilder
from engine.view import view_of
from tests.display import require_opengl
from tests.systems.frames_of import frame_of

WALKER = Path(__file__).parents[2] / "scenes" / "data" / "walker.glb"
BENT = [(0, 0), (3, 0), (3, 1)]


def strokes(frame):
    """(n, 2, 3): the ends of every line, in the world."""
    found = [np.zeros((0, 2, 3))]
    for batch in (each for each in frame.batches if each.geometry.mode == "lines"):
        ends = batch.geometry.positions[batch.geometry.indices]
        found += [ends @ world[:3, :3].T + world[:3, 3] for world in batch.world]
    return np.concatenate(found)


def length(frame):
    return np.linalg.norm(np.diff(strokes(frame), axis=1), axis=2).sum()


def tips(frame):
    return next(x for x in frame.batches if x.geometry is unit_cone()).world[:, :3] @ (0, 1, 0, 1)


def moving(*components, wrap="clamp"):
    """Along x at 2 units a second, for 4 s."""
    scene, route = Scene(), KeyframeTrack(translation=Curve([0, 4], [(0, 0, 0), (8, 0, 0)]))
    return scene, scene.spawn(route, Playback(wrap), *components)


@pytest.fixture
def stage():
    """Seen head on, at ten pixels to the unit, against black."""
    require_opengl()
    scene = Scene()
    scene.background = "black"
    scene.spawn(Camera(view_height=10), Transform((0, 0, 20)))
    return scene


def picture(scene, at=0, size=(100, 100), **options):
    return np.asarray(render(scene, at=at, size=size, **options))[..., :3].astype(float)


@pytest.mark.parametrize(
    ("shape", "whole"),
    [
        (Lines(BENT), 7),
        (Circle(2), 19.3769),
        (Rectangle((1, 3)), 10),
        (Lines(BENT, closed=True), 7 + 37**0.5),
    ],
)
def test_drawn_is_a_share_of_the_length_in_the_world(shape, whole):
    scene = Scene()
    entity = scene.spawn(shape, Transform(scale=(2, 1, 1)))
    scene.tween(entity, "drawn", from_=0, duration=1)
    for time in (0.3, 0, 0.9, 1):
        scene.seek(time)
        assert length(frame_of(scene)) == pytest.approx(time * whole, rel=1e-3)


def test_dashes_go_round_corners():
    scene = Scene()
    scene.spawn(Lines(BENT, dashes=(0.75, 0.5)))
    wanted = [[(0, 0), (0.75, 0)], [(1.25, 0), (2, 0)], [(2.5, 0), (3, 0)], [(3, 0), (3, 0.25)]]
    assert_allclose(strokes(frame_of(scene))[..., :2], [*wanted, [(3, 0.75), (3, 1)]])


def test_an_easing_as_a_graph():
    x, y, _ = Lines.along(Easing("quad-in")).vertices.T
    assert_allclose(y, x**2)
    assert (x[0], x[-1]) == (0, 1)


def test_ticks_lie_at_round_numbers_in_the_axes_own_units():
    scene = Scene()
    axes = scene.spawn(
        Axes((-0.3, 1.2), (0, 30, 10), labels=("t", "s")), Transform(scale=(4, 0.1, 1))
    )
    along, up = frame_of(scene).texts
    assert_allclose(along.origins[:-1, 0], 4 * np.arange(-1, 7) / 5, atol=1e-6)
    assert_allclose(up.origins[:, :2], [(0, 0), (0, 1), (0, 2), (0, 3), (0, 3)], atol=1e-6)
    assert up.letters.counts.tolist() == [0, 2, 2, 2, 1]  # The x axis would cross a 0.
    scene.override(axes, "drawn", 1 / 3)
    (along,) = frame_of(scene).texts
    assert along.opacity.tolist() == [1] * 4 + [0] * 5


def test_arrows_join_points_and_entities():
    scene, ball = moving()
    scene.spawn(Arrow((0, 1, 0), ball), Transform((0, 0, 2)))
    pointer = scene.spawn(Arrow(ball, (0, 0, 0)))
    scene.tween(pointer, "end", (0, 4, 0), 2)
    scene.seek(1)
    frame = frame_of(scene)
    order = tips(frame)[:, 1].argsort()
    assert_allclose(tips(frame)[order], [(2, 0, 0), (0, 2, 0)], atol=1e-5)
    assert_allclose(strokes(frame)[order, 0], [(0, 1, 2), (2, 0, 0)], atol=1e-5)
    scene.despawn(ball)
    assert not len(strokes(frame_of(scene)))


@pytest.mark.parametrize("time", [0, 1.3, 3.999, 4, 4.001])
def test_a_velocity_arrow_is_steady_through_a_loops_seam(time):
    scene, ball = moving(wrap="loop")
    scene.spawn(Arrow(ball, velocity_seconds=0.5))
    scene.seek(time)
    assert_allclose(tips(frame_of(scene)), [(2 * (time % 4) + 1, 0, 0)], atol=1e-3)


@pytest.mark.parametrize(
    ("seconds", "time", "wanted"),
    [(1, 0, 0), (1, 0.3, 0.6), (1, 2.71, 2), (0.013, 1, 0.026), (math.inf, 3.3, 6.6), (1, 9, 0)],
)
def test_a_trail_is_as_long_as_the_way_that_was_gone(seconds, time, wanted):
    scene, _ = moving(Trail(seconds))
    scene.seek(time)
    assert length(frame_of(scene)) == pytest.approx(wanted, abs=1e-4)


def test_a_trail_breaks_at_a_jump_and_depends_on_time_alone():
    scene, ball = moving(Trail(1), wrap="loop")
    frames = FrameBuilder(view_of(scene))
    for _ in range(150):
        scene.tick(1 / 30)
        played = frames.frame((9, 9))
        assert length(played) < 2 + 1e-4
        np.testing.assert_array_equal(strokes(played), strokes(frame_of(scene, (9, 9))))
    scene.add(ball, KeyframeTrack(translation=Curve([0, 4], [(0, 0, 0), (0, 4, 0)])))
    scene.tick(0.5)
    assert not strokes(frames.frame((9, 9)))[..., 0].any()


def test_an_override_leaves_no_mark_on_a_trail():
    scene, ball = moving(Trail(1))
    frames = FrameBuilder(view_of(scene))
    scene.tick(1)
    scene.override(ball, "translation", (2, 3, 0))
    frames.frame((9, 9))
    scene.tick(0.1)
    assert not strokes(frames.frame((9, 9)))[..., 1].any()


def test_a_field_that_cannot_be_animated_says_so():
    scene, ball = moving(Trail(1))
    scene.tween(ball, "seconds", 2, from_=1)
    with pytest.warns(EngineWarning, match="Trail of .* keeps its seconds"):
        scene.tick(0.5)


def test_ghosts_are_earlier_poses_of_a_whole_family():
    scene, root = moving(Ghosts(4, 2))
    scene.spawn(Box(), Transform((0, 1, 0)), Parent(root))
    scene.spawn(Sphere())
    scene.seek(1.25)
    ghosts = [each for each in frame_of(scene).batches if each.entities is None]
    assert_allclose([each.world[0, :3, 3] for each in ghosts], [(0.5, 1, 0), (1.5, 1, 0)])
    assert 0 < ghosts[0].fade[0] < ghosts[1].fade[0] < 1
    assert scene.get(root, "translation")[0] == 2.5


def test_nan_in_a_bulk_trajectory_means_absent():
    scene, places = Scene(), np.zeros((3, 6, 3))
    places[..., 0] = np.arange(6)
    places[1, 2:4] = places[2] = np.nan
    turns = np.where(np.isnan(places[..., :1]), np.nan, (0, 0, 0, 1))
    track = {"translation": (np.arange(6), places), "rotation": (np.arange(6), turns)}
    dots = scene.spawn_many(3, Sphere(), Trail(9), track=track)
    for time, shown in ((1, 2), (2, 1), (3.4, 1), (4, 2), (5, 2)):
        scene.seek(time)
        assert frame_of(scene).batches[0].entities.tolist() == dots[:shown]
    assert length(frame_of(scene)) == pytest.approx(5 + 2)


def test_rgba_from_a_colour_map_is_taken_everywhere():
    from matplotlib import colormaps

    colors, scene = colormap([2, 4, np.nan, 6], "plasma"), Scene()
    assert_allclose(colors, colormaps["plasma"]([0, 0.5, np.nan, 1.0]))
    boxes = scene.spawn_many(4, Box(), color=colors)
    boxes += scene.spawn_many(1, Box(), track={"color": ([0, 1, 2, 3], colors[None])})
    boxes += [scene.spawn(Box(), KeyframeTrack(color=Curve([0, 1, 2, 3], colors)))]
    boxes += [scene.spawn(Box(), Material((1, 0, 0, 0.5), opacity=0.5))]
    scene.seek(2)
    assert [scene.get(each, "opacity") for each in boxes] == [1, 1, 0, 1, 0, 0, 0.25]
    assert_allclose(scene.get(boxes[1], "color"), colors[1, :3])


def test_width_visible_and_colors_animate(stage):
    red, blue = [(1, 0, 0)] * 2, [(0, 0, 1)] * 2
    curves = {"width": Curve([0, 1], [2, 10]), "colors": Curve([0, 1], [red, blue])}
    holder = stage.spawn(KeyframeTrack(visible=Curve([0, 2], [1, 0], "step")))
    stage.spawn(Lines([(-9, 0), (9, 0)]), KeyframeTrack(**curves), Parent(holder))
    for time, wanted in ((0, (2, 0, 0)), (1, (0, 0, 10)), (2, (0, 0, 0))):
        assert_allclose(picture(stage, time)[:, 50].sum(axis=0) / 255, wanted, atol=0.3)


def test_the_colours_of_points_are_exact_with_no_material(stage):
    stage.spawn(Points([(0, 0)], colors=[(1, 1, 1)]))
    assert picture(stage)[50, 50].tolist() == [255] * 3


def test_filled_figures_have_their_areas_and_exact_colours(stage):
    stage.spawn(Circle(2, filled=True), Material("red"), Transform((-2.5, 0, 0)))
    card = stage.spawn(Rectangle(1, filled=True), Material("blue"), Transform((2.5, 0, 0)))
    stage.tween(card, "size", (3, 2))
    assert_allclose(picture(stage, 1).sum(axis=(0, 1)) / 25500, (4 * np.pi, 0, 6), atol=0.05)


def test_a_root_tints_and_fades_its_whole_model(stage):
    walker = read(WALKER)
    group = stage.spawn(Transform((0, -4, 0), scale=4))
    root = stage.place(walker, Parent(group), clip=None)
    plain = picture(stage)
    stage.tween(root, "opacity", 0.5)
    assert_allclose(picture(stage, 1), plain / 2, atol=12)
    stage.add(group, Material("blue", opacity=0.5))  # Only a placed root tints.
    assert_allclose(picture(stage, 1), plain / 4, atol=12)
    stage.remove(group, Material)
    stage.add(root, Material("red", roughness=1))
    red, green, _ = picture(stage).sum(axis=(0, 1))
    assert green < 0.2 * red


def test_a_preview_is_the_same_picture_smaller(stage):
    stage.spawn(Circle(3, width=12), Material("white"))
    stage.spawn(Arrow((-2, 0, 0), (2, 0, 0), width=9), Material("white"))
    large = picture(stage, size=(300, 300)).reshape(100, 3, 100, 3, 3).mean(axis=(1, 3))
    assert np.abs(picture(stage, reference_height=300) - large).mean() < 1.5
    assert np.abs(picture(stage) - large).mean() > 20


def test_an_export_keeps_visible_and_names_what_it_leaves_out(tmp_path):
    scene, ball = moving(Trail(), Ghosts())
    box = scene.spawn(Box(), Parent(ball), name="box")
    scene.tween(ball, "visible", False, 0, delay=2)
    scene.spawn(Arrow(box, velocity_seconds=1))
    scene.spawn(Circle(dashes=0.1))
    with pytest.warns(EngineWarning, match="trails; ghosts; arrows; the gaps"):
        export(scene, tmp_path / "a.glb")
    again = load(tmp_path / "a.glb")
    for time, volume in ((1, 1), (3, 0)):
        again.seek(time)
        (solid,) = (x for x in frame_of(again).batches if x.geometry.mode == "triangles")
        assert np.prod(np.ptp(again.vertices(int(solid.entities[0])), axis=0)) == pytest.approx(
            volume
        )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Arrow((1, 0, 0)), "one of `end` and `velocity_seconds`"),
        (lambda: Arrow("ball", velocity_seconds=1), "scene.find"),
        (lambda: Axes((1, 0)), r"Axes x must be \(low, high\)"),
        (lambda: Axes((0, 1, 1e-9)), "larger step"),
        (lambda: Circle(dashes=0), "Circle dashes must be lengths above 0"),
        (lambda: Trail(-1), "Trail seconds"),
        (lambda: Ghosts(10**6), "at most 1000"),
        (lambda: colormap([1], "virdis"), "viridis"),
        (lambda: Scene().spawn(Lines(BENT), KeyframeTrack(colors=Curve([0], [(1, 0, 0)]))), "3, 3"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(EngineError, match=message):
        make()


def test_a_tint_sets_off_from_the_models_own_colours(stage):
    root = stage.place(read(WALKER), Transform((0, -4, 0), scale=4), clip=None)
    plain = picture(stage)
    stage.tween(root, "color", "red", 1)
    assert_allclose(picture(stage, 1e-4), plain, atol=2)


def test_a_plain_group_fades_from_opaque(stage):
    group = stage.spawn(Transform())
    stage.spawn(Circle(3, filled=True), Material("white"), Parent(group))
    stage.tween(group, "opacity", 0, 1, easing="linear")
    assert_allclose(picture(stage, 0.25)[50, 50], 0.75 * 255, atol=1)


def test_an_arrow_is_hidden_with_its_end():
    scene = Scene()
    ball = scene.spawn(Transform((1, 0, 0)), KeyframeTrack(visible=Curve([0, 1], [1, 0], "step")))
    scene.spawn(Arrow((0, 0, 0), ball))
    assert len(tips(FrameBuilder(view_of(scene)).frame((99, 99)))) == 1
    scene.seek(1)
    assert len(tips(FrameBuilder(view_of(scene)).frame((99, 99)))) == 0


def test_ticks_have_as_many_digits_as_their_step_needs():
    (axis,) = lay_out([np.array([0, 4, np.pi / 2]), None, None])
    assert axis.texts == ["0", "1.57", "3.14"]


def test_a_formula_that_is_not_a_raw_string_says_so():
    with pytest.raises(EngineError, match="raw string"):
        Text("$\frac{a}{b}$")


def test_vertices_take_the_names_of_colours():
    assert Points(np.eye(2, 3), colors=["red", "#0000ff"]).colors.tolist() == [[1, 0, 0], [0, 0, 1]]


def test_an_arrow_always_has_one_of_an_end_and_a_velocity():
    scene, arrow = Scene(), Arrow(end=(0, 1, 0))
    entity = scene.spawn(arrow)
    with pytest.raises(EngineError, match="needs its `end`"):
        arrow.end = None
    arrow.velocity_seconds = 0.5
    scene.tick(0)
    assert arrow.end is None
    assert view_of(scene).arrows["velocity"].tolist() == [0.5]
    with pytest.raises(EngineError, match="needs its `velocity_seconds`"):
        arrow.velocity_seconds = None
    scene.add(entity, KeyframeTrack(end=Curve([0], [(1, 0, 0)])))
    with pytest.warns(EngineWarning, match="no end to move"):
        scene.tick(0)
    arrow.end = (1, 0, 0)
    assert arrow.velocity_seconds is None
