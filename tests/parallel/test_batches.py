"""Many inputs in one command or call. Each output must be what that input gives alone."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import connection
from multiprocessing.context import SpawnProcess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine import EngineError, EngineWarning, Scene, check, export, load, read, render
from tests.display import ROOT, require_opengl

DATA = ROOT / "scenes" / "data"
FROM_A_NEIGHBOUR = """
from engine import *
import settings

def build(scene):
    scene.spawn(Box(), KeyframeTrack(translation=Curve([0, 1], [(0, 0, 0), (settings.X, 0, 0)])))
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


def log(name, speed=1):
    write(name, "t,x,y,z\n" + "".join(f"{t},{speed * t},0,0\n" for t in range(3)))


def speed_in(file):
    return np.loadtxt(file, delimiter=",", skiprows=1)[1, 1]


def files_in(folder):
    found = (file for file in Path(folder).rglob("*") if file.is_file())
    return sorted(file.relative_to(folder).as_posix() for file in found)


@pytest.fixture
def logs():
    for speed, name in enumerate(("a.csv", "b.csv", "deep/c.csv"), 1):
        log(f"logs/{name}", speed)


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize(
    "given",
    [["logs"], ["logs/**/*.csv"], ["logs/a.csv", "logs/[ab].csv", "./logs/b.csv", "logs/deep"]],
)
def test_files_folders_and_patterns_give_each_input_once(keyframe, given):
    write("logs/.hidden/d.csv", "")
    write("logs/notes.md", "")
    status, _, messages = keyframe("convert", *given, "-o", "out/{folder}/{name}.csv")
    assert (status, messages) == (0, "keyframe: 3 files: 3 done\n")
    assert files_in("out") == ["a.csv", "b.csv", "deep/c.csv"]
    assert [speed_in(f"out/{name}") for name in files_in("out")] == [1, 2, 3]


@pytest.mark.usefixtures("logs")
def test_bad_inputs_are_reported_and_the_rest_go_on(keyframe):
    write("logs/aa.bvh", "nonsense")
    write("raises.py", "def build(scene):\n    1 / 0")
    write("exits.py", "import sys\nsys.exit(3)")
    bad = ["raises.py", "exits.py", "gone.bvh", "none/*.bvh"]
    status, _, messages = keyframe("convert", *bad, "logs", "-o", "out/{name}.glb")
    *errors, summary = [x for x in messages.splitlines() if not x.startswith("keyframe:  ")]
    assert (status, summary) == (2, "keyframe: 8 files: 3 done, 5 failed")
    for name, line in zip([*bad, "aa.bvh"], errors, strict=True):
        assert line.startswith("keyframe: error: ")
        assert name in line
    assert files_in("out") == ["a.glb", "b.glb", "c.glb"]


@pytest.mark.usefixtures("logs")
def test_python_gives_an_outcome_for_each_input_and_warns_of_failures():
    write("logs/b.csv", "")
    with pytest.warns(EngineWarning, match=r"b\.csv"):
        a, b = export(sorted(Path("logs").glob("*.csv")), "{name}.glb")
    assert (Path(a.source), a.output, a.error) == (Path("logs/a.csv"), Path("a.glb"), None)
    assert "b.csv" in b.error
    assert not b.output.exists()


@pytest.mark.parametrize("other", ["two/a.csv", "one/a.txt", "two/A.csv"])
def test_two_inputs_never_write_one_output(keyframe, other):
    for name in ("one/a.csv", other, "one/b.csv"):
        log(name)
    status, _, messages = keyframe("convert", "*/*", "-o", "out/{name}.glb")
    assert (status, messages.count("would write"), files_in("out")) == (2, 2, ["b.glb"])
    assert keyframe("convert", "[ot][nw][eo]/*", "-o", "all/{folder}/{name}.{ext}.glb")[0] == 0
    assert len(files_in("all")) == 3


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize(("command", "output"), [("convert", "all.glb"), ("render", "all.gif")])
def test_many_inputs_need_a_name_in_the_output(keyframe, command, output):
    status, _, messages = keyframe(command, "logs", "-o", output)
    assert (status, "{name}" in messages, Path(output).exists()) == (2, True, False)


