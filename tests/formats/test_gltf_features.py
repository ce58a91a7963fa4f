"""What real glTF files seldom hold, on small files built here."""

import base64
import copy
import json
import random
import sys
import warnings

import numpy as np
import pytest
from PIL import Image

from engine import Scene, read
from engine.animation.asset import Asset
from engine.components.camera import Camera
from engine.components.grouping import Switch
from engine.components.lights import DirectionalLight, PointLight, SpotLight
from engine.components.material import Material
from engine.components.surface import Surface
from engine.errors import EngineError, EngineWarning

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], float)
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]
LIGHTS, TRANSFORM = "KHR_lights_punctual", "KHR_texture_transform"
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Model(dict):
    """A file's JSON, which starts as one node, "shape", with one primitive."""

    def __init__(self, folder, positions=TRIANGLE):
        super().__init__(asset={"version": "2.0"})
        self.path = folder / "model.gltf"
        self.attributes = {"POSITION": self.accessor(positions)}
        self.primitive, self.node = {"attributes": self.attributes}, {"name": "shape", "mesh": 0}
        self.update(meshes=[{"primitives": [self.primitive]}], nodes=[self.node])

    def add(self, kind, **members):
        self.setdefault(kind, []).append(members)
        return len(self[kind]) - 1

    def view(self, data, **members):
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        buffer = self.add("buffers", uri=uri, byteLength=len(data))
        return self.add("bufferViews", buffer=buffer, byteLength=len(data), **members)

    def accessor(self, values, kind="f4", **members):
        rows = np.array(values, kind).reshape(len(values), -1)
        members.update(componentType=COMPONENTS[kind], count=len(rows), type=TYPES[rows.shape[1]])
        return self.add("accessors", bufferView=self.view(rows.tobytes()), **members)

    def animate(self, target, values, interpolation="LINEAR", times=(0, 2)):
        if isinstance(target, str):
            pointer = {"KHR_animation_pointer": {"pointer": target}}
            target = {"path": "pointer", "extensions": pointer}
        clip = self.setdefault("animations", [{"channels": [], "samplers": []}])[0]
        clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
        keys = {"input": self.accessor(times), "output": self.accessor(values)}
        clip["samplers"].append({**keys, "interpolation": interpolation})

    def morph(self):
        offsets = [(0, 0, 1)] * 3, [(2, 0, 0)] * 3
        self.primitive["targets"] = [{"POSITION": self.accessor(each)} for each in offsets]

    def skin(self):
        """Vertex 0 follows a still joint, 1 a joint turned about (1, 0, 0), and 2 both."""
        self.add("nodes", name="still")
        self.add("nodes", name="turned", translation=[1, 0, 0], rotation=QUARTER_TURN)
        binds = np.array([np.eye(4), np.eye(4)])
        binds[1, 3, 0] = -1
        self.node["skin"] = self.add(
            "skins", joints=[1, 2], inverseBindMatrices=self.accessor(binds)
        )
        self.attributes["JOINTS_0"] = self.accessor([(0, 1, 0, 0)] * 3, "u1")
        self.attributes["WEIGHTS_0"] = self.accessor([(1, 0, 0, 0), (0, 1, 0, 0), (2, 2, 0, 0)])

    def texture(self, **transform):
        Image.new("RGB", (2, 2), "red").save(self.path.with_name("red.png"))
        index = self.add("textures", source=self.add("images", uri="red.png"))
        use = {"index": index, "extensions": {TRANSFORM: transform}}
        material = self.add("materials", pbrMetallicRoughness={"baseColorTexture": use})
        self.primitive["material"] = material
        self.attributes["TEXCOORD_0"] = self.accessor(TRIANGLE[:, :2])

    def light(self, **light):
        self["extensions"] = {LIGHTS: {"lights": [light]}}
        self.add("nodes", name="lamp", extensions={LIGHTS: {"light": 0}})

    def read(self, **options):
        self.path.write_text(json.dumps(self))
        return read(self.path, **options)

    def at(self, time):
        scene = Scene()
        scene.place(self.read())
        scene.seek(time)
        return scene

    def value(self, attribute, time=0, name="shape"):
        scene = self.at(time)
        return scene.get(scene.find(name), attribute)

    def vertices(self, time=0):
        scene = self.at(time)
        return scene.vertices(scene.find("shape"))

    def component(self, kind):
        found = [c for node in self.read().nodes for c in node.components if isinstance(c, kind)]
        return found[0]


