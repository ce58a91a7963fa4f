"""Damaged, ordinary and hostile VRML, X3D and Unity files."""

import gzip
import locale
import random
import re
import socket
import struct
import subprocess
import zlib

import pytest
from PIL import Image

from engine import EngineError, load, read
from engine.formats.references import resolve
from engine.geometry.texture import texture_from
from engine.limits import OverLimit
from tests.damage import assert_handled, run_capped, seeds_of
from tests.files import each_irregular_file

pytestmark = pytest.mark.filterwarnings("ignore::engine.errors.EngineWarning")

SEEDS = [seed for name in ("vrml", "x3d", "unity") for seed in seeds_of(name)]
each_seed = pytest.mark.parametrize("seed", SEEDS, ids=lambda seed: seed.name)
VRML = "#VRML V2.0 utf8\n"
CLIP = "AnimationClip:\n  m_Events: []\n"
KEYS = "{m_Curve: [{time: 0, value: 3, inSlope: 0, outSlope: 0}]}"


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def x3d(body):
    return f"<X3D><Scene>{body}</Scene></X3D>"


def textured(url):
    return f'Shape {{ geometry Box {{}} appearance Appearance {{ texture ImageTexture {{ url "{url}" }} }} }}'  # noqa: E501


def floats(paths):
    entries = (f"  - {{curve: {KEYS}, attribute: a, path: {path}}}\n" for path in paths)
    return f"{CLIP}  m_FloatCurves:\n{''.join(entries)}"


@each_seed
def test_changed_words_give_a_scene_or_a_named_error(seed, tmp_path):
    chance, words = random.Random(1), re.split(r"([\w.]+)", seed.read_text())
    numbers = [at for at, word in enumerate(words) if re.fullmatch(r"[\d.]+", word)]
    for _ in range(25):
        changed = words.copy()
        changed[chance.choice(numbers)] = chance.choice(["0", "-1", "1e38", "1e308", "1e-320", "9"])
        if chance.random() < 0.4:
            changed[chance.randrange(len(words))] = chance.choice(words)
        assert_handled(write(tmp_path / seed.name, "".join(changed)))


@each_seed
def test_a_file_cut_short_is_named(seed, tmp_path):
    text = seed.read_text().rstrip()
    for cut in [0, 15, *random.Random(2).sample(range(len(text)), 40)]:
        start = text[:cut]
        if seed.suffix == ".wrl" and cut > 15 and start.count("{") == start.count("}"):
            continue  # Perhaps a whole world.
        messages = assert_handled(write(tmp_path / seed.name, start))
        assert any(seed.name in message for message in messages), start


@pytest.mark.parametrize(("keys", "value"), [("0 1e308", 1), ("0 1e-320", 1), ("0 1", 1e38)])
def test_extreme_numbers_in_an_interpolator_still_play(keys, value, tmp_path):
    text = f"""{VRML}DEF T Transform {{}} DEF C TimeSensor {{ stopTime -1e300 }}
    DEF P SplinePositionInterpolator {{ key [{keys}] keyValue [0 0 0, 0 0 {value}] }}
    ROUTE C.fraction_changed TO P.set_fraction ROUTE P.value_changed TO T.translation"""
    assert_handled(path := write(tmp_path / "a.wrl", text))
    assert len(read(path).wiring.channels) == 1


def test_scales_that_multiply_past_any_float_are_refused(tmp_path):
    text = "Transform { scale 1e10 1 1 children " * 40 + "Group {}" + "}" * 40
    with pytest.raises(EngineError, match=r"a\.wrl, line 1: the scales"):
        read(write(tmp_path / "a.wrl", text))


def test_gzip_members_are_joined_and_a_cut_one_is_refused(tmp_path):
    data = b"".join(gzip.compress(part.encode()) for part in (VRML, "DEF A Gro", "up {}"))
    assert read(write(tmp_path / "a.wrz", data)).nodes[0].name == "A"
    with pytest.raises(EngineError, match=r"a\.wrz.*cut short"):
        read(write(tmp_path / "a.wrz", data[:-3]))


def outcome(path):
    scene = load(path, trigger=True)
    scene.seek(0.7)
    asset = read(path)
    return [node.name for node in asset.nodes], len(asset.skipped), scene.world_matrices().tolist()


def accented(seed):
    return re.sub(r"\b(T|leaf)\b", "Tür", seed.read_text())


