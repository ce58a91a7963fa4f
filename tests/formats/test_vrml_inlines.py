"""What a world takes in from elsewhere, and what a fault there costs."""

import base64
import gzip
import io
import random
import re
from urllib.parse import quote

import pytest
from PIL import Image

from engine import EngineWarning, load, read
from engine.limits import OverLimit
from tests.damage import assert_handled, seeds_of

HEADER = "#VRML V2.0 utf8\n"
PART = f"{HEADER}DEF Part Transform {{ translation 1 2 3 }}"
LIFT = """DEF Lift Transform {} DEF C TimeSensor { cycleInterval 2 loop TRUE }
DEF P PositionInterpolator { key [0 1] keyValue [0 0 0, 0 4 0] }
ROUTE C.fraction_changed TO P.set_fraction ROUTE P.value_changed TO Lift.set_translation
"""


@pytest.fixture
def write(tmp_path):
    def run(body, name="world.wrl"):
        (tmp_path / name).write_text(HEADER + body)
        return tmp_path / name

    return run


def data_url(data):
    return f"data:model/vrml;base64,{base64.b64encode(data).decode()}"


def names(asset):
    return [node.name for node in asset.nodes if node.name]


URLS = {
    "base64": data_url(PART.encode()),
    "gzip": data_url(gzip.compress(PART.encode())),
    "escaped": f"DATA:model/vrml,{quote(PART)}",
    "plain": f"data:model/x3d+vrml,{PART}",
    "xml": "data:,<X3D><Scene><Transform DEF='Part' translation='1 2 3'/></Scene></X3D>",
    "neighbour": data_url(f'{HEADER}Inline {{ url "part.wrl" }}'.encode()),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", URLS)
def test_an_inline_reads_a_data_url(write, kind):
    write(PART, "part.wrl")
    asset = read(write(f'Inline {{ url "{URLS[kind]}" }}'))
    (part,) = (node for node in asset.nodes if node.name and node.name.endswith("/Part"))
    assert part.components[0].translation.tolist() == [1, 2, 3]


@pytest.mark.filterwarnings("error")
def test_externprotos_and_textures_read_data_urls(write):
    Image.new("RGB", (1, 1), (1, 2, 3)).save(picture := io.BytesIO(), "PNG")
    look = f'Appearance {{ texture ImageTexture {{ url "{data_url(picture.getvalue())}" }} }}'
    shape = f"Shape {{ geometry Box {{}} appearance {look} }}"
    library = f"{HEADER}PROTO A [] {{ Group {{}} }} PROTO B [] {{ {shape} }}"
    asset = read(write(f'EXTERNPROTO B [] "{data_url(library.encode())}#B" B {{}}'))
    assert asset.nodes[0].components[1].texture.pixels.tolist() == [[[1, 2, 3, 255]]]


def test_data_urls_unpack_within_one_limit(write):
    urls = [data_url(gzip.compress(PART.encode().ljust(size))) for size in (3000, 3001)]
    path = write("".join(f'Inline {{ url "{url}" }}' for url in urls))
    assert len(names(read(path, limits={"unpacked_bytes": 6001}))) == 2
    with pytest.raises(OverLimit, match=r"world\.wrl, line 2: the size of data URLs"):
        read(path, limits={"unpacked_bytes": 6000})


FAULTS = [
    ("gone.wrl", "", "'gone.wrl' is missing"),
    ("bad.wrl", "Group { children [", r"bad\.wrl, line 5.*cut short"),
    ("bad.wrl", "DEF A Group { children USE A }", r"bad\.wrl, line 5: Group .* contains itself"),
    ("bad.wrl", "PROTO Q [] { Group { children Q {} } } Q {}", "PROTO Q contains itself"),
    ("world.wrl", "", r"world\.wrl contains itself"),
    ("data:model/vrml;base64,A", "", "a data URL cannot be decoded"),
    ("data:,Group {", "", r"\(data URL\), line 1.*cut short"),
]


@pytest.mark.parametrize(("url", "fault", "cause"), FAULTS)
def test_a_bad_inline_costs_only_itself(write, url, fault, cause):
    write(LIFT + fault, "bad.wrl")
    write(PART, "part.wrl")
    path = write(f'Inline {{ url "{url}" }} DEF Good Inline {{ url "part.wrl" }} {LIFT}')
    with pytest.warns(EngineWarning, match=rf"world\.wrl, line 2: an Inline is skipped: .*{cause}"):
        asset = read(path)
    assert (names(asset), len(asset.skipped)) == (["Good", "Good/Part", "Lift"], 1)
    assert [name for name, *_ in asset.wiring.sensors] == ["C"]
    assert len(asset.wiring.channels) == 1


@pytest.mark.parametrize(("url", "fault", "cause"), FAULTS)
def test_the_next_url_stands_in_for_a_bad_one(write, url, fault, cause):
    write(LIFT + fault, "bad.wrl")
    write(PART, "part.wrl")
    asset = read(write(f'Inline {{ url ["{url}" "part.wrl"] }}'))
    assert (names(asset), asset.skipped) == (["Inline1/Part"], ())


def test_files_that_inline_each_other_are_each_shown_once(write):
    write(f'{LIFT} Inline {{ url "world.wrl" }}', "other.wrl")
    with pytest.warns(EngineWarning, match=r"other\.wrl, line 5: .*world\.wrl contains itself"):
        scene = load(write('DEF Other Inline { url "other.wrl" }'))
    scene.seek(1)
    assert scene.get(scene.find("Other/Lift"), "translation")[1] == 2


def test_an_inline_whose_scales_overflow_leaves_a_sound_world(write):
    write("Transform { scale 1e10 1 1 children " * 40 + "Group {}" + "}" * 40, "bad.wrl")
    (message,) = assert_handled(write(f'Inline {{ url "bad.wrl" }} {LIFT}'))
    assert re.match(r"bad\.wrl, line 2: the scales .* part of an Inline is skipped", message)


@pytest.mark.filterwarnings("ignore::engine.errors.EngineWarning")
@pytest.mark.parametrize("seed", [*seeds_of("vrml"), *seeds_of("x3d")], ids=lambda seed: seed.name)
def test_no_damage_to_an_inline_costs_the_world(write, tmp_path, seed):
    chance, words = random.Random(3), re.split(r"([\w.]+)", seed.read_text())
    path = write(f'Inline {{ url "{seed.name}" }} {LIFT}')
    for _ in range(40):
        changed = words.copy()
        word = chance.choice([chance.choice(words), "-1", "1e38", "1e-320"])
        changed[chance.randrange(1, len(words), 2)] = word
        (tmp_path / seed.name).write_text("".join(changed))
        assert "Lift" in names(read(path))
