import numpy as np
import pytest

from engine import (
    Box,
    Camera,
    Curve,
    EngineWarning,
    KeyframeTrack,
    Material,
    Scene,
    Text,
    Transform,
    export,
    load,
)
from engine.rendering.batches import batches_of
from engine.view import view_of
from tests.typography.fonts import ink_area


def shown(scene):
    """The one batch, and its triangles' areas as vectors."""
    view_of(scene).evaluate()
    (batch,) = batches_of(view_of(scene))
    corners = (batch.geometry.positions @ batch.world[0, :3, :3].T)[batch.geometry.indices]
    return batch, np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)).sum(axis=0) / 2


def test_world_text_is_triangles_whose_size_and_opacity_animate(tmp_path):
    scene = Scene()
    track = KeyframeTrack(size=Curve([0, 1], [1, 3]), opacity=Curve([0, 1], [1, 0]))
    scene.spawn(Text("Bé8"), Material("red"), track)
    export(scene, tmp_path / "text.glb")
    written = load(tmp_path / "text.glb")
    written.seek(0.5)
    batch, area = shown(written)
    assert area == pytest.approx([0, 0, 4 * ink_area("Bé8")], rel=0.01)
    assert [*batch.color[0], *batch.opacity] == pytest.approx([1, 0, 0, 0.5], abs=1e-3)
    assert batch.style.unlit


def test_a_label_faces_the_camera_at_its_size_and_losses_are_listed(tmp_path):
    scene = Scene()
    scene.spawn(Camera(view_height=72), Transform(translation=(9, 0, 0), euler_degrees=(0, 90, 0)))
    track = KeyframeTrack(count=Curve([0, 1], [8, 11]), drawn=Curve([0, 1], [0, 1]))
    scene.spawn(Text("{count:d}", 20, mode="label"), Transform(scale=5), track, name="tag")
    scene.spawn(Text("title", mode="screen"))
    with pytest.warns(EngineWarning) as caught:
        export(scene, tmp_path / "label.glb")
    (message,) = (str(each.message) for each in caught)
    for loss in (
        "fixed to the screen",
        "numbers in text ('tag')",
        "revealing",
        "turning of labels",
    ):
        assert loss in message
    written = load(tmp_path / "label.glb")
    assert shown(written)[1] == pytest.approx([4 * ink_area("8"), 0, 0], abs=0.005)


def test_a_label_is_moved_out_of_the_solid_that_it_names(tmp_path):
    scene = Scene()
    scene.spawn(Camera(view_height=10), Transform(translation=(0, 0, 9)))
    scene.spawn(Box(2), Text("box", mode="label"))
    with pytest.warns(EngineWarning, match="turning of labels"):
        export(scene, tmp_path / "box.glb")
    written = load(tmp_path / "box.glb")
    assert sorted(written.world_matrices()[:, 2, 3])[-2:] == pytest.approx([3**0.5, 9])