@pytest.fixture
def model(tmp_path):
    return Model(tmp_path)


def close(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=tolerance)


def srgb(linear):
    return 1.055 * np.array(linear) ** (1 / 2.4) - 0.055


def test_a_mesh_is_morphed_then_skinned_and_ignores_its_own_node(model):
    model.morph()
    model.skin()
    model.node["translation"] = [50, 0, 0]
    model.animate({"node": 0, "path": "weights"}, [0, 0, 1, 1])
    # Morphed to (1, 0, .5), (2, 0, .5) and (1, 1, .5); the turn takes the last to (0, 0, .5).
    close(model.vertices(1), [(1, 0, 0.5), (1, 1, 0.5), (0.5, 0.5, 0.5)])


@pytest.mark.parametrize(("time", "shift"), [(1.99, (0, 0, 1)), (2, (2, 0, 0))])
def test_step_weights_hold_until_the_next_key(model, time, shift):
    model.morph()
    model.animate({"node": 0, "path": "weights"}, [1, 0, 0, 1], "STEP")
    close(model.vertices(time), TRIANGLE + shift)


def test_cubic_weights_scale_their_tangents_by_the_interval(model):
    model.morph()
    keys = [9, 9, 0, 0, 1, 0, 0, 1, 1, 1, 9, 9]
    model.animate({"node": 0, "path": "weights"}, keys, "CUBICSPLINE")
    close(model.value("weights", 1), (0.5 + 2 / 8, 0.5 - 2 / 8))


def test_a_nodes_weights_win_over_its_meshs(model):
    model.morph()
    model["meshes"][0]["weights"] = [1, 0]
    close(model.vertices(), np.add(TRIANGLE, (0, 0, 1)))
    model.node["weights"] = [0, 0.25]
    close(model.vertices(), np.add(TRIANGLE, (0.5, 0, 0)))


def test_a_pointer_to_one_weight_leaves_the_others_at_rest(model):
    model.morph()
    model.node["weights"] = [0.3, 0]
    model.animate("/nodes/0/weights/1", [0, 1])
    close(model.value("weights", 0.5), (0.3, 0.25))


def test_a_negative_rest_scale_survives_an_animated_rotation(model):
    model.node["scale"] = [1, -2, 1]
    model.animate({"node": 0, "path": "rotation"}, [(0, 0, 0, 1), (0, 0, 1, 0)])
    close(model.value("scale", 1), (1, -2, 1))
    close(model.vertices(1), [(0, 0, 0), (0, 1, 0), (2, 0, 0)])


@pytest.mark.parametrize(
    "linear",
    [
        [(1, 0.5, 0), (0, 1, 0.25), (0, 0, 2)],
        [(-1, 0.5, 0), (0, 1, 0), (0.3, 0, 2)],
        [(0, 2, 0), (3, 0, 0), (0, 0, 1)],
        [(1, 1, 0), (0, 0, 0), (0, 0, 1)],
    ],
    ids=["sheared", "sheared and mirrored", "mirrored", "flat"],
)
def test_a_matrix_is_kept_whole(model, linear):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([linear, (1, 2, 3)])
    model.node["matrix"] = matrix.T.ravel().tolist()
    scene = model.at(0)
    close(scene.world_matrices([scene.find("shape")])[0], matrix)