def test_no_output_replaces_a_file_that_others_read(keyframe):
    shutil.copy(DATA / "walker.glb", "hero.glb")
    log("hero.csv")
    log("a.csv")
    log("a-2.csv", 2)
    _, _, messages = keyframe("convert", "*.csv", "--onto", "hero.glb", "-o", "{name}.glb")
    assert "hero.csv: its output, hero.glb, is an input" in messages
    assert Path("hero.glb").read_bytes() == (DATA / "walker.glb").read_bytes()
    assert keyframe("convert", "a*.csv", "-o", "{name}-2.csv")[0] == 2
    assert speed_in("a-2.csv") == 2


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize("output", ["out/{name}.glb", "logs/out/{name}.glb"])
def test_a_rerun_skips_what_is_done_unless_its_input_has_changed(keyframe, output):
    keyframe("convert", "logs", "-o", output)
    a, b, c = (Path(output.format(name=name)) for name in "abc")
    a.write_bytes(b"kept")
    b.unlink()
    c.write_bytes(b"stale")
    os.utime(c, (0, 0))
    status, _, messages = keyframe("convert", "logs", "-o", output, "--skip-existing")
    assert (status, messages.splitlines()[-1]) == (0, "keyframe: 3 files: 2 done, 1 skipped")
    assert [file.read_bytes()[:4] for file in (a, b, c)] == [b"kept", b"glTF", b"glTF"]


def test_an_output_beside_its_input_is_never_written_again(keyframe):
    log("logs/a.csv")
    command = ("convert", "logs", "-o", "logs/{name}.glb", "--skip-existing")
    keyframe(*command)
    assert keyframe(*command)[2].endswith("1 file: 0 done, 1 skipped\n")
    # It may be the user's own, which only looks like an output.
    write("logs/a.glb", "mine")
    os.utime("logs/a.glb", (0, 0))
    assert (keyframe(*command)[0], Path("logs/a.glb").read_text()) == (2, "mine")


def test_inputs_in_the_folder_of_the_outputs_are_converted(keyframe):
    log("take [1]/day1/a.csv")
    log("take [1]/day2/b.csv")
    log("take [1]/c.csv")
    output = "take [1]/day1/{folder}_{name}.{ext}"
    assert keyframe("convert", "take [1]/*/*.csv", "-o", output, "take [1]/c.csv")[0] == 0
    assert files_in("take [1]/day1") == ["_c.csv", "a.csv", "day1_a.csv", "day2_b.csv"]


def test_the_limit_on_pixels_holds_for_the_size():
    with pytest.raises(EngineError, match="over the limit of 10;"):
        render("spline_ball", at=0, size=(4, 4), limits={"output_pixels": 10})


def test_one_output_is_skipped_too():
    log("a.csv")
    for function, name in ((export, "a.glb"), (render, "a.gif")):
        write(name, "kept")
        function("a.csv", name, skip_existing=True)
        assert Path(name).read_text() == "kept"


@pytest.mark.usefixtures("logs")
def test_a_folder_does_not_run_the_programs_in_it(keyframe):
    write("logs/tidy.py", "open('ran', 'w').close()")
    status, _, messages = keyframe("info", "logs")
    assert (status, "are not run" in messages, Path("ran").exists()) == (0, True, False)


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize("command", ["check", "info"])
def test_reports_are_those_of_each_file_alone(keyframe, command):
    files = [os.path.join("logs", name) for name in ("a.csv", "b.csv")]
    alone = [json.loads(keyframe(command, file, "--format", "json")[1]) for file in files]
    status, output, _ = keyframe(command, *files, "gone.csv", "--format", "json")
    assert status == 2
    assert json.loads(output) == [*alone, {"file": "gone.csv", "error": "gone.csv: no such file"}]
    lines = [line for file in files for line in keyframe(command, file)[1].splitlines()]
    assert list(filter(None, keyframe(command, *files)[1].splitlines())) == lines


