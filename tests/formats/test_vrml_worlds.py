import json
import math
import warnings

import numpy as np
import pytest
from PIL import Image

import engine
from engine import (
    Camera,
    DirectionalLight,
    EngineError,
    EngineWarning,
    Material,
    PointLight,
    SpotLight,
)
from engine.components.environment import Backdrop, Fog, Headlight
from engine.components.grouping import Switch
from engine.components.skin import Skin
from engine.components.surface import Surface
from engine.formats.vrml.assembly import Assembly
from engine.formats.vrml.draft import Draft
from engine.routes.graph import Node, Touch

VRML = "#VRML V2.0 utf8\n"
X3D = "#X3D V4.0 utf8\nPROFILE Full\n"
BOX = "Shape { geometry Box {} }"
CLOCK = "DEF Clock TimeSensor { cycleInterval 4 loop TRUE }\n"


@pytest.fixture
def write(tmp_path):
    def written(text, header=VRML, name=None):
        path = tmp_path / (name or ("world.wrl" if header == VRML else "world.x3dv"))
        path.write_text(header + text)
        return path

    return written


def driving(kind, values, target):
    """Text that runs `target` through two values in four seconds."""
    return f"""{CLOCK} DEF Keys {kind}Interpolator {{ key [0 1] keyValue [{values}] }}
        ROUTE Clock.fraction_changed TO Keys.set_fraction
        ROUTE Keys.value_changed TO {target}"""


def all_of(asset, kind):
    return [each for node in asset.nodes for each in node.components if isinstance(each, kind)]


def dressed(appearance, geometry="Box {}"):
    return f"Shape {{ appearance Appearance {{ {appearance} }} geometry {geometry} }}\n"


