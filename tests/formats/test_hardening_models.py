"""glTF, BVH and pose logs: damaged, saved in other ways, hostile, and pointing elsewhere."""

import gzip
import json
import os
import random
import re
import socket
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from engine import EngineError, EngineWarning, Material, load, read
from engine.formats.gltf.compression import draco_counts
from engine.formats.gltf.elements import Element
from engine.limits import DEFAULTS, OverLimit
from tests.damage import assert_handled, run_capped, seeds_of
from tests.files import each_irregular_file, make_link
from tests.formats.test_gltf_features import TRIANGLE, Model, pack

SEEDS = {
    seed.name: seed
    for name in ("gltf", "fbx_binary", "fbx_text", "bvh", "npz", "poses")
    for seed in seeds_of(name)
}
TEXTS = ("skin.gltf", "arm.bvh", "quaternions.csv", "dates.csv", "tum.csv")
NUMBER = re.compile(rb"-?\d+(?:\.\d+)?")
EXTREMES = b"0 -1 1e15 -1e29 9e35 1e308 1e-30 1e-320 4294967295 99999999999999999999 nan".split()


def saved(folder, name, data):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


def outcome(path, **options):
    scene = load(path, **options)
    scene.seek(0.4 * scene.duration)
    names = [node.name for node in read(path, **options).nodes]
    return names, scene.duration, scene.world_matrices().tolist()


def chain(joints, channels="0", motion="Frames: 1\nFrame Time: 1\n"):
    joint = f"JOINT j {{ OFFSET 0 1 0 CHANNELS {channels}\n"
    return f"HIERARCHY\nROOT r {{\n{joint * joints}{'}' * (joints + 1)}\nMOTION\n{motion}"


@pytest.mark.parametrize("name", SEEDS)
def test_a_mutated_file_opens_or_is_refused_by_name(tmp_path, name):
    chance, seed = random.Random(name), SEEDS[name].read_bytes()
    numbers = list(NUMBER.finditer(seed))
    for trial in range(40):
        start, end = chance.choice(numbers).span()
        data = bytearray(seed)
        if trial % 2 and not name.endswith(".glb"):
            data[start:end] = chance.choice(EXTREMES)
        else:
            at = chance.randrange(len(data))
            data[at : at + 2] = chance.randbytes(2)
        assert_handled(saved(tmp_path, name, data))