def test_one_scene_of_several_is_read(model):
    model["scenes"] = [{"nodes": [0]}, {"nodes": [model.add("nodes", name="other")]}]
    model.animate({"node": 0, "path": "translation"}, [(0, 0, 0), (1, 0, 0)])
    assert [node.name for node in model.read().nodes] == ["shape"]
    model["scene"] = 1
    assert [node.name for node in model.read().nodes] == ["other"]
    assert not model.read().clips[0].channels
    assert [node.name for node in model.read(scene=0).nodes] == ["shape"]
    with pytest.raises(EngineError, match="scene is 2, which is out of range"):
        model.read(scene=2)


@pytest.mark.parametrize(
    ("mode", "kind", "rows"),
    [
        (0, "points", [[3], [2], [1], [0]]),
        (1, "lines", [[3, 2], [1, 0]]),
        (2, "lines", [[3, 2], [2, 1], [1, 0], [0, 3]]),
        (3, "lines", [[3, 2], [2, 1], [1, 0]]),
        (4, "triangles", [[3, 2, 1]]),
        (5, "triangles", [[3, 2, 1], [2, 0, 1]]),
        (6, "triangles", [[2, 1, 3], [1, 0, 3]]),
    ],
)
def test_every_primitive_mode_is_connected(tmp_path, mode, kind, rows):
    model = Model(tmp_path, [*TRIANGLE, (1, 1, 0)])
    model.primitive.update(mode=mode, indices=model.accessor([3, 2, 1, 0], "u1"))
    geometry = model.component(Surface).geometry
    assert (geometry.mode, geometry.indices.tolist()) == (kind, rows)


@pytest.mark.parametrize("has_view", [True, False])
def test_a_sparse_accessor_replaces_rows(model, has_view):
    model["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": model.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": model.view(np.float32([7, 8, 9]).tobytes())},
    }
    if not has_view:
        del model["accessors"][0]["bufferView"]
    close(model.vertices(), [(0, 0, 0), (int(has_view), 0, 0), (7, 8, 9)])


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("kind", ["i1", "u1", "i2", "u2"])
def test_quantised_strided_positions_are_scaled_only_if_normalised(model, kind, normalized):
    limits = np.iinfo(kind)
    rows = np.array([(limits.min, 0, 0, 99), (limits.max, 0, 0, 99), (0, 64, 0, 99)])
    model.attributes["POSITION"] = model.accessor(rows, kind, normalized=normalized)
    model["accessors"][-1]["type"] = "VEC3"
    model["bufferViews"][-1]["byteStride"] = limits.bits // 2
    model["extensionsRequired"] = ["KHR_mesh_quantization"]
    expected = np.maximum(rows / limits.max, -1) if normalized else rows
    close(model.vertices(), expected[:, :3])


def test_pointers_animate_a_material_in_linear_light(model):
    model.primitive["material"] = model.add("materials", alphaMode="BLEND")
    surface = "/materials/0/pbrMetallicRoughness"
    model.animate(f"{surface}/baseColorFactor", [(1, 0, 1, 1), (0, 1, 1, 0)])
    model.animate(f"{surface}/roughnessFactor", [0, 1])
    model.animate(f"{surface}/metallicFactor", [1, 0])
    model.animate("/materials/0/emissiveFactor", [(0, 0, 0), (1, 0.8, 0.4)])
    close(model.value("color", 0.5), srgb((0.75, 0.25, 1)))
    close(model.value("emissive", 0.5), srgb((0.25, 0.2, 0.1)))
    names = ("opacity", "roughness", "metallic")
    close([model.value(name, 0.5) for name in names], (0.75, 0.25, 0.75))