def read_with_warnings(path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        asset = engine.read(path)
    lines = [str(each.message) for each in caught if each.category is EngineWarning]
    assert lines == list(asset.skipped)
    return asset, lines


def shift(x, y, z):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def turn(angle):
    matrix = np.eye(4)
    matrix[:2, :2] = [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    return matrix


def test_a_transform_follows_the_standards_product(write):
    fields = "translation 1 2 3 center 4 5 6 rotation 0 0 2 .7 scale 2 3 4"
    scene = engine.load(write(f"DEF T Transform {{ {fields} scaleOrientation 0 0 1 .3 }}"))
    stretch = turn(0.3) @ np.diag([2, 3, 4, 1]) @ turn(-0.3)
    expected = shift(5, 7, 9) @ turn(0.7) @ stretch @ shift(-4, -5, -6)
    assert scene.world_matrices([scene.find("T")])[0] == pytest.approx(expected, abs=1e-5)


def test_a_route_moves_every_appearance(write):
    text = f"DEF T Transform {{ children {BOX} }} Transform {{ translation 10 0 0 children USE T }}"
    path = write(text + driving("Position", "0 0 0, 0 8 0", "T.translation"))
    first, second = all_of(engine.read(path), Surface)
    assert first is second
    scene = engine.load(path)
    scene.seek(1)
    places = scene.world_matrices()[:, :3, 3].round(4).tolist()
    assert (places.count([0, 2, 0]), places.count([10, 2, 0])) == (2, 2)


def test_a_routed_transform_and_its_shape_are_two_entities(write):
    text = f"DEF T Transform {{ children {BOX} }}"
    routed = engine.read(write(text + driving("Position", "0 0 0, 0 8 0", "T.translation")))
    assert len(routed.nodes) == len(engine.read(write("WorldInfo {}")).nodes) + 2


def test_a_world_that_doubles_forty_times_is_refused(write):
    levels = [f"DEF N{n + 1} Group {{ children [USE N{n} USE N{n}] }}" for n in range(40)]
    with pytest.raises(EngineError, match=r"world\.wrl.*1,000,000"):
        engine.read(write("\n".join([f"DEF N0 {BOX}", *levels])))


def test_depth_is_not_limited_by_recursion():
    node = Node("Group", {"children": []})
    for _ in range(3000):
        node = Node("Group", {"children": [node]})
    draft = Draft([])
    Assembly(draft).place([node], "deep.wrl")
    assert [entity.parent for entity in draft.entities[:3001]] == [None, *range(3000)]


def test_each_choice_of_a_switch_is_one_child(write):
    choices = f"WorldInfo {{}} Shape {{}} DEF Third {BOX}"
    asset = engine.read(write(f"Switch {{ whichChoice 2 choice [{choices}] }}"))
    assert [node.name for node in asset.nodes if node.parent == 0] == [None, None, "Third"]
    assert all_of(asset, Switch)[0].choice == 2


def test_an_invisible_node_is_switched_off(write):
    asset = engine.read(write("DEF S Shape { visible FALSE geometry Box {} }", X3D))
    assert all_of(asset, Switch)[0].choice == -1
    assert (asset.nodes[1].name, asset.nodes[1].parent) == ("S", 0)


def test_only_faces_with_a_material_are_lit(write):
    paint = "material Material { diffuseColor 1 0 0 emissiveColor 0 0 1 transparency .25 }"
    line = "IndexedLineSet { coord Coordinate { point [0 0 0, 1 1 1] } coordIndex [0 1] }"
    bare, solid, wire = all_of(
        engine.read(write(BOX + dressed(paint) + dressed(paint, line))), Material
    )
    assert (bare.unlit, tuple(bare.color)) == (True, (1, 1, 1))
    assert (solid.unlit, tuple(solid.color), solid.opacity) == (False, (1, 0, 0), 0.75)
    assert (wire.unlit, tuple(wire.color)) == (True, (0, 0, 1))


def test_routed_fields_show_in_the_engines_terms_and_the_files(write):
    text = "DEF S " + dressed("material DEF M Material {}") + "DEF V Viewpoint {}"
    text += driving("Scalar", "0 1", "M.transparency ROUTE Keys.value_changed TO V.fieldOfView")
    scene = engine.load(write(text))
    scene.seek(1)
    assert scene.get(scene.find("M"), "transparency") == pytest.approx(0.25)
    assert scene.get(scene.find("S"), "opacity") == pytest.approx(0.75)
    assert scene.get(scene.find("V"), "fieldOfView") == pytest.approx(0.25)
    assert scene.get(scene.find("V"), "fov_degrees") == pytest.approx(math.degrees(0.25))


def test_the_first_url_that_resolves_is_read_once(write, tmp_path):
    Image.new("RGB", (2, 2), (10, 20, 30)).save(tmp_path / "a.png")
    text = dressed('texture ImageTexture { url ["gone.png" "a.png"] }')
    text += dressed('texture ImageTexture { url "./a.png" repeatS FALSE }')
    asset, lines = read_with_warnings(write(text))
    first, second = (each.texture for each in all_of(asset, Material))
    assert not lines
    assert first.pixels is second.pixels
    assert first.pixels[0, 0].tolist() == [10, 20, 30, 255]
    assert second.edges == ("clamp", "repeat")


def test_a_missing_or_damaged_picture_is_one_warning(write, tmp_path):
    (tmp_path / "bad.png").write_text("not a picture")
    text = "".join(dressed(f'texture ImageTexture {{ url "{n}.png" }}') for n in ("gone", "bad"))
    _, (missing, damaged) = read_with_warnings(write(text * 3))
    assert "gone.png" in missing
    assert "bad.png" in damaged


def test_a_pixel_texture_starts_at_the_bottom(write):
    asset = engine.read(write(dressed("texture PixelTexture { image 1 2 3 0xFF0000 0x0000FF }")))
    assert all_of(asset, Material)[0].texture.pixels[:, 0, 0].tolist() == [0, 255]


def test_an_empty_world_has_the_standards_view(write):
    asset = engine.read(write("WorldInfo {}"))
    assert tuple(all_of(asset, engine.Transform)[0].translation) == (0, 0, 10)
    assert [(each.fov_degrees, each.fit) for each in all_of(asset, Camera)] == [(45, "smaller")]
    assert all_of(asset, Headlight)[0].on
    assert not all_of(asset, Backdrop)[0].sky_colors.any()


def test_an_inline_sets_neither_view_nor_surroundings(write):
    write("Viewpoint { fieldOfView 1 } Fog { visibilityRange 3 }", name="part.wrl")
    text = 'Inline { url "part.wrl" } Viewpoint { fieldOfView .5 } NavigationInfo {headlight FALSE}'
    asset = engine.read(write(text))
    angles = [math.radians(each.fov_degrees) for each in all_of(asset, Camera)]
    assert angles == pytest.approx([0.5, 1])
    assert not all_of(asset, Fog)
    assert [each.on for each in all_of(asset, Headlight)] == [False]


def test_the_ground_reaches_the_horizon(write):
    asset = engine.read(write("Background { groundAngle 1 groundColor [0 0 0, 0 1 0] }"))
    (backdrop,) = all_of(asset, Backdrop)
    assert backdrop.ground_angles[-1] == pytest.approx(math.pi / 2)
    assert backdrop.ground_colors[-1].tolist() == [0, 1, 0]


def test_lights_keep_their_reach(write):
    text = "DirectionalLight {} PointLight { radius 7 } SpotLight { cutOffAngle .5 }"
    asset = engine.read(write(text))
    assert all_of(asset, DirectionalLight)[0].scoped
    assert all_of(asset, PointLight)[0].range == 7
    assert all_of(asset, SpotLight)[0].outer_degrees == pytest.approx(math.degrees(0.5))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (dressed("material Material { diffuseColor 255 0 0 }") * 2, "diffuseColor"),
        (dressed("material Material { transparency -1 }"), "transparency"),
        ("Transform { rotation 0 0 0 1 scale 0 0 0 }", "rotation"),
        ("Transform { translation 1e300 0 0 }", "translation"),
        ("PointLight { radius -1 }", "radius"),
        ("SpotLight { cutOffAngle 4 }", "cutOffAngle"),
        ("DirectionalLight { direction 0 0 0 }", "direction"),
        ("Viewpoint { fieldOfView 45 }", "fieldOfView"),
        ("Fog { visibilityRange -2 }", "visibilityRange"),
        ("Background { skyColor [1 0 0, 0 1 0] }", "skyAngle"),
        ("LOD { range [5 1] }", "range"),
        ("Script {} Script {}", "Script"),
        ("Sound {}", "Sound"),
        ("DEF P PlaneSensor {} DEF T Transform {} ROUTE P.translation TO T.center", "PlaneSensor"),
        (dressed('texture MovieTexture { url "film.mpg" }'), "MovieTexture"),
        (CLOCK + "DEF V Viewpoint {} ROUTE Clock.isActive TO V.set_bind", "bind"),
    ],
)
def test_what_cannot_be_shown_is_one_warning(write, text, word):
    asset, (line,) = read_with_warnings(write(text))
    assert word in line
    scene = engine.Scene()
    scene.place(asset)
    assert np.isfinite(scene.world_matrices()).all()


