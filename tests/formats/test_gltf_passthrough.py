"""Editing a glTF file's animation leaves the rest of it as it was."""

import json
import struct

import numpy as np
import pytest

from engine import Clip, EngineWarning, Scene, export, read
from tests.formats.test_gltf_features import TRIANGLE, Model

TIMES = np.linspace(0, 2, 101)


@pytest.fixture
def model(tmp_path):
    model = Model(tmp_path)
    model.texture()
    model.morph()
    model["asset"] |= {"copyright": "© Somebody, CC BY", "extras": {"licence": [1, 2]}}
    model["materials"][0] |= {"name": "paint", "normalTexture": {"index": 0, "texCoord": 1}}
    model["meshes"][0]["extras"] = {"targetNames": ["smile", "frown"]}
    model.attributes["TEXCOORD_1"] = model.accessor(TRIANGLE[:, 1:])
    model.animate({"node": 0, "path": "translation"}, np.outer(TIMES, (1, 0, 0)), times=TIMES)
    model.animate("/materials/0/normalTexture/scale", [0, 1])
    model["animations"][0] |= {"name": "slide", "extras": {"take": 3}}
    model.node["extensions"] = {"OWN_points": {"accessor": model.accessor([7, 8, 9])}}
    model.path.write_text(json.dumps(model))
    return model


class Glb(dict):
    def __init__(self, path):
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        super().__init__(json.loads(data[20 : 20 + size]))
        self.buffer = data[28 + size :]

    def view(self, number):
        view = self["bufferViews"][number]
        return self.buffer[view.get("byteOffset", 0) :][: view["byteLength"]]

    def floats(self, number, width=1):
        accessor = self["accessors"][number]
        data, start = self.view(accessor["bufferView"]), accessor.get("byteOffset", 0)
        return np.frombuffer(data, "<f4", width * accessor["count"], start)


pytestmark = pytest.mark.filterwarnings("ignore:.*(normal textures|normalTexture|OWN_points)")


@pytest.mark.parametrize("edit", [{}, {"reduce": True}, {"reverse": True}, {"trim": (1, 2)}])
def test_only_the_animation_changes(model, tmp_path, edit):
    export(model.path, tmp_path / "out.glb", **edit)
    out = Glb(tmp_path / "out.glb")
    for key in ("asset", "materials", "meshes", "nodes", "textures"):
        assert out[key] == model[key]
    assert out.view(out["images"][0]["bufferView"]) == (tmp_path / "red.png").read_bytes()
    assert out.floats(model.attributes["TEXCOORD_1"], 2).tolist() == [0, 0, 0, 0, 1, 0]
    assert out.floats(model.node["extensions"]["OWN_points"]["accessor"]).tolist() == [7, 8, 9]
    (animation,) = out["animations"]
    assert (animation["name"], animation["extras"]) == ("slide", {"take": 3})
    targets = [channel["target"] for channel in animation["channels"]]
    assert targets == [channel["target"] for channel in model["animations"][0]["channels"]]
    # What the engine does not play is edited with the rest.
    ends = [1, 0] if "reverse" in edit else [0.5 * ("trim" in edit), 1]
    sampler = animation["samplers"][animation["channels"][1]["sampler"]]
    assert out.floats(sampler["output"])[[0, -1]].tolist() == ends


def test_reducing_never_makes_a_file_larger(model, tmp_path):
    files = [tmp_path / f"{name}.glb" for name in ("whole", "fewer", "again")]
    export(model.path, files[0])
    export(files[0], files[1], reduce=True)
    export(files[1], files[2], reduce=True)
    whole, fewer, again = (file.stat().st_size for file in files)
    assert whole - 1000 > fewer >= again


def test_a_new_clip_reaches_morph_targets_by_name(model, tmp_path):
    asset = read(model.path)
    still = np.zeros((2, len(asset.skeleton), 3))
    frown = Clip.from_frames(asset.skeleton, still, fps=1, name="sad", morphs={"frown": [0, 1]})
    export(asset.with_clips(frown), tmp_path / "out.glb")
    scene = Scene()
    scene.place(read(tmp_path / "out.glb"), clip="sad")
    scene.tick(0.25)
    assert np.allclose(scene.vertices(scene.find("shape")), TRIANGLE + np.array([0.5, 0, 0]))


def test_skin_weights_that_gltf_forbids_are_corrected_aloud(keyframe, tmp_path):
    model = Model(tmp_path)
    model.skin()
    model.path.write_text(json.dumps(model))
    assert "now sum to 1" in keyframe("convert", model.path, "-o", tmp_path / "out.glb")[2]
    weights = Glb(tmp_path / "out.glb").floats(model.attributes["WEIGHTS_0"], 4)
    assert weights[8:].tolist() == [0.5, 0.5, 0, 0]


def test_joining_a_file_to_itself_repeats_its_pointers(model, tmp_path):
    export(model.path, tmp_path / "out.glb", then=model.path)
    out = Glb(tmp_path / "out.glb")
    (animation,) = out["animations"]
    values = out.floats(animation["samplers"][animation["channels"][1]["sampler"]]["output"])
    assert (np.diff(values) < 0).any()


def test_a_scene_keeps_the_credit_of_its_files(model, tmp_path):
    export(model.path, tmp_path / "out.glb", wrap="loop")
    assert Glb(tmp_path / "out.glb")["asset"]["copyright"] == "© Somebody, CC BY"


def test_markers_are_not_dropped_silently(model, tmp_path):
    asset = read(model.path)
    asset.clip(0).markers = [(1, "half")]
    with pytest.warns(EngineWarning, match="markers of the clip 'slide'"):
        export(asset, tmp_path / "out.glb")
