"""Names come from files, so they must not act as formulas, markup or terminal codes."""

import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

SEED = Path(__file__).parents[1] / "seeds" / "gltf" / "skin.gltf"
NAME = '=cmd|"/c calc"!A1 <script>alert(1)</script> --> $x^$ \x1b[2J\x07\x9b'


@pytest.fixture
def file(tmp_path):
    model = json.loads(SEED.read_text())
    for each in (*model["nodes"], *model["animations"]):
        each["name"] = NAME
    model["extensionsUsed"].append(NAME)
    (tmp_path / "model.gltf").write_text(json.dumps(model))
    return tmp_path / "model.gltf"


def test_csv_holds_no_formula(keyframe, file):
    rows = list(
        csv.DictReader(io.StringIO(keyframe("sample", file, "--at", 0, "--format", "csv")[1]))
    )
    assert {row["name"][:5] for row in rows} == {"", "'=cmd"}


def test_svg_holds_no_markup(keyframe, file, tmp_path):
    assert keyframe("plot", file, "-o", tmp_path / "plot.svg")[0] == 0
    tags = {
        element.tag.rpartition("}")[2]
        for element in ElementTree.parse(tmp_path / "plot.svg").iter()
    }
    assert "path" in tags
    assert "script" not in tags


@pytest.mark.parametrize(
    "command",
    [
        ["info"],
        ["check", "--max-speed", 0.01],
        ["sample", "--at", 0, "--format", "csv"],
        ["info", "--clip", "x"],
    ],
)
def test_the_terminal_gets_no_control_characters(keyframe, file, command):
    _, output, messages = keyframe(command[0], file, *command[1:])
    assert "=cmd" in output + messages
    assert (output + messages).replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        (["--fps", "1e9"], "frames"),
        (["--size", "9000x9000"], "output_pixels"),
        (["--limit", "frames=9"], "frames"),
    ],
)
def test_output_past_a_limit_is_refused(keyframe, tmp_path, flags, name):
    status, _, messages = keyframe("render", "spline_ball", "-o", tmp_path / "ball.gif", *flags)
    assert (status, f"--limit {name}=N" in messages, list(tmp_path.iterdir())) == (2, True, [])