def test_a_touch_sensor_covers_its_siblings(write):
    asset = engine.read(write(f"DEF Button TouchSensor {{}} DEF S {BOX}"))
    (touch,) = all_of(asset, Touch)
    assert [sensor.name for sensor in touch.sensors] == ["Button"]
    (shape,) = (node for node in asset.nodes if node.name == "S")
    assert touch in asset.nodes[shape.parent].components


def test_skin_follows_its_joints_by_weight(write, keyframe):
    text = """HAnimHumanoid { translation 0 0 5
        skeleton DEF J HAnimJoint { skinCoordIndex [1 2] skinCoordWeight [1 .5] }
        skinCoord DEF C Coordinate { point [0 0 0, 1 0 0, 0 1 0] }
        skin Shape { geometry IndexedFaceSet { coord USE C coordIndex [0 1 2] } } }"""
    path = write(text + driving("Position", "0 0 0, 4 4 0", "J.translation"), X3D)
    assert len(all_of(engine.read(path), Skin)) == 1
    _, output, _ = keyframe("sample", path, "--at", 1)
    bounds = np.array(json.loads(output)["samples"][0]["bounds"])
    assert bounds == pytest.approx(np.array([[0, 0, 5], [2, 1.5, 5]]))


def test_a_displacer_moves_points_by_its_weight(write, keyframe):
    text = """HAnimSegment { coord DEF C Coordinate { point [0 0 0, 1 0 0, 0 1 0] }
        displacers DEF D HAnimDisplacer { coordIndex 2 displacements 0 8 4 }
        children Shape { geometry IndexedFaceSet { coord USE C coordIndex [0 1 2] } } }"""
    path = write(text + driving("Scalar", "0 1", "D.weight"), X3D)
    _, output, _ = keyframe("sample", path, "--at", 1)
    assert json.loads(output)["samples"][0]["bounds"][1] == pytest.approx([1, 3, 1])


def test_a_field_may_share_its_name_with_an_attribute_of_another_shape(write):
    pixels = "texture PixelTexture { image 1 1 1 0 } textureTransform DEF T TextureTransform {}"
    scene = engine.load(write("DEF S " + dressed(pixels) + driving("Scalar", "0 2", "T.rotation")))
    scene.seek(1)
    assert scene.get(scene.find("T"), "rotation") == pytest.approx(0.5)
    assert scene.get(scene.find("S"), "texture_rotation") == pytest.approx(0.5)
