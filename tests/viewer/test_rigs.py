import numpy as np
import pytest

from engine import (
    IK,
    Box,
    Camera,
    Curve,
    KeyframeTrack,
    Material,
    Parent,
    StateMachine,
    Transform,
    Transition,
    read,
)
from engine.components.skin import Skin
from engine.graphics.offscreen import Offscreen
from engine.rendering.layout import lay_out
from engine.view import view_of
from engine.viewer import rigs
from tests.display import ROOT, require_opengl
from tests.viewer.sessions import session_of

SIZE = (200, 200)
WALKER = ROOT / "scenes" / "data" / "walker.glb"
MOVES = {"idle": "idle", "walk": "walk"}, Transition("idle", "walk", ("speed", ">", 0))


def walkers(scene):
    """From 10 away, the camera sees 20 across, so a unit is 10 pixels."""
    walker = read(WALKER)
    for x, z in ((-5, 0), (5, 0), (5.1, -0.2), (0, 20)):
        scene.place(walker, Transform((x, 0, z)), StateMachine(*MOVES, speed=0), name=f"at {x}")
    scene.spawn(Camera(90), Transform((0, 0, 10)))


def test_bones_join_each_joint_to_its_parent_once():
    session = session_of(walkers)
    scene, view = session.scene, view_of(session.scene)
    session.advance(0.3)
    joints = {j for r in view.records.values() if Skin in r.parts for j in r.parts[Skin].joints}
    pairs = [(j, scene.parent_of(j) if scene.parent_of(j) in joints else j) for j in joints]
    expected = [scene.world_matrices(list(pair))[:, :3, 3].tolist() for pair in pairs]
    assert sorted(rigs.bones(view, lay_out(view, None)).tolist()) == sorted(expected)


def test_states_are_labelled_over_the_nearest_characters_in_view():
    session = session_of(walkers)
    scene, view = session.scene, view_of(session.scene)
    scene.set_parameters(scene.find("at 5"), speed=1.5)
    labels = rigs.state_labels(view, session.build_frame(SIZE).view, SIZE)
    places = {name: place for place, name in labels}
    assert len(labels) == 2
    assert places["idle"] == pytest.approx((50, 85), abs=3)
    assert places["walk"] == pytest.approx((150, 85), abs=3)
    assert view.parameters(view.record(scene.find("at 5"))) == {"speed": 1.5}


def test_looking_at_rigs_changes_nothing():
    plain, shown = session_of(walkers), session_of(walkers)
    shown.skeletons = shown.limbs = True
    for session in (plain, shown):
        session.scene.set_parameters(session.scene.find("at 5"), speed=1)
        for _ in range(5):
            session.advance(0.1)
            session.build_frame(SIZE)
    assert shown.error is None
    assert len(shown.frame.batches) > len(plain.frame.batches)
    assert view_of(shown.scene).revision == view_of(plain.scene).revision
    assert (shown.scene.world_matrices() == plain.scene.world_matrices()).all()


@pytest.mark.parametrize("lens", [{"fov_degrees": 90}, {"view_height": 20}])
@pytest.mark.parametrize("far_off", [0, 300])
def test_ik_shows_through_a_wall_in_the_right_pixels(lens, far_off):
    require_opengl()

    def build(scene):
        hip = scene.spawn(Transform((far_off, 0, 0)))
        knee = scene.spawn(Transform((1, 0.5, 0)), Parent(hip))
        moving = Curve([0, 1], [(far_off, 0, 0), (far_off + 7, 0, 0)])
        reach = IK(scene.spawn(KeyframeTrack(translation=moving)), pole=(far_off + 1, 6, 0))
        scene.spawn(Transform((1, -0.5, 0)), Parent(knee), reach)
        scene.spawn(Box((40, 40, 1)), Transform((far_off, 0, 5)), Material("black", unlit=True))
        scene.spawn(Camera(near=0.001, far=50, **lens), Transform((far_off, 0, 10)))

    session = session_of(build)
    session.limbs = True
    session.scene.seek(1)
    with Offscreen(*SIZE) as target:
        target.draw(session.build_frame(SIZE))
        pixels = target.pixels()[..., :3].astype(int)
    red, green, _ = np.moveaxis(pixels, -1, 0)
    assert (red - green)[98:102, 168:172].min() > 150  # The target.
    assert (red - green)[99:101, 145].max() > 80  # The line to it.
    assert (green - red)[39:41, 109:111].min() > 80  # The pole.
    assert not pixels[120:].any()
    assert session.entity_at((0.85, 0.5)) == 5