@pytest.mark.parametrize(
    "name", ["skin.gltf", "skin.glb", "arm.bvh", "arm.bvh.gz", "version_1.npz"]
)
def test_a_file_cut_short_is_named(tmp_path, name):
    data = SEEDS[name.removesuffix(".gz")].read_bytes().rstrip()
    data = gzip.compress(data) if name.endswith(".gz") else data
    # Within its last number, a BVH file cut short is still a whole one.
    for end in range(0, len(data) - 3, len(data) // 40):
        assert any(name in each for each in assert_handled(saved(tmp_path, name, data[:end])))


@pytest.mark.parametrize("name", ["cut.csv", "cut.bvh"])
def test_a_last_row_cut_anywhere_is_named_when_decimals_are_fixed(tmp_path, name):
    rows = "".join(f"{n}.000 1.250 2.500 -13.125\n" for n in range(9))
    head = chain(2, "2 Xrotation Yrotation", "Frames: 9\nFrame Time: 1\n")
    text = (head if name == "cut.bvh" else "t x y z\n") + rows
    assert assert_handled(saved(tmp_path, name, text[:-1])) == []
    for lost in range(2, 26):
        assert any(name in each for each in assert_handled(saved(tmp_path, name, text[:-lost])))


def test_a_buffer_shorter_than_declared_is_named(tmp_path):
    model = Model(tmp_path)
    model["buffers"][0]["byteLength"] += 100
    with pytest.warns(EngineWarning, match=r"model.gltf: buffers\[0\] may be cut short"):
        model.read()


def test_scales_that_multiply_past_float32_are_refused(tmp_path):
    text = chain(3, "1 Xscale", "Frames: 1\nFrame Time: 1\n1e15 1e15 1e15")
    with pytest.raises(EngineError, match=r"big.bvh: the node 'j' is too large"):
        read(saved(tmp_path, "big.bvh", text))
    model = Model(tmp_path)
    model.add("nodes", scale=[1e30] * 3, children=[0])
    model.animate({"node": 0, "path": "translation"}, [(0, 0, 0), (1e30, 0, 0)])
    with pytest.raises(EngineError, match=r"model.gltf: the node 'shape' is too large"):
        model.read()


@pytest.mark.parametrize("interpolation", ["LINEAR", "CUBICSPLINE"])
@pytest.mark.parametrize("times", [(0, 1e-44), (0, 1e-20), (0, 1e35), (-1e35, 0)])
@pytest.mark.parametrize("path", ["translation", "rotation", "weights"])
def test_extreme_key_times_are_handled(tmp_path, interpolation, times, path):
    model = Model(tmp_path)
    model.morph()
    shape = (2 if interpolation == "LINEAR" else 6, {"translation": 3, "rotation": 4}.get(path, 2))
    values = np.random.default_rng(0).uniform(-1e6, 1e6, shape)
    model.animate({"node": 0, "path": path}, values, interpolation, times)
    assert_handled(saved(tmp_path, "model.gltf", json.dumps(model)))


@pytest.mark.parametrize("step", ["1e-320", "1e-40", "1e-12"])
@pytest.mark.parametrize("value", ["1", "9e29"])
def test_extreme_stamps_are_handled(tmp_path, step, value):
    text = f"t,x,y,z,rx\n0,0,0,0,0\n{step},{value},1,1,{value}\n1,2,-{value},2,20\n2,3,3,3,30\n"
    assert_handled(saved(tmp_path, "log.csv", text))


def accented(name):
    text = SEEDS[name].read_text()
    if name.endswith(".gltf"):
        return json.dumps(json.loads(text), indent=1).replace('"a"', '"épaule"')
    return text.replace("arm", "épaule") if name.endswith(".bvh") else f"# déjà\n{text}"


@pytest.mark.parametrize("name", TEXTS)
def test_how_a_file_is_saved_changes_nothing(tmp_path, name):
    text = accented(name)
    expected = outcome(saved(tmp_path, name, text))
    forms = [text.replace("\n", end) for end in ("\r\n", "\r", "\n\n \n")] + [f"\n\n{text}\n\n"]
    forms += [text.encode(each) for each in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")]
    for form in forms:
        assert outcome(saved(tmp_path, name, form)) == expected
    (folder := tmp_path / "mes données").mkdir()
    assert outcome(saved(folder, f"à b {name.upper()}", text)) == expected
    assert outcome(saved(folder, f"{name}.GZ", gzip.compress(text.encode()))) == expected


def test_a_gzipped_capture_keeps_its_clip_name(tmp_path):
    path = saved(tmp_path, "walk.bvh.gz", gzip.compress(SEEDS["arm.bvh"].read_bytes()))
    assert read(path).clips[0].name == "walk"


def test_the_locale_changes_nothing(tmp_path):
    paths = [saved(tmp_path, name, accented(name)) for name in TEXTS]
    program = (
        "import engine, json, locale, sys; locale.setlocale(locale.LC_ALL, '')\n"
        "assets = map(engine.read, sys.argv[1:])\n"
        "print(json.dumps([([n.name for n in a.nodes], a.clips[0].duration) for a in assets]))"
    )
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output(
        [sys.executable, "-c", program, *paths], env=os.environ | ascii_only
    )
    assert json.loads(printed) == [list(outcome(path)[:2]) for path in paths]


@pytest.mark.parametrize("uri", ["My Maps\\é.png", "my maps/É.PNG", "My%20Maps/%C3%A9.png"])
def test_a_texture_is_found_however_it_is_spelled(tmp_path, uri):
    model = Model(tmp_path)
    model.texture()
    (tmp_path / "My Maps").mkdir()
    Image.new("RGB", (1, 1), "blue").save(tmp_path / "My Maps" / "é.png")
    model["images"][0]["uri"] = uri
    (material,) = (c for c in model.read().nodes[0].components if isinstance(c, Material))
    assert material.texture.pixels.tolist() == [[[0, 0, 255, 255]]]


def test_angles_can_be_declared_radians(tmp_path):
    path = saved(tmp_path, "log.csv", "t,roll,pitch,yaw\n0,0,0,0\n1,0,0,1\n")
    with pytest.raises(EngineError, match="--angle-unit radians"):
        read(path)
    for options, angle in (
        ({"angle_unit": "radians"}, 1),
        ({"angle_unit": "radians", "columns": "t,rx,ry,rz"}, 1),
        ({"angle_unit": "degrees"}, np.pi / 180),
    ):
        (channel,) = read(path, **options).clips[0].channels
        assert np.allclose(channel.curve(1), (0, 0, np.sin(angle / 2), np.cos(angle / 2)))
    with pytest.raises(EngineError, match="did you mean 'radians'"):
        read(path, angle_unit="radian")
    with pytest.warns(EngineWarning, match="--angle-unit is unused"):
        read(SEEDS["tum.csv"], angle_unit="radians")
    with pytest.warns(EngineWarning, match="the header gives another unit"):
        read(saved(tmp_path, "log.csv", "t,yaw [deg]\n0,0\n1,1\n"), angle_unit="radians")


def with_draco(model, data):
    packed = {"bufferView": model.view(data), "attributes": {"POSITION": 0}}
    model.primitive["extensions"] = {"KHR_draco_mesh_compression": packed}


def with_instances(model, count):
    places = model.add("accessors", componentType=5126, type="VEC3", count=count)
    model.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}}