@pytest.mark.parametrize("animated", [None, "offset", "scale", "rotation"])
def test_a_texture_transform_reaches_the_same_texels(model, animated):
    transform = {"offset": [0.1, 0.2], "scale": [2, 3], "rotation": 0.4}
    model.texture(**transform)
    if animated:
        use = "/materials/0/pbrMetallicRoughness/baseColorTexture"
        start = np.array(transform[animated])
        model.animate(f"{use}/extensions/{TRANSFORM}/{animated}", [start, 3 * start])
        transform[animated] = 2 * start
    # As complex numbers. glTF's v runs down the picture and ours up it, so the turns are opposite.
    theirs = (TRIANGLE[:, :2] * transform["scale"]) @ (1, 1j) * np.exp(-1j * transform["rotation"])
    theirs += complex(*transform["offset"])
    offset, scale, rotation = (model.value(f"texture_{name}", 1) for name in transform)
    uvs = model.component(Surface).geometry.uvs
    ours = (uvs * scale) @ (1, 1j) * np.exp(1j * rotation) + complex(*offset)
    close(ours, theirs.conj() + 1j)


def test_pointers_animate_a_perspective_camera(model):
    lens = {"yfov": np.pi / 3, "znear": 0.5, "zfar": 50}
    model.node["camera"] = model.add("cameras", type="perspective", perspective=lens)
    camera = model.component(Camera)
    close((camera.fov_degrees, camera.near, camera.far), (60, 0.5, 50))
    for name, keys in {"yfov": [np.pi / 6, np.pi / 2], "znear": [1, 5], "zfar": [10, 50]}.items():
        model.animate(f"/cameras/0/perspective/{name}", keys)
    close([model.value(name, 0.5) for name in ("fov_degrees", "near", "far")], (45, 2, 20))


def test_an_orthographic_view_is_twice_ymag_high(model):
    lens = {"xmag": 1, "ymag": 3, "znear": 0, "zfar": 9}
    model.node["camera"] = model.add("cameras", type="orthographic", orthographic=lens)
    assert model.component(Camera).view_height == 6
    model.animate("/cameras/0/orthographic/ymag", [1, 3])
    close(model.value("view_height", 1), 4)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("directional", DirectionalLight), ("point", PointLight), ("spot", SpotLight)],
)
def test_punctual_lights_keep_their_kind_colour_and_strength(model, name, kind):
    model.light(type=name, color=[1, 0.5, 0.25], intensity=2 * np.pi)
    light = model.component(kind)
    assert type(light) is kind
    close([*light.color, light.intensity], [*srgb((1, 0.5, 0.25)), 2])


def test_pointers_animate_a_spot_light(model):
    model.light(type="spot", range=4, spot={"innerConeAngle": np.pi / 12})
    light = model.component(SpotLight)
    close((light.range, light.inner_degrees, light.outer_degrees), (4, 15, 45))
    for path, keys in {
        "color": [(1, 0, 1), (0, 1, 1)],
        "intensity": [0, 4 * np.pi],
        "range": [2, 10],
        "spot/innerConeAngle": [0, np.pi / 6],
        "spot/outerConeAngle": [np.pi / 6, np.pi / 2],
    }.items():
        model.animate(f"/extensions/{LIGHTS}/lights/0/{path}", keys)
    names = ("intensity", "range", "inner_degrees", "outer_degrees")
    close([model.value(name, 1, "lamp") for name in names], (2, 6, 15, 60))
    close(model.value("color", 1, "lamp"), srgb((0.5, 0.5, 1)))


def test_draco_data_is_decoded(model):
    draco = pytest.importorskip("DracoPy")
    data = draco.encode(TRIANGLE, np.array([[0, 1, 2]]), 16, preserve_order=True)
    packed = {"bufferView": model.view(data), "attributes": {"POSITION": 0}}
    model.primitive["extensions"] = {"KHR_draco_mesh_compression": packed}
    del model["accessors"][0]["bufferView"]
    close(model.vertices(), TRIANGLE, 1e-4)
    assert model.component(Surface).geometry.indices.tolist() == [[0, 1, 2]]
    packed["bufferView"] = model.view(data[:12])
    with pytest.raises(EngineError, match="KHR_draco_mesh_compression cannot be decoded"):
        model.read()