@pytest.mark.usefixtures("logs")
def test_check_exits_1_on_a_finding_in_any_file(keyframe):
    assert [keyframe("check", "logs", "--max-speed", speed)[0] for speed in (2.5, 3.5)] == [1, 0]
    with ThreadPoolExecutor(2) as threads:
        outcomes = check("logs", max_speed=1.5, executor=threads)
    assert [bool(each.value) for each in outcomes] == [False, True, True]


def test_scenes_in_two_folders_import_their_own_neighbours():
    for x in (1, 2):
        write(f"s{x}/scene.py", FROM_A_NEIGHBOUR)
        write(f"s{x}/settings.py", f"X = {x}")
    export("s*/scene.py", "{folder}.csv", at=[0, 1])
    assert [speed_in("s1.csv"), speed_in("s2.csv")] == [1, 2]


def test_so_do_scenes_that_are_opened_one_by_one():
    for x in (1, 2, 1):
        write(f"s{x}/scene.py", FROM_A_NEIGHBOUR.replace("settings", "own_settings"))
        write(f"s{x}/own_settings.py", f"X = {x}")
        export(f"s{x}/scene.py", "a.csv", at=[0, 1])
        assert speed_in("a.csv") == x


def test_a_name_is_taken_as_it_is():
    names = ["100%d", "[a]", "take##2", "{ext}", "{name}"]
    for name in names:
        log(f"logs/{name}.csv")
    export("logs", "out/{name}.glb")
    assert files_in("out") == [f"{name}.glb" for name in names]


def test_a_batch_in_place_leaves_its_kept_originals_alone(keyframe):
    log("logs/a.csv")
    before = Path("logs/a.csv").read_bytes()
    for span in (":1.5", ":1"):
        keyframe("convert", "logs", "-o", "logs/{name}.csv", "--trim", span)
    assert files_in("logs") == ["a.csv", "a.original-2.csv", "a.original.csv"]
    assert Path("logs/a.original.csv").read_bytes() == before


def test_clips_are_named_by_their_names():
    clips = read(DATA / "walker.glb").clips[:2]
    export(clips, "{name}.npz")
    assert files_in(".") == sorted(f"{clip.name}.npz" for clip in clips)


def test_a_folder_is_merged_onto_a_character_when_the_output_is_one_file():
    Path("takes").mkdir()
    for name in ("one", "two"):
        export(DATA / "stroll.bvh", f"takes/{name}.bvh", trim=(0, 0.2))
    export("takes", "all.glb", onto=DATA / "walker.glb")
    assert [clip.name for clip in read("all.glb").clips[-2:]] == ["one", "two"]


@pytest.mark.usefixtures("logs")
def test_each_picture_of_a_batch_is_that_of_its_file_alone():
    require_opengl()
    render("logs/*.csv", "{name}.png", at=1, size=(32, 18))
    render("logs/*.csv", "{name}/%d.png", at=[1], size=(32, 18))
    for name in "ab":
        alone = render(f"logs/{name}.csv", at=1, size=(32, 18))[..., :3]
        for file in (f"{name}.png", f"{name}/0.png"):
            with Image.open(file) as picture:
                np.testing.assert_array_equal(picture, alone)


@pytest.mark.usefixtures("logs")
def test_there_is_one_progress_bar(keyframe, monkeypatch):
    require_opengl()
    monkeypatch.setattr("engine.progress.PATIENCE", 0)
    messages = keyframe("render", "logs", "-o", "{name}.gif", "--size", "16x16", "--fps", 2)[2]
    assert ("3/3" in messages, "frames" in messages) == (True, False)


@pytest.mark.usefixtures("logs")
@pytest.mark.parametrize("while_another_starts", [False, True])
def test_jobs_blame_the_file_that_ends_its_worker(keyframe, monkeypatch, while_another_starts):
    started, start = [], SpawnProcess.start

    def start_slowly(process):
        if while_another_starts and len(started) == 1:
            connection.wait([started[0].sentinel])
            time.sleep(0.3)  # For the pool to notice.
        started.append(process)
        start(process)

    monkeypatch.setattr(SpawnProcess, "start", start_slowly)
    write("fatal.py", "import os\nos._exit(9)")
    status, _, messages = keyframe("convert", "fatal.py", "logs", "-o", "o/{name}.csv", "--jobs", 2)
    assert status == 2
    assert "error: fatal.py: its worker died" in messages
    assert [speed_in(f"o/{name}") for name in files_in("o")] == [1, 2, 3]