def with_picture(model, side):
    model.texture()
    data = bytearray((model.path.parent / "red.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    saved(model.path.parent, "red.png", data)


def with_meshopt(model, count):
    pack(model, 0, bytes(64), 256, mode="ATTRIBUTES")
    model["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = count


def bomb():
    return gzip.compress(b" " * 2**20) * 2000


HOSTILE = {
    "gzip.gltf.gz": ("unpacked_bytes", lambda _: bomb()),
    "gzip.bvh.gz": ("unpacked_bytes", lambda _: bomb()),
    "gzip.csv.gz": ("unpacked_bytes", lambda _: bomb()),
    "meshopt.gltf": ("unpacked_bytes", lambda model: with_meshopt(model, 10**7)),
    "draco.gltf": (
        "elements",
        lambda model: with_draco(model, b"DRACO\2\2\1\1\0\0\0\3\xff\xff\xff\x7f" + bytes(40)),
    ),
    "deep.gltf": ("depth", lambda _: '{"nodes":' + "[" * 10**6),
    "count.gltf": ("elements", lambda model: model["accessors"][0].update(count=10**12)),
    "nodes.gltf": ("entities", lambda _: '{"nodes":[' + "{}," * DEFAULTS["entities"] + "{}]}"),
    "instances.gltf": ("entities", lambda model: with_instances(model, 10**7)),
    "picture.gltf": ("image_pixels", lambda model: with_picture(model, 9000)),
    "joints.bvh": ("entities", lambda _: "HIERARCHY " + "ROOT a { } " * 1_000_001),
    "lines.bvh.gz": ("elements", lambda _: gzip.compress(b"1\n" * 10**6) * 21),
    "lines.csv.gz": ("elements", lambda _: gzip.compress(b"1\n" * 10**6) * 21),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_file_past_a_limit_is_refused_within_5_seconds_and_1_gigabyte(tmp_path, name):
    limit, build = HOSTILE[name]
    model = Model(tmp_path)
    path = saved(tmp_path, name, build(model) or json.dumps(model))
    result = run_capped("sample", path, "--at", "0")
    assert result.returncode == 2, result.stderr
    assert f"--limit {limit}=N" in result.stderr
    assert name in result.stderr


@pytest.mark.parametrize(
    ("name", "limit"),
    [(name, limit) for name in TEXTS[:3] for limit in ("unpacked_bytes", "elements")]
    + [("skin.gltf", limit) for limit in ("depth", "entities", "image_pixels")]
    + [("arm.bvh", "entities")],
)
def test_a_limit_can_be_lowered(tmp_path, name, limit):
    path = saved(tmp_path, f"{name}.gz", gzip.compress(SEEDS[name].read_bytes()))
    assert read(path, limits={limit: 10_000}).nodes
    with pytest.raises(OverLimit, match=f"{name}.*--limit {limit}=N"):
        read(path, limits={limit: 0})


def test_json_depth_ignores_text_and_can_be_raised(tmp_path):
    model = Model(tmp_path)
    model.node["name"] = '\\"[{' * 1000 + "\\"
    assert model.read().nodes[0].name == model.node["name"]
    model["extras"] = json.loads("[" * 300 + "]" * 300)
    with pytest.raises(OverLimit, match="depth"):
        model.read(limits={"depth": 300})
    assert model.read(limits={"depth": 301}).nodes


@pytest.mark.parametrize("in_order", [True, False])
@pytest.mark.parametrize("metadata", [True, False])
def test_draco_counts_are_read_before_decoding(in_order, metadata):
    encode = pytest.importorskip("DracoPy").encode
    for faces, count in ((np.array([[0, 1, 2]]), 1), (None, 0)):
        data = encode(TRIANGLE, faces, preserve_order=in_order, create_metadata=metadata)
        assert draco_counts(Element({}), memoryview(data)) == (3, count)


def assert_not_read(folder, uri, cause):
    model = Model(folder)
    model.texture()
    model["images"][0]["uri"] = uri
    with pytest.warns(EngineWarning, match=cause):
        model.read()
    model["buffers"][0]["uri"] = uri
    with pytest.raises(EngineError, match=cause):
        model.read(allow_outside=True)


@pytest.mark.parametrize("start", ["http://", "https://", "ftp://", "file:////", "//", "\\\\"])
def test_a_url_opens_no_connection(tmp_path, monkeypatch, start):
    calls = []
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *given, **_: calls.append(given))
    assert_not_read(tmp_path, f"{start}models.invalid/a", "only local files are read")
    assert not calls


@each_irregular_file
def test_only_regular_files_are_opened(tmp_path, make):
    for name in ("odd.gltf", "odd.bvh", "odd.csv"):
        make(tmp_path / name)
        with pytest.raises(EngineError, match="not a regular file"):
            read(tmp_path / name)
    assert_not_read(tmp_path, "odd.csv", "no regular file")


def test_a_link_does_not_bring_a_buffer_inside_the_folder(tmp_path):
    (folder := tmp_path / "model").mkdir()
    make_link(folder / "data.bin", saved(tmp_path, "private.bin", bytes(36)))
    model = Model(folder)
    model["buffers"][0]["uri"] = "data.bin"
    with pytest.raises(EngineError, match="outside the model's folder"):
        model.read()


def test_code_in_a_file_is_not_run(tmp_path):
    code = f"__import__('os').mkdir('{tmp_path / 'ran'}')"
    path = saved(tmp_path, "log.csv", f"t,x,y,z\n0,0,0,0\n1,{code},1,1\n2,2,2,2\n3,3,3,3\n")
    assert "line 3" in assert_handled(path)[0]
    assert (
        read(saved(tmp_path, "a.bvh", chain(0).replace(" r ", f" {code} "))).nodes[0].name == code
    )
    assert not (tmp_path / "ran").exists()
