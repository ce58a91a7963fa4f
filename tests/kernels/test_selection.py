"""Which kernels a scene gets, and where compiled code is kept."""

import os
import subprocess
import sys

import numpy as np
import pytest

from engine import EngineError, Playback, Scene, Sphere
from engine.kernels.compiled import cache

MOVING = """
import numpy as np, engine
scene = engine.Scene()
scene.spawn_many(6000, track={"translation": ([0, 1], np.ones((6000, 1, 3)) * [[0], [1]])})
for _ in range(20):
    scene.tick(0.025)
print(scene.kernels, scene.get(1, "translation")[0])
try:
    engine.Scene(kernels="compiled")
except engine.EngineError as error:
    print(error)
from engine.commands.doctor import _kernels
try:
    _kernels()
except engine.EngineError as error:
    print(error)
"""


def run(program, **variables):
    command, environment = [sys.executable, "-c", program], os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


def kinds_over_ticks(count, moving=True, **options):
    scene = Scene(**options)
    track = {"translation": ([0, 1], np.ones((count, 2, 3)))} if moving else None
    scene.spawn_many(count, Sphere(), Playback("loop"), track=track)
    return [(scene.tick(0.01), scene.kernels)[1] for _ in range(12)]


def test_auto_waits_for_a_large_scene_that_goes_on_moving():
    assert kinds_over_ticks(6000, kernels="auto") == ["numpy"] * 7 + ["compiled"] * 5
    assert set(kinds_over_ticks(6000, moving=False, kernels="auto")) == {"numpy"}
    assert set(kinds_over_ticks(100, kernels="auto")) == {"numpy"}


def test_the_argument_wins_over_the_variable(monkeypatch):
    monkeypatch.setenv("KEYFRAME_KERNELS", "compiled")
    assert Scene().kernels == "compiled"
    assert set(kinds_over_ticks(6000, kernels="numpy")) == {"numpy"}


def test_an_unknown_kind_is_named(monkeypatch):
    with pytest.raises(EngineError, match=r"kernels 'numba'.*auto, numpy, compiled"):
        Scene(kernels="numba")
    monkeypatch.setenv("KEYFRAME_KERNELS", "fast")
    with pytest.raises(EngineError, match="KEYFRAME_KERNELS 'fast'"):
        Scene()


def test_a_bad_number_of_threads_is_refused_before_any_tick():
    program = "import engine\ntry: engine.Scene()\nexcept engine.EngineError as error: print(error)"
    assert "KEYFRAME_THREADS must be" in run(program, KEYFRAME_THREADS="0").stdout


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise ModuleNotFoundError('none', name='numba')", "need numba"),
        ("raise ImportError('Numba needs NumPy 1.0')", "Numba needs NumPy 1.0"),
        ("raise OSError('no libllvmlite')", "no libllvmlite"),
    ],
)
def test_without_a_working_numba_auto_runs_on_and_compiled_gives_the_remedy(fault, cause, tmp_path):
    (tmp_path / "numba.py").write_text(fault)
    program = f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n{MOVING}"
    result, *errors = run(program, KEYFRAME_KERNELS="auto").stdout.splitlines()
    assert result == "numpy 0.5"
    assert [cause in each and '".[fast]"' in each for each in errors] == [True, True]


def test_only_a_first_compile_says_so_and_nothing_is_written_beside_the_source(tmp_path):
    (source := tmp_path / "install").mkdir()
    (source / "twice.py").write_text(
        "from engine.kernels.compiled.jit import kernel\n"
        "@kernel\ndef twice(x: float) -> float:\n    return 2 * x\n"
    )
    program = f"""
import os, sys
from engine.kernels.compiled.cache import compiling
os.environ["NUMBA_CACHE_DIR"] = {str(tmp_path / "cache")!r}
import numba; numba.config.reload_config()
sys.path.insert(0, {str(source)!r}); sys.dont_write_bytecode = True
with compiling():
    from twice import twice
print(twice(2.0))
"""
    Scene(kernels="compiled")
    first, second = run(program), run(program)
    assert first.stdout == second.stdout == "4.0\n"
    assert "compiling kernels" in first.stderr
    assert str(tmp_path / "cache") in first.stderr
    assert second.stderr == ""
    assert [path.name for path in source.iterdir()] == ["twice.py"]


def test_a_later_run_compiles_no_kernel():
    program = """
import engine
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    engine.Scene(kernels="compiled")
print([each.data["dispatcher"] for _, each in recorder.buffer])
"""
    Scene(kernels="compiled")
    assert run(program).stdout == "[]\n"


def test_a_cache_folder_that_cannot_be_made_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file" / "below"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert cache.folder().parent == tmp_path / "cache" / "keyframe-engine"


def test_each_version_of_numba_has_a_cache_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first = cache.folder()
    assert cache.folder() == first
    monkeypatch.setattr("numba.__version__", "0.1.0")
    assert cache.folder() != first


LARGE = """
import hashlib, multiprocessing, os, warnings
import numpy as np, engine
from engine.kernels import threads
from tests.kernels import scenes

threads.FEWEST_ROWS = 20
random, scene = np.random.default_rng(5), engine.Scene()
for build in (scenes.stacks, scenes.paths, scenes.many_followers, *[scenes.crowd] * 3):
    build(scene, random)

def digest():
    for _ in range(5):
        scene.tick(0.07)
    return hashlib.sha256(scene.world_matrices(sorted(scene.entities)).tobytes()).hexdigest()

digest()
if hasattr(os, "fork"):
    warnings.simplefilter("ignore", DeprecationWarning)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply_async(digest).get(60))
print(digest())
"""


@pytest.mark.parametrize("kernels", ["numpy", "compiled"])
def test_results_are_the_same_on_any_number_of_threads_and_in_a_forked_child(kernels):
    outputs = [run(LARGE, KEYFRAME_KERNELS=kernels, KEYFRAME_THREADS=n).stdout for n in "127"]
    assert len(set("".join(outputs).split())) == 1
