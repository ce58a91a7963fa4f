"""glTF's lights and emission: on screen, and on their way back into a file."""

import json
import math

import numpy as np
import pytest

from engine import (
    Camera,
    DirectionalLight,
    EngineWarning,
    PointLight,
    Scene,
    Transform,
    export,
    read,
    render,
)
from engine.formats.gltf.document import Document
from tests.display import require_opengl
from tests.formats.test_gltf_features import LIGHTS, Model, close, srgb

STRENGTH = "KHR_materials_emissive_strength"
FACTOR_POINTER = "/materials/0/emissiveFactor"
STRENGTH_POINTER = f"/materials/0/extensions/{STRENGTH}/emissiveStrength"
WALL = np.array([(-1, -1, 0), (1, -1, 0), (0, 1, 0)], float)


@pytest.fixture
def model(tmp_path):
    return Model(tmp_path)


def lit_pixel(folder, kind, lux, distance, size=1.0, scale=1.0):
    """The middle of a matte white wall, with a lamp straight in front of it."""
    require_opengl()
    model = Model(folder, WALL * size)
    model.primitive["material"] = model.add("materials", pbrMetallicRoughness={"metallicFactor": 0})
    model.light(type=kind, intensity=lux * distance**2, spot={})
    model["nodes"][-1].update(translation=[0, 0, distance], scale=[scale] * 3)
    scene = model.at(0)
    scene.spawn(Camera(view_height=distance / 100), Transform((0, 0, 5)))
    return int(render(scene, at=0, size=(9, 9))[4, 4, 0])


@pytest.mark.parametrize("kind", ["point", "spot"])
@pytest.mark.parametrize(("distance", "scale"), [(2, 1), (0.5, 1), (0.1, 1), (0.1, 0.01)])
def test_two_lux_give_one_pixel_from_any_distance(tmp_path, kind, distance, scale):
    lambert = 255 * srgb(2 / math.pi)
    assert lit_pixel(tmp_path, kind, 2, distance, scale=scale) == pytest.approx(lambert, abs=1)


@pytest.mark.parametrize("distance", [2, 0.1])
def test_a_glaring_lamp_is_dimmed_in_a_scene_of_any_size(tmp_path, distance):
    model = Model(tmp_path, WALL * distance / 2)
    model.light(type="point", intensity=500 * distance**2)
    model["nodes"][-1]["translation"] = [0, 0, distance]
    assert model.component(PointLight).intensity / distance**2 == pytest.approx(1)


def test_a_lamp_at_the_origin_of_its_shade_is_not_dimmed(model):
    model.light(type="point", intensity=math.pi)
    assert model.component(PointLight).intensity == pytest.approx(1)


def lights_in(path):
    return [light.members for light in Document(path, False)["lights"]]


def placed(asset, *components):
    scene = Scene()
    scene.place(asset, *components)
    return scene


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", [lambda asset: asset, placed], ids=["converted", "placed"])
@pytest.mark.parametrize(
    "light",
    [
        {"type": "point", "intensity": 5, "range": 3},
        {"type": "spot", "intensity": 9000, "range": 3, "spot": {}},
        {"type": "directional", "intensity": 683},
    ],
    ids=lambda light: light["type"],
)
def test_an_export_keeps_a_light_s_range_and_intensity(model, tmp_path, source, light):
    model.light(**light)
    model["nodes"][-1]["scale"] = [0.01] * 3
    export(source(model.read()), tmp_path / "first.glb")
    export(source(read(tmp_path / "first.glb")), tmp_path / "second.glb")
    (written,) = lights_in(tmp_path / "second.glb")
    close(
        [written["intensity"], written.get("range", 0)], [light["intensity"], light.get("range", 0)]
    )


def test_an_export_keeps_the_keys_of_a_light(model, tmp_path):
    model.light(type="point", intensity=900, range=3)
    model["nodes"][-1]["scale"] = [0.01] * 3
    model.animate(f"/extensions/{LIGHTS}/lights/0/range", [3, 5])
    model.animate(f"/extensions/{LIGHTS}/lights/0/intensity", [900, 100])
    export(placed(model.read()), tmp_path / "out.gltf")
    scenes = [placed(read(path)) for path in (model.path, tmp_path / "out.gltf")]
    for scene in scenes:
        scene.seek(1)
        lamp = scene.find("lamp")
        close(scene.get(lamp, "range"), 4 / 0.01)
        close(scene.get(lamp, "intensity") * scene.get(lamp, "lux"), 500)


def test_a_model_placed_twice_as_large_is_exported_as_brightly_lit(model, tmp_path):
    model.light(type="point", intensity=5, range=3)
    export(placed(model.read(), Transform(scale=2)), tmp_path / "out.glb")
    (written,) = lights_in(tmp_path / "out.glb")
    close([written["intensity"], written["range"]], [5 * 2**2, 3 * 2])


def test_an_export_says_when_only_some_lights_were_dimmed(model, tmp_path):
    model.light(type="directional", intensity=683)
    scene = placed(model.read())
    scene.spawn(DirectionalLight())
    with pytest.warns(EngineWarning, match="the balance between lights"):
        export(scene, tmp_path / "out.glb")
    close([light["intensity"] for light in lights_in(tmp_path / "out.glb")], [683, math.pi])


def glowing(model):
    extensions = {STRENGTH: {"emissiveStrength": 2}}
    material = model.add("materials", emissiveFactor=[0.5, 0.25, 0.1], extensions=extensions)
    model.primitive["material"] = material


STRENGTHS = {
    "LINEAR": ([1, 3], lambda u: 1 + 2 * u),
    "STEP": ([1, 3], lambda u: 3 if u == 1 else 1),
    "CUBICSPLINE": ([0, 1, 0, 0, 3, 0], lambda u: 1 + 2 * u * u * (3 - 2 * u)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("steps", [False, True])
@pytest.mark.parametrize("interpolation", STRENGTHS)
def test_an_animated_factor_and_strength_multiply(model, interpolation, steps):
    glowing(model)
    keys, strength = STRENGTHS[interpolation]
    first, last = np.array([(0.1, 0.3, 0.05), (0.6, 0.1, 0.2)])
    model.animate(STRENGTH_POINTER, keys, interpolation, times=(0.5, 1.5))
    model.animate(FACTOR_POINTER, [first, last], "STEP" if steps else "LINEAR")
    scene = model.at(0)
    for time in (0.2, 0.7, 1.1, 1.49, 1.5, 1.9):
        scene.seek(time)
        factor = first if steps else first + (last - first) * time / 2
        expected = np.minimum(factor * strength(np.clip(time - 0.5, 0, 1)), 1)
        close(scene.get(scene.find("shape"), "emissive"), srgb(expected), 1e-4)


def test_a_strength_that_passes_white_keeps_its_pace(model):
    glowing(model)
    model.animate(STRENGTH_POINTER, [0, 20])
    close(model.value("emissive", 0.3), srgb((1, 0.75, 0.3)), 1e-4)


def test_converting_keeps_both_channels_of_the_emission(model, tmp_path):
    glowing(model)
    model.animate(FACTOR_POINTER, [(0, 0, 0), (1, 1, 1)])
    model.animate(STRENGTH_POINTER, [1, 3])
    export(model.read(trim=(0, 1)), tmp_path / "out.gltf")
    (animation,) = json.loads((tmp_path / "out.gltf").read_text())["animations"]
    assert len(animation["channels"]) == 2
    scene = placed(read(tmp_path / "out.gltf"))
    scene.seek(0.5)
    close(scene.get(scene.find("shape"), "emissive"), srgb([0.25 * 1.5] * 3), 1e-4)
