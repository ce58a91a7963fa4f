"""What a Frame says of text. None of this needs OpenGL."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from engine import (
    Box,
    Camera,
    Clip,
    Curve,
    EngineError,
    EngineWarning,
    Follow,
    KeyframeTrack,
    Material,
    Parent,
    Scene,
    Skeleton,
    Sphere,
    Text,
    Transform,
)
from engine.rendering.frames import FrameBuilder
from engine.rendering.picking import pick
from engine.rendering.texts import labels
from engine.typography import runs
from engine.typography.fonts import font_at
from engine.view import view_of

CHARACTERS = "0123456789.-=abcdefghijklmnopqrstuvwxyz\N{EN DASH}"


def frame_of(scene):
    return FrameBuilder(view_of(scene)).frame((400, 300))


def spelled(batch):
    """Each text's letters, without its spaces."""
    known, letters = {font_at(None).glyph(c): c for c in CHARACTERS}, batch.letters
    strings = [""] * len(letters.counts)
    for at in np.argsort(letters.ranks):
        strings[letters.owners[at]] += known[letters.glyphs[letters.indices[at]]]
    return strings


def read(scene):
    return [string for batch in frame_of(scene).texts for string in spelled(batch)]


def rising(**more):
    return KeyframeTrack(translation=Curve([0, 2], [(0, -1, 0), (0, 3, 0)]), **more)


def test_live_numbers_depend_on_time_alone():
    scene = Scene()
    ball = scene.spawn(Sphere(), rising(distance=Curve([0, 2], [0, 200])))
    scene.spawn(Text("s = {distance:.1f} m\nr {radius}", source=ball))
    scene.spawn(Text("{translation[1]:.2f} at {time:.1f}"), rising())
    for time, distance, height in [
        (1.5, "150.0", "2.00"),
        (0, "0.0", "-1.00"),
        (0.3, "30.0", "-0.40"),
    ]:
        scene.seek(time)
        assert read(scene) == [f"s={distance}mr0.50", f"{height}at{time:.1f}"]


@pytest.mark.parametrize("anchor", ["center", "top right", "bottom left"])
def test_a_live_number_lies_as_the_same_words_would(anchor):
    scene = Scene()
    scene.spawn(Text("a {time:.1f} b\n{time:d} long line", anchor=anchor))
    scene.spawn(Text("a 12.3 b\n12 long line", anchor=anchor))
    scene.seek(12.3)
    letters = frame_of(scene).texts[0].letters
    live, fixed = letters.places[np.lexsort((letters.ranks, letters.owners))].reshape(2, -1, 3)
    np.testing.assert_allclose(live, fixed, atol=1e-9)
    np.testing.assert_allclose(*letters.boxes)


def test_a_number_follows_tweens_overrides_and_the_end_of_its_source():
    scene = Scene()
    counter = scene.spawn(Transform())
    scene.spawn(Text("{score:d}", source=counter))
    scene.tween(counter, "score", 10, from_=0)
    scene.tick(0.5)
    assert read(scene) == ["5"]
    for step in range(1, 12):
        scene.tick(1)
        assert read(scene) == [f"{10 * step}"]
        scene.tween(counter, "score", by=10)
    scene.override(counter, "score", 7)
    assert read(scene) == ["7"]
    scene.despawn(counter)
    scene.spawn(KeyframeTrack(score=Curve([0], [99])))
    with pytest.warns(EngineWarning, match="does not exist"):
        assert read(scene) == ["\N{EN DASH}"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{distanse}", r"the Text '\{distanse\}'.*did you mean 'distance'.*double them"),
        ("{translation}", r"write translation\[0\] to translation\[2\]"),
        ("{distance[1]}", "write distance"),
        ("{anchor}", "anchor is no number"),
    ],
)
def test_a_field_that_is_no_number_is_refused(text, message):
    scene = Scene()
    scene.spawn(Text(text), KeyframeTrack(distance=Curve([0], [1])))
    with pytest.raises(EngineError, match=message):
        frame_of(scene)


@pytest.mark.parametrize(
    "bad",
    [{"text": 3}, {"size": 0}, {"mode": "hud"}, {"anchor": "up"}, {"font": "no.ttf"}, {"drawn": 2}],
)
def test_bad_fields_are_refused(bad):
    with pytest.raises(EngineError, match=f"Text {next(iter(bad))}"):
        Text(**{"text": "a", **bad})


def test_fields_can_be_reassigned_and_texts_come_and_go():
    scene, text = Scene(), Text("a")
    first, second = scene.spawn(text), scene.spawn(Text("b"))
    assert read(scene) == ["a", "b"]
    text.text, text.mode = "c", "screen"
    assert read(scene) == ["b", "c"]
    assert text.size == pickle.loads(pickle.dumps(text)).size == 24
    text.size, text.mode = 3, "world"
    assert frame_of(scene).texts[0].axes[:, 0, 0].tolist() == [3, 0.5]
    scene.remove(first, Text)
    assert read(scene) == ["b"]
    scene.despawn(second)
    assert read(scene) == []


