import esper
import pytest

from engine import (
    Asset,
    Box,
    Curve,
    Easing,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    Material,
    Playback,
    Polyline,
    Scene,
    SplinePath,
    Transform,
)
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.storage.attributes import Attributes
from engine.storage.channels import Channels

SLIDE = Curve([0, 3], [(0, 0, 0), (6, 0, 0)])
ASSET = Asset(
    "toy",
    (Node("body", None, (Transform((0, 9, 0)), Box(), Material("red"))), Node("gauge")),
    (
        Clip(
            "go",
            [
                Channel(0, "translation", SLIDE),
                Channel(0, "opacity", Curve([0, 1], [1, 0])),
                Channel(1, "heat", Curve([0, 3], [0, 3])),
            ],
        ),
        Clip("idle", [], wrap="loop"),
    ),
)


def test_each_root_governs_its_own_placement():
    scene = Scene()
    roots = [
        scene.place(ASSET),
        scene.place(ASSET, Playback(speed=2)),
        scene.place(ASSET, Easing("sinusoidal")),
        scene.place(ASSET, clip="idle"),
    ]
    scene.tick(1)
    bodies = scene.world_matrices([scene.find("body", under=root) for root in roots])
    assert bodies[:, :2, 3].round(5).tolist() == [[2, 0], [4, 0], [1.5, 0], [0, 9]]
    assert scene.get(scene.find("gauge", under=roots[1]), "heat") == 2
    assert scene.find("gauge") not in scene.entities


def test_an_edit_stays_within_its_placement():
    with Scene() as scene:
        first, second = (scene.find("body", under=scene.place(ASSET)) for _ in range(2))
        esper.component_for_entity(first, Material).color = "blue"
        assert [scene.get(each, "color")[0] for each in (first, second)] == [0, 1]


def test_parts_can_be_overridden_stripped_and_deleted():
    scene = Scene()
    scene.place(ASSET)
    other = scene.spawn(Box())
    body = scene.find("body")
    scene.add(body, KeyframeTrack(translation=Curve([0], [(7, 7, 7)])))
    scene.tick(0.5)
    assert scene.get(body, "translation").tolist() == [7, 7, 7]
    scene.remove(body, KeyframeTrack)
    scene.remove(body, Box)
    assert (scene.get(body, "translation")[0], scene.get(body, "opacity")) == (1, 0.5)
    scene.despawn(body)
    newcomer = scene.spawn(Box())
    scene.tick(0.5)
    assert not scene.world_matrices([other, newcomer])[:, :3, 3].any()
    assert scene.get(scene.find("gauge"), "heat") == 1


@pytest.mark.parametrize("plainly", [False, True])
def test_deleting_the_root_deletes_the_asset(plainly):
    with Scene() as scene:
        root = scene.place(ASSET)
        scene.tick(1)
        (esper.delete_entity if plainly else scene.despawn)(root)
        scene.tick(1)
        assert list(esper.get_entities()) == scene.entities == []
        assert not scene._store[Channels].banks
        assert not any(table.count for table in scene._store[Attributes].loose.values())


def test_an_unknown_clip_lists_the_choices_and_places_nothing():
    scene = Scene()
    with pytest.raises(EngineError, match=r"0 \(go\), 1 \(idle\)"):
        scene.place(ASSET, clip="run")
    assert scene.entities == []


def test_a_longer_path_on_a_looping_root_gets_a_warning():
    with pytest.warns(EngineWarning, match="on a Parent"):
        Scene().place(ASSET, SplinePath(Polyline([(0, 0), (1, 0)]), 10), Playback("loop"))