def pack(model, accessor, data, stride, **members):
    """Put meshopt data in place of an accessor's, leaving a fallback buffer with no bytes."""
    accessor = model["accessors"][accessor]
    view, source = model["bufferViews"][accessor["bufferView"]], model.view(data)
    packed = {**model["bufferViews"][source], "count": accessor["count"], "byteStride": stride}
    view["extensions"] = {"EXT_meshopt_compression": {**packed, **members}}
    del model["buffers"][view["buffer"]]["uri"]


@pytest.mark.parametrize("kind", ["u2", "u4"])
@pytest.mark.parametrize("mode", ["TRIANGLES", "INDICES"])
def test_meshopt_data_is_decoded(model, mode, kind):
    meshopt = pytest.importorskip("meshoptimizer")
    pack(model, 0, meshopt.encode_vertex_buffer(np.float32(TRIANGLE)), 12, mode="ATTRIBUTES")
    encode = meshopt.encode_index_buffer if mode == "TRIANGLES" else meshopt.encode_index_sequence
    indices = model.primitive["indices"] = model.accessor([0, 1, 2], kind)
    pack(model, indices, encode(np.uint32([0, 1, 2]), 3, 3), int(kind[1]), mode=mode)
    close(model.vertices(), TRIANGLE)
    assert model.component(Surface).geometry.indices.tolist() == [[0, 1, 2]]


def test_meshopt_filters_are_undone(model):
    encode = pytest.importorskip("meshoptimizer").encode_vertex_buffer

    def filtered(accessor, stored, name):
        pack(model, accessor, encode(stored), stored[0].nbytes, mode="ATTRIBUTES", filter=name)

    # A mantissa of 12 under an exponent of -2.
    filtered(0, np.uint32(TRIANGLE * 12) | np.uint32(0xFE000000), "EXPONENTIAL")
    normals = model.accessor(np.zeros((3, 4)), "i1", normalized=True)
    model["accessors"][normals]["type"], model["bufferViews"][-1]["byteStride"] = "VEC3", 4
    model.attributes["NORMAL"] = normals
    filtered(normals, np.int8([(127, 0, 127, 0), (0, 127, 127, 0), (0, 0, 127, 0)]), "OCTAHEDRAL")
    close(model.vertices(), 3 * TRIANGLE)
    close(model.component(Surface).geometry.normals, np.eye(3), 0.01)
    model.animate({"node": 0, "path": "rotation"}, np.zeros((2, 4)))
    model["accessors"][-1].update(componentType=5122, normalized=True)
    filtered(-1, np.int16([(0, 0, 32767, 32767)] * 2), "QUATERNION")
    close(model.value("rotation"), QUARTER_TURN, 1e-4)


def test_an_unknown_required_extension_is_refused_by_name(model):
    model["extensionsRequired"] = ["EXT_unheard_of"]
    with pytest.raises(EngineError, match="requires EXT_unheard_of"):
        model.read()


def test_a_required_texture_extension_only_warns(model):
    model["extensionsRequired"] = ["KHR_texture_basisu"]
    with pytest.warns(EngineWarning, match="KHR_texture_basisu"):
        close(model.vertices(), TRIANGLE)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("nodes", {"mesh": 1}, r"nodes\[0\].mesh is 1, which is out of range"),
        ("nodes", {"mesh": -1}, r"nodes\[0\].mesh is -1, which is out of range"),
        ("nodes", {"children": [0]}, r"nodes\[0\] .* cycle"),
        ("accessors", {"count": 4}, r"accessors\[0\] ends at byte 48, past the 36"),
        ("bufferViews", {"byteOffset": 4}, r"bufferViews\[0\] ends at byte 40, past the 36"),
        ("buffers", {"uri": "absent.bin"}, r"buffers\[0\] is missing.*absent.bin"),
        ("buffers", {"uri": None}, r"buffers\[0\] is missing"),
    ],
)
def test_a_fault_names_its_element(model, kind, change, message):
    model[kind][0].update(change)
    with pytest.raises(EngineError, match=f"model.gltf: {message}"):
        model.read()