def test_settings_animate():
    scene = Scene()
    scene.background = "black"
    title = scene.spawn(Text("a", 10, mode="screen", screen_position=(0, 0)))
    goals = {
        "size": 30,
        "drawn": 0,
        "opacity": 0,
        "pixel_offset": (8, 2),
        "screen_position": (1, 0.5),
    }
    ink = frame_of(scene).texts[0].color[0]
    for name, goal in {**goals, "color": (1, 0, 0)}.items():
        scene.tween(title, name, goal)
    np.testing.assert_allclose(frame_of(scene).texts[0].color[0], ink, atol=1e-6)
    scene.seek(0.5)
    (batch,) = frame_of(scene).texts
    found = [
        batch.axes[0, 0, 0],
        *batch.drawn,
        *batch.opacity,
        *batch.offsets[0],
        *batch.origins[0],
    ]
    assert found == pytest.approx([20, 0.5, 0.5, 4, 1, 0.5, 0.25, 0])
    scene.seek(1)
    assert frame_of(scene).texts[0].color[0] == pytest.approx([1, 0, 0], abs=1e-6)


def test_a_shape_keeps_its_colour_and_size_from_its_label():
    scene = Scene()
    grows = KeyframeTrack(size=Curve([0], [(2, 2, 2)]))
    scene.spawn(Box(), Material("white", opacity=0.5), Text("a", 12, mode="label"), grows)
    (batch,) = frame_of(scene).texts
    assert (batch.axes[0, 0, 0], batch.opacity[0]) == (12, 0.5)
    assert batch.color.max() < 0.2


def test_text_goes_with_its_parent_or_what_it_follows_and_fades_with_its_group():
    scene = Scene()
    group = scene.spawn(rising(visible=Curve([0, 2], [1, 0], "step")), Material(opacity=0.5))
    scene.spawn(Text("a"), Parent(group), Material("red", opacity=0.5))
    scene.spawn(Text("b"), Follow(group, offset=(1, 0, 0)))
    scene.seek(1)
    (batch,) = frame_of(scene).texts
    assert batch.origins.tolist() == [[0, 1, 0], [1, 1, 0]]
    assert (batch.opacity.tolist(), batch.color[0].tolist()) == ([0.25, 1], [1, 0, 0])
    scene.seek(2)
    assert frame_of(scene).texts[0].opacity.tolist() == [0, 1]


def test_a_label_on_a_placed_root_fades_once_and_is_not_tinted():
    scene = Scene()
    clip = Clip.from_frames(Skeleton(["a", "b"], [-1, 0], np.eye(2, 3)), np.zeros((2, 2, 3)))
    scene.place(clip, Text("a", mode="label"), Material("white", opacity=0.5))
    (batch,) = frame_of(scene).texts
    assert batch.opacity.tolist() == [0.5]
    assert batch.color.max() < 0.2


def test_many_entities_share_one_text_and_show_their_own_numbers():
    scene = Scene()
    scene.spawn_many(3, Text("{translation[0]:d}"), translation=np.arange(9).reshape(3, 3))
    assert read(scene) == ["0", "3", "6"]


def test_world_text_is_picked_within_the_depth_range():
    scene = Scene()
    scene.spawn(Camera(view_height=3), Transform(translation=(0, 0, 500)))
    text = scene.spawn(Text("picked", anchor="left"))
    assert [pick(frame_of(scene), x, 0.5) for x in (0.45, 0.55)] == [None, text]


def test_a_missing_letter_warns_once():
    scene, text = Scene(), Text("漢")
    scene.spawn(text)
    with pytest.warns(EngineWarning, match=r"lacks '漢' \(U\+6F22\).*`font`") as caught:
        frame_of(scene)
    text.text = "a 漢"
    frame_of(scene)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [(Text("שלום"), "from left to right"), (Text("a", screen_position=(0, 0)), "mode='screen'")],
)
def test_what_cannot_be_shown_warns(text, message):
    scene = Scene()
    scene.spawn(text)
    with pytest.warns(EngineWarning, match=message):
        frame_of(scene)


def test_a_formula_without_matplotlib_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.mathtext", None)
    runs._mathtext.cache_clear()
    with pytest.raises(EngineError, match=r"needs matplotlib.*\[plot\]"):
        runs.formula("uncached")


def test_evaluating_text_loads_no_font_or_plotting_library():
    program = (
        "import sys, engine; s = engine.Scene(); s.spawn(engine.Text('$x$ {time}')); s.tick(1); "
        "assert not {'fontTools', 'matplotlib', 'ziafont', 'OpenGL'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_labels_without_entities():
    batch = labels(["-1", "2.5"], np.eye(2, 3), 12, ["top", "right"], (0, -4), (1, 0, 0))
    assert spelled(batch) == ["-1", "2.5"]
    assert (batch.letters.boxes[0, 1, 1], batch.letters.boxes[1, 1, 0]) == (0, 0)
    assert spelled(labels([], [], 12, "top", (0, 0), (0, 0, 0))) == []