@each_seed
def test_the_way_a_file_is_saved_changes_nothing(seed, tmp_path):
    text = accented(seed)
    expected = outcome(write(tmp_path / seed.name, text))
    assert any("Tür" in name for name in expected[0] if name)
    for data in (
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        "\n" * 5000 + text.replace("\n", "\n\n"),
        *(text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
    ):
        assert (
            outcome(write(tmp_path / "mes scènes" / f"Été 1{seed.suffix.upper()}", data))
            == expected
        )


@each_seed
@pytest.mark.parametrize("name", ["C", "de_DE.UTF-8"])
def test_the_locale_changes_nothing(seed, name, tmp_path):
    path = write(tmp_path / seed.name, accented(seed))
    expected, before = outcome(path), locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, name)
    except locale.Error:
        pytest.skip(f"the locale {name} is not installed")
    try:
        assert outcome(path) == expected
    finally:
        locale.setlocale(locale.LC_ALL, before)


@pytest.mark.parametrize(
    "url",
    [
        r"Maps\Café 1.png",
        "MAPS/CAFÉ 1.PNG",
        "Maps/Caf%C3%A9%201.png",
        "maps%5Ccaf%E9%201.png",
        "Maps/Cafe\u0301 1.png",
        r"C:\work\Maps\Café 1.png",
    ],
)
def test_a_texture_is_found_however_it_is_spelled(url, tmp_path):
    (tmp_path / "Maps").mkdir()
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / "Maps" / "Café 1.png")
    asset = read(write(tmp_path / "a.wrl", VRML + textured(url)))
    assert asset.nodes[0].components[1].texture.pixels.tolist() == [[[1, 2, 3, 255]]]


