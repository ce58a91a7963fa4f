import itertools
from types import SimpleNamespace

import esper
import pytest

from engine import Box, Camera, Parent, Scene, Sphere, SpotLight, Transform, load
from engine.view import view_of
from engine.viewer import tree as tree_module
from engine.viewer.entity_names import label_of
from tests.playing import playing
from tests.viewer.sessions import session_of


class HitPoints:
    pass


def family(scene):
    body = scene.spawn(Box(), name="Body")
    arm = scene.spawn(Transform(), Parent(body))
    scene.spawn(Sphere(), Parent(arm), name="Left hand")
    scene.spawn(Sphere())


def rows(session):
    tree = session.tree
    session.advance(0)
    while tree.busy:
        tree.work()
    return ["." * d + session.label(e) for e, d in zip(tree.entities, tree.depths, strict=True)]


def test_unnamed_entities_are_labelled_by_what_they_are():
    scene = Scene()
    for each in (Sphere(), Camera(), SpotLight(), HitPoints(), Transform()):
        scene.spawn(each)
    labels = [label_of(view_of(scene), entity) for entity in range(1, 6)]
    assert labels == ["sphere 1", "camera 2", "spot light 3", "hit points 4", "entity 5"]


def test_the_tree_follows_the_hierarchy_and_opens_to_the_selection():
    session = session_of(family)
    assert rows(session) == ["Body", "sphere 4"]
    session.select(3)
    assert rows(session) == ["Body", ".group 2", "..Left hand", "sphere 4"]
    assert [session.tree.take_revealed_row() for _ in range(2)] == [2, None]
    session.tree.toggle(2)
    assert rows(session) == ["Body", ".group 2", "sphere 4"]
    session.scene.add(4, Parent(1))
    assert rows(session) == ["Body", ".group 2", ".sphere 4"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("HAND left", ["Body", ".group 2", "..Left hand"]),
        ("sphere", ["Body", ".group 2", "..Left hand", "sphere 4"]),
        ("4", ["sphere 4"]),
        ("tail", []),
        (" ", ["Body", "sphere 4"]),
    ],
)
def test_a_search_keeps_what_matches_and_its_ancestors(query, expected):
    session = session_of(family)
    session.tree.search(query)
    assert rows(session) == expected


def test_selecting_what_a_search_hides_ends_it():
    session = session_of(family)
    session.tree.search("hand")
    rows(session)
    session.select(3)
    assert session.tree.query == "hand"
    session.select(4)
    assert "sphere 4" in rows(session)


def test_every_entity_of_a_shipped_scene_can_be_reached_once():
    scene = load("game")
    tree = tree_module.Tree(view := view_of(scene))
    for entity in view.records:
        tree.toggle(entity)
    while tree.busy:
        tree.work()
    assert sorted(tree.entities) == sorted(view.records)


@pytest.mark.parametrize("query", ["", "box"])
def test_a_listing_is_spread_over_frames_in_which_entities_come_and_go(monkeypatch, query):
    session = session_of(lambda scene: scene.spawn_many(2000, Box()))
    monkeypatch.setattr(
        tree_module, "time", SimpleNamespace(perf_counter=itertools.count().__next__)
    )
    tree, doomed = session.tree, 2000
    tree.search(query)
    while tree.asked:
        tree.work()
        with session.scene:
            esper.delete_entity(doomed, immediate=True)
            esper.create_entity(Box())
        session.advance(0)
        doomed -= 1
    assert doomed < 1995
    rows(session)
    assert tree.entities == list(view_of(session.scene).records)


SCENE = """
from engine import Box, Sphere, Transform

def build(scene):
    scene.spawn(Box(), name="crate")
    scene.spawn(Sphere(), Transform((3, 0, 0)), name="gold ring")
    scene.on_key("o", lambda: setattr(scene, "caption", scene.caption + "o"))
"""


def test_typing_in_the_search_box_reaches_neither_the_scene_nor_the_viewer(tmp_path):
    (tmp_path / "two.py").write_text(SCENE)
    with playing(tmp_path / "two.py", size="688x400") as game:
        switches = "session.grid, session.limbs, scene.speed, scene.paused, scene.caption"
        before = game.ask(switches)
        game.point(500, 22)
        game.xdotool("click", "--delay", 0, 1, "key", *"gold", "space", *"rix", "BackSpace")
        game.until("session.tree.query == 'gold ri' and session.tree.entities == [2]")
        game.tap("Escape")
        game.until("session.tree.entities == [1, 2]")
        assert game.ask(switches) == before
        game.tap("o", "i")
        game.until("scene.caption == 'o' and session.limbs")
        game.point(500, 67)
        game.xdotool("click", 1)
        assert game.until("session.selection and session.selection.record.entity") == 2