def test_a_vertex_index_out_of_range_names_its_primitive(model):
    model.primitive["indices"] = model.accessor([0, 1, 3], "u2")
    with pytest.raises(EngineError, match=r"primitives\[0\] has 3 in indices"):
        model.read()


def test_a_buffer_outside_the_folder_needs_permission(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "data.bin").write_bytes(np.float32(2 * TRIANGLE).tobytes())
    model = Model(tmp_path / "inner")
    model["buffers"][0]["uri"] = "../data.bin"
    with pytest.raises(EngineError, match=r"buffers\[0\] .* outside the model's folder"):
        model.read()
    scene = Scene()
    scene.place(model.read(allow_outside=True))
    close(scene.vertices(scene.find("shape")), 2 * TRIANGLE)


def test_a_missing_texture_only_warns(model):
    model.texture()
    assert model.component(Material).texture is not None
    model["images"][0]["uri"] = "absent.png"
    with pytest.warns(EngineWarning, match=r"images\[0\].*absent.png"):
        assert model.component(Material).texture is None


def slots(value):
    """Every (container, key) in some JSON."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def test_damaged_json_gives_an_asset_or_an_engine_error(model):
    model.morph()
    model.skin()
    model.texture(offset=[0, 1], rotation=1)
    model.light(type="spot", range=3, intensity=2, spot={"outerConeAngle": 1})
    model.node["camera"] = model.add("cameras", type="perspective", perspective={"yfov": 1})
    model.add("nodes", matrix=[2, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1], children=[1, 2])
    model.update(scene=0, scenes=[{"nodes": [0, 3, 4]}])
    model.animate({"node": 0, "path": "weights"}, [0, 0, 1, 1])
    model.animate({"node": 2, "path": "rotation"}, [(0, 0, 0, 1), QUARTER_TURN])
    model.animate("/cameras/0/perspective/yfov", [1, 2])
    junk = [None, True, -1, 0, 1, 2, 7, 0.5, 1e38, 10**400, np.nan, "", "\0", "\ud800", [], [0], {}]
    chance, outcomes = random.Random(6), set()
    for _ in range(400):
        damaged = copy.deepcopy(dict(model))
        for owner, key in chance.sample(list(slots(damaged)), 2):
            owner[key] = chance.choice(junk)
        model.path.write_text(json.dumps(damaged))
        with warnings.catch_warnings(action="ignore", category=EngineWarning):
            try:
                outcomes.add(type(read(model.path)))
            except EngineError:
                outcomes.add(EngineError)
    assert outcomes == {Asset, EngineError}


@pytest.mark.filterwarnings("ignore:.*may be cut short")
def test_damaged_binary_files_give_sound_geometry_or_an_engine_error(model):
    model.morph()
    model.skin()
    model.primitive["indices"] = model.accessor([0, 1, 2], "u2")
    binary = b""
    for view, buffer in zip(model["bufferViews"], model["buffers"], strict=True):
        view.update(buffer=0, byteOffset=len(binary))
        binary += base64.b64decode(buffer["uri"].partition(",")[2])
    text = json.dumps({**model, "buffers": [{"byteLength": len(binary)}]}).encode()
    chunks = (np.uint32(len(text)), b"JSON", text, np.uint32(len(binary)), b"BIN\0", binary)
    body = b"".join(part if isinstance(part, bytes) else part.tobytes() for part in chunks)
    whole = b"glTF" + np.uint32([2, 12 + len(body)]).tobytes() + body
    places = [*range(20), *range(len(whole) - len(binary) - 8, len(whole) - 1)]
    damaged = [whole[:at] + b"\xff\xff" + whole[at + 2 :] for at in places]
    path, played = model.path.with_suffix(".glb"), 0
    for data in damaged + [whole[:at] for at in places[:40]]:
        path.write_bytes(data)
        try:
            nodes = read(path).nodes
        except EngineError:
            continue
        played += 1
        geometry = next(c.geometry for c in nodes[0].components if isinstance(c, Surface))
        assert geometry.indices.max() < 3
        assert geometry.joints.max() < 2
        assert np.isfinite([geometry.positions, *geometry.morphs.positions]).all()
        close(geometry.weights.sum(axis=1), 1)
    assert 0 < played < len(damaged)


def test_a_huge_count_without_data_is_refused(model):
    model["accessors"][0].update(bufferView=None, count=10**12)
    with pytest.raises(EngineError, match=r"accessors\[0\]: .* over the limit"):
        model.read()


def test_instances_share_a_mesh_and_its_animated_material(model):
    shifts = model.accessor([(5, 0, 0), (0, 7, 0)])
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": shifts}}}
    model.primitive["material"] = model.add("materials")
    model.animate("/materials/0/pbrMetallicRoughness/roughnessFactor", [0, 1])
    _, first, second = model.read().nodes
    assert first.components[1:] == second.components[1:]
    scene = model.at(0.5)
    copies = sorted(scene.entities)[-2:]
    close([scene.vertices(each)[0] for each in copies], [(5, 0, 0), (0, 7, 0)])
    close([scene.get(each, "roughness") for each in copies], 0.25)


def test_visibility_is_a_switch_above_the_node(model):
    model.node["extensions"] = {"KHR_node_visibility": {"visible": False}}
    assert model.component(Switch).choice == -1
    model.animate("/nodes/0/extensions/KHR_node_visibility/visible", [0, 1], "STEP", (0, 1))
    gate, shape = model.read().nodes
    ((node, attribute, curve),) = model.read().clips[0].channels
    assert (gate.index, shape.parent, node, attribute) == (None, 0, 0, "choice")
    assert curve([0.5, 1]).tolist() == [-1, 0]


def test_single_weights_keep_their_own_times_and_interpolations(model):
    model.morph()
    model.animate("/nodes/0/weights/0", [0, 0, 0, 0, 1, 0], "CUBICSPLINE")
    model.animate("/nodes/0/weights/1", [0.2, 0.9], "STEP", (0.25, 1))
    close(model.value("weights", 0.5), (5 / 32, 0.2))
    close(model.value("weights", 1.5), (27 / 32, 0.9))


def test_an_unknown_pointer_is_warned_of_and_listed(model):
    model.primitive["material"] = model.add("materials")
    model.animate("/materials/0/normalTexture/scale", [0, 1])
    with pytest.warns(EngineWarning, match="normalTexture/scale"):
        assert "normalTexture/scale" in model.read().skipped[0]


def test_the_meshopt_colour_filter_is_undone(model):
    encode = pytest.importorskip("meshoptimizer").encode_vertex_buffer
    colors = model.attributes["COLOR_0"] = model.accessor(np.zeros((3, 4)), "u1", normalized=True)
    # Y 100, Co 50 and Cg -20 are red 170, green 80 and blue 70.
    stored = np.uint8([(100, 50, 256 - 20, 255)] * 3)
    pack(model, colors, encode(stored, 3, 4), 4, mode="ATTRIBUTES", filter="COLOR")
    close(model.component(Surface).geometry.colors[0], [*srgb(np.divide((170, 80, 70), 255)), 1])


def test_a_missing_decoder_names_the_extra(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "meshoptimizer", None)
    pack(model, 0, b"data", 12, mode="ATTRIBUTES")
    with pytest.raises(EngineError, match=r'pip install "\.\[compressed\]"'):
        model.read()


def test_keys_before_time_zero_are_reported_and_the_rest_keep_their_times(model):
    keys = [(0, 0, 0), (2, 0, 0), (6, 0, 0)]
    model.animate({"node": 0, "path": "translation"}, keys, times=(-1.5, 0, 1))
    with pytest.warns(EngineWarning, match=r"animations\[0\] has negative key times.* 1\.5 s"):
        close(model.value("translation", 0.5), (4, 0, 0))