@pytest.mark.filterwarnings("ignore:.*cannot carry backdrops")
def test_a_worker_with_another_disk_is_sent_what_files_refer_to(elsewhere):
    Image.new("RGB", (2, 2), "red").save("data/Red.png")
    shape = 'Shape { geometry Box {} appearance Appearance { texture ImageTexture { url "%s" } } }'
    write("data/parts/part.wrl", "#VRML V2.0 utf8\n" + shape % "../red.PNG")
    write("data/world.wrl", '#VRML V2.0 utf8\nInline { url "parts/part.wrl" }')
    write(
        "data/absolute.wrl", "#VRML V2.0 utf8\n" + shape % Path("data/Red.png").resolve().as_uri()
    )
    write("data/scene.py", FROM_A_NEIGHBOUR.replace("settings", "sent_settings"))
    write("data/sent_settings.py", "X = float(open('data/x.cfg').read())")
    write("data/x.cfg", "4")
    sources = ["data/world.wrl", Path("data/absolute.wrl").absolute(), "data/scene.py"]
    export(sources, "sent/{name}.glb", executor=elsewhere)
    export(sources, "alone/{name}.glb")
    assert files_in("sent") == ["absolute.glb", "scene.glb", "world.glb"]
    for name in files_in("sent"):
        assert Path("sent", name).read_bytes() == Path("alone", name).read_bytes()


def test_a_worker_with_another_disk_is_sent_the_files_in_options(elsewhere):
    for name in ("stroll.bvh", "walker.glb"):
        shutil.copy(DATA / name, "data")
    write("data/map.json", "{}")
    write("data/bad.bvh", "nonsense")
    if os.name == "posix":
        os.rename("data/stroll.bvh", "data/stroll-10:30.bvh")
    options = {
        "onto": Path("data/walker.glb").absolute(),
        "joints": "data/map.json",
        "trim": ":0.2",
    }
    with pytest.warns(EngineWarning):
        bad, good = export(
            Path("data/*.bvh").absolute(), "{name}.glb", executor=elsewhere, **options
        )
    assert "keyframe-" not in bad.error
    export(good.source, "alone.glb", **options)
    assert good.output.read_bytes() == Path("alone.glb").read_bytes()


def test_an_input_that_a_remote_batch_rewrites_is_kept(elsewhere):
    log("data/a.csv")
    before = Path("data/a.csv").read_bytes()
    with pytest.warns(EngineWarning, match="also an input"):
        export("data", "data/{name}.csv", trim=":1", executor=elsewhere)
    assert Path("data/a.original.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"jobs": 0}, "`jobs` must be a whole number above 0"),
        ({"jobs": 1.5}, "`jobs` must be a whole number above 0"),
        ({"scheduler": 8786}, "`scheduler` must be an address"),
        ({"executor": print}, "must be a concurrent.futures.Executor"),
        ({"trim": "x"}, "`trim` must be"),
        ({"onto": "gone.glb"}, "gone.glb: no such file"),
        ({"limits": {"nope": 1}}, "unknown limit"),
        ({"job": 2}, "did you mean 'jobs'"),
    ],
)
@pytest.mark.usefixtures("logs")
def test_a_bad_option_stops_the_batch_before_it_begins(keywords, message):
    with pytest.raises(EngineError, match=message):
        export("logs", "out/{name}.glb", **keywords)
    assert not Path("out").exists()


def test_a_scene_stays_in_its_process():
    with pytest.raises(EngineError, match="a batch takes paths, Assets and Clips"):
        check([Scene()])
    with pytest.raises(EngineError, match="a Scene cannot be sent"):
        render(load("spline_ball"), "a.gif", jobs=2)