def png_header(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT")


def doubled(first, step, count):
    return VRML + first + "".join(step.format(n=n + 1, m=n) for n in range(count))


def used(count):
    return doubled("DEF G0 Group{}", "DEF G{n} Group{{children[USE G{m} USE G{m}]}}", count)


def instanced(count, body="Group{}"):
    step = "PROTO P{n}[]{{Group{{children[P{m}{{}} P{m}{{}}]}}}}"
    return doubled(f"PROTO P0[]{{{body}}}", step, count) + f"P{count}{{}}"


def extrusion(count):
    lists = f"spine [{'0 0 0 ' * count}] crossSection [{'0 0 ' * count}]"
    return f"Shape {{ geometry Extrusion {{ {lists} }} }}"


def laughs(count):
    lines = (f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(count))
    return f"{CLIP}  a0: &a0 [x]\n{''.join(lines)}"


def packed(start, piece, millions, end=""):
    middle = gzip.compress(piece.encode() * 1_000_000) * millions
    return gzip.compress(start.encode()) + middle + gzip.compress(end.encode())


HOSTILE = [
    ("unpacked_bytes", "bomb.wrz", lambda: packed(VRML, " ", 2000)),
    ("depth", "deep.x3d", lambda: x3d("<Group>" * 100_000)),
    ("entities", "protos.wrl", lambda: instanced(40)),
    ("entities", "flat.wrz", lambda: packed(VRML, "Group{}", 5)),
    ("elements", "sweep.wrl", lambda: VRML + extrusion(20_000)),
    ("image_pixels", "picture.wrl", lambda: VRML + textured("huge.png")),
    ("aliases", "laughs.anim", lambda: laughs(60)),
    ("depth", "deep.anim", lambda: f"{CLIP}  a: " + "[" * 100_000),
    ("entities", "wide.anim", lambda: floats(f"{n}{'/a' * 190}" for n in range(2000))),
]


@pytest.mark.parametrize(("limit", "name", "make"), HOSTILE, ids=[each[1] for each in HOSTILE])
def test_a_hostile_file_is_refused_within_a_gigabyte_and_five_seconds(limit, name, make, tmp_path):
    write(tmp_path / "huge.png", png_header(60_000))
    done = run_capped("sample", write(tmp_path / name, make()))
    assert done.returncode == 2, done.stderr
    assert name in done.stderr
    assert f"--limit {limit}=" in done.stderr


ADJUSTED = [
    ("unpacked_bytes", "a.wrz", gzip.compress(b"Group {}".ljust(5000)), 4999, 5000),
    ("unpacked_bytes", "a.anim", CLIP, len(CLIP) - 1, len(CLIP)),
    ("depth", "a.wrl", "Group { children " * 600 + "}" * 600, 599, 600),
    ("depth", "a.x3d", x3d("<Group>" * 600 + "</Group>" * 600), 599, 600),
    ("depth", "a.wrl", doubled("PROTO P0[]{Group{}}", "PROTO P{n}[]{{P{m}{{}}}}", 2000) + "P2000{}", 200, 2002),  # noqa: E501
    ("depth", "a.anim", floats(["a" + "/a" * 300]), 300, 301),
    ("entities", "a.wrl", used(6), 100, 1000),
    ("entities", "a.wrl", instanced(6), 100, 1000),
    ("entities", "a.x3d", x3d("<Group/>" * 50), 49, 60),
    ("entities", "a.anim", floats("abc"), 11, 12),
    ("elements", "a.wrl", extrusion(10), 599, 600),
    ("elements", "a.wrl", instanced(3, extrusion(10)), 4799, 4800),
    ("elements", "a.wrl", f"Coordinate {{ point [{'0 0 0, ' * 50}] }}", 49, 50),
    ("elements", "a.wrl", "Shape { geometry ElevationGrid { xDimension 4 zDimension 4 } }", 95, 96),
    ("elements", "a.wrl", 'Shape { geometry Text { string "abc" } }', 299, 300),
    ("image_pixels", "a.wrl", "PixelTexture { image 10 10 1 } " * 2, 199, 200),
    ("image_pixels", "a.wrl", textured("small.png"), 99, 100),
    ("aliases", "a.anim", laughs(1), 3, 4),
]  # fmt: skip


@pytest.mark.parametrize("case", ADJUSTED, ids=[f"{each[0]}-{each[1]}" for each in ADJUSTED])
def test_a_limit_can_be_moved_and_holds_inside_an_inline(case, tmp_path):
    limit, name, content, low, high = case
    Image.new("L", (10, 10)).save(tmp_path / "small.png")
    path = write(tmp_path / name, content)
    assert read(path, limits={limit: high}).nodes
    outer = write(tmp_path / "outer.wrl", f'{VRML}Inline {{ url "{name}" }}')
    for file in [path] if name.endswith(".anim") else [path, outer]:
        with pytest.raises(OverLimit, match=f"{file.name}.*--limit {limit}="):
            read(file, limits={limit: low})


def test_an_alias_stands_for_its_anchor(tmp_path):
    text = floats("ab").replace(KEYS, "*keys").replace("*keys", f"&keys {KEYS}", 1)
    scene = load(write(tmp_path / "a.anim", text))
    assert scene.get(scene.find("b"), "a") == 3


def test_urls_scripts_and_entities_open_nothing(tmp_path, monkeypatch):
    calls = []
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *given, **_: calls.append(given))
    monkeypatch.setattr(subprocess, "Popen", lambda *given, **_: calls.append(given))
    for start in ("http://", "https://", "ftp://", "file:////", "//"):
        url = f"{start}host.invalid/a"
        text = f'EXTERNPROTO P [] "{url}" P {{}} Inline {{ url "{url}" }} {textured(url)}'
        skipped = read(write(tmp_path / "a.wrl", f'{VRML}{text} Script {{ url "{url}" }}')).skipped
        assert sum("not fetched" in line for line in skipped) == 3
        assert any("not run" in line for line in skipped)
    secret = write(tmp_path / "secret.txt", "<Group DEF='Leaked'/>")
    entities = f'<!ENTITY a SYSTEM "{secret.as_uri()}"><!ENTITY b "Leaked">'
    doctype = f'<!DOCTYPE X3D SYSTEM "http://host.invalid/a.dtd" [{entities}]>'
    asset = read(write(tmp_path / "a.x3d", doctype + x3d("&a;<Group DEF='&b;'/>")))
    assert [node.name for node in asset.nodes if node.name] == ["&b;"]
    assert not calls


def test_a_yaml_tag_runs_nothing(tmp_path):
    made = tmp_path / "made"
    text = f"{floats('a')}  b: !!python/object/apply:os.mkdir ['{made}']\n"
    assert read(write(tmp_path / "a.anim", text)).clips
    assert not made.exists()


@each_irregular_file
def test_references_open_only_regular_files(make, tmp_path):
    make(tmp_path / "odd")
    assert resolve("odd", tmp_path) is None
    text = f'{VRML}EXTERNPROTO P [] "odd" P {{}} Inline {{ url "odd" }} {textured("odd")}'
    assert len(read(write(tmp_path / "a.wrl", text)).skipped) == 3
    with pytest.raises(EngineError, match="not a regular file"):
        texture_from(tmp_path / "odd")
