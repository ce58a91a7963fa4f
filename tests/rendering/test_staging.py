"""The floor, the following camera and the ghosts that a picture adds."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from engine import (
    Box,
    Camera,
    Clip,
    Curve,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    Scene,
    Skeleton,
    Sphere,
    Transform,
    export,
    load,
    read,
    render,
)
from engine.rendering.frames import FrameBuilder
from engine.rendering.staging import Staging
from engine.view import view_of
from tests.display import require_opengl

SIZE = (160, 90)


@pytest.fixture
def capture(tmp_path):
    """A stick 2 high, which glides 40 along x in 4 s, on ground at a height of 3."""
    stick = Skeleton(["foot", "hips", "head"], [-1, 0, 1], [(0, 0, 0), (0, 1, 0), (0, 1, 0)])
    places = np.linspace((0, 3, 0), (40, 3, 0), 41)
    export(Clip.from_frames(stick, np.zeros((41, 3, 3)), places, fps=10), tmp_path / "a.bvh")
    return tmp_path / "a.bvh"


def seen(source, **options):
    require_opengl()
    return render(source, size=SIZE, transparent=True, floor=False, **options)[..., 3] > 0


def frame_at(scene, time, **options):
    scene.seek(time)
    return FrameBuilder(view_of(scene), None, Staging(**options)).frame(SIZE)


def test_a_capture_fills_the_picture_all_the_way(capture):
    for shown in seen(capture, at=[0, 1.7, 3.9]):
        rows, columns = shown.nonzero()
        assert 0.8 * SIZE[1] < np.ptp(rows) < SIZE[1] - 2
        assert columns.mean() == pytest.approx(SIZE[0] / 2, abs=3)
    assert np.ptp(seen(capture, at=1, follow=False).nonzero()[0]) < 0.2 * SIZE[1]


def test_a_capture_gets_a_floor_where_it_stands_and_other_scenes_do_not(capture):
    assert frame_at(load(capture), 1).floor.height == pytest.approx(3, abs=0.05)
    assert frame_at(load(capture), 1, floor=False).floor is None
    scene = Scene()
    scene.spawn(Box(2), Transform((0, 5, 0)))
    assert frame_at(scene, 0).floor is None
    assert frame_at(scene, 0, floor=True).floor.height == pytest.approx(4)


def test_a_scene_that_has_not_been_evaluated_is_staged_alike(capture):
    scene = load(capture)
    assert FrameBuilder(view_of(scene)).staged.has_floor


def test_the_floor_does_not_depend_on_which_frame_came_first():
    scene, rise = Scene(), Curve([0, 1], [(0, 0, 0), (0, 1, 0)], after="linear")
    scene.spawn(Sphere(), KeyframeTrack(translation=rise))
    early, late = (frame_at(scene, time, floor=True).floor for time in (0, 20))
    assert early.spacing == late.spacing


def test_the_camera_depends_on_time_alone_and_gives_way_to_the_users(capture):
    scene = load(capture)
    early, late = (frame_at(scene, time).view.world for time in (1, 3))
    np.testing.assert_allclose(late - early, np.outer((20, 0, 0, 0), (0, 0, 0, 1)), atol=1e-3)
    scene.spawn(Camera(), Transform((1, 2, 3)))
    assert frame_at(scene, 1).view.world[:3, 3].tolist() == [1, 2, 3]


def test_one_picture_of_ghosts_shows_the_whole_motion(capture):
    require_opengl()
    file = capture.with_suffix(".png")
    render(capture, file, ghosts=6, size=(800, 200), transparent=True, floor=False)
    columns = np.asarray(Image.open(file))[..., 3].max(axis=0)
    starts = np.flatnonzero(np.diff((columns > 0).astype(int)) == 1)
    assert len(starts) == 7
    assert np.ptp(starts) > 0.8 * 800
    assert columns[starts[-1] :].max() == 255 > 200 > columns[: starts[-1]].max()


def test_following_one_entity_among_scenery():
    scene, route = Scene(), Curve([0, 1], [(0, 0, 0), (9, 5, 0)])
    ball = scene.spawn(Sphere(), KeyframeTrack(translation=route), name="ball")
    scene.spawn(Box(), Transform((500, 0, 0)))
    scene.spawn(Camera())
    for follow in (True, "ball", ball):
        rows, columns = seen(scene, at=0.7, follow=follow).nonzero()
        assert (columns.mean(), rows.mean()) == pytest.approx((80, 45), abs=6)
        assert np.ptp(rows) > 15
    with pytest.raises(EngineError, match="'ball'"):
        seen(scene, at=0, follow="bal")
    with pytest.raises(EngineError, match="not both"):
        seen(scene, at=0, follow=True, camera=0)


def test_following_a_joint_frames_its_whole_character(capture):
    rows = seen(capture, at=1, follow="head").any(axis=1)
    assert 0.6 < rows.mean() < 1


def test_a_capture_with_z_up_is_pointed_out(tmp_path):
    frames = read("scenes/data/stroll.bvh").clips[0].frames()
    skeleton, turn = read("scenes/data/stroll.bvh").skeleton, Rotation.from_euler("x", 90, True)
    rotations = frames.rotations.copy()
    rotations[:, 0] = (turn * Rotation.from_quat(rotations[:, 0])).as_quat()
    lying = Clip.from_frames(skeleton, rotations, turn.apply(frames.world_positions[:, 0]))
    export(lying, tmp_path / "a.bvh")
    with pytest.warns(EngineWarning, match="--up z"):
        frame_at(load(tmp_path / "a.bvh"), 0)
    assert frame_at(load(tmp_path / "a.bvh", up="z"), 0).floor is not None
