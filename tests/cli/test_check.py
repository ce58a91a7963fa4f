import json

import numpy as np
import pytest

PRELUDE = """\
import numpy as np
from engine import *

def build(scene):
    def move(*parts, name="it", **curves):
        return scene.spawn(Box(), KeyframeTrack(**curves), *parts, name=name)
    def xs(times, values, *mode, **options):
        return Curve(times, [(x, 0, 0) for x in values], *mode, **options)
    def yaw(times, degrees):
        return Curve.from_euler_degrees(times, [(0, y, 0) for y in degrees])
    def hop(e, x, duration=1, **options):
        return Tween(e, "translation", (x, 0, 0), duration, **options)
    loop, t = Playback("loop"), np.linspace(0, 4, 121)
    ring = np.column_stack([np.cos(t * np.pi / 2), np.sin(t * np.pi / 2), 0 * t])
    square = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    e = scene.spawn(Box(), name="directed")
    """
FLIPPED = "Curve([1, 2], [(0, 0, 0, 1), (0, -0.6, 0, -0.8)], 'hermite', slopes=0)"
CORNER = "Curve([0, 1, 2], square[:3])"
PLANTED = [
    ("move(loop, translation=xs([0, 2], [0, 3]))", "seam", "translation", 2, 3),
    ("move(Playback('loop', 2, 0.5), heat=Curve([0, 2], [0, 3]))", "seam", "heat", 0.75, 3),
    ("move(heat=Curve([1, 2], [0, 3], after='loop'))", "seam", "heat", 2, 3),
    ("move(loop, rotation=yaw([0, 1], [0, 90]))", "seam", "rotation", 1, 90),
    ("move(loop, SplinePath(BSpline(square), 3))", "seam", "translation", 3, None),
    ("scene.play(Timeline(hop(e, 2), 1), loop)", "seam", "translation", 2, 2),
    ("move(rotation=yaw([0, 1, 2], [340, 350, 10]))", "long-way", "rotation", 1, 340),
    (f"move(rotation={FLIPPED})", "long-way", "rotation", 1, 360 - 73.7398),
    ("move(heat=Curve([0, 1], [0, 0], 'hermite', slopes=[4, -4]))", "overshoot", "heat", 0.5, 1),
    ("move(translation=xs([0, 1, 1, 2], [0, 1, 5, 6]))", "jump", "translation", 1, 4),
    (f"move(translation={CORNER})", "velocity", "translation", 1, 2**0.5),
    (f"move(Easing('quad-in'), translation={CORNER})", "velocity", "translation", 2**0.5, None),
    ("move(translation=xs(t, abs(t - 3)))", "velocity", "translation", 3, 2),
]
SMOOTH = [
    "move(loop, translation=Curve(t, ring))",
    "move(loop, translation=Curve(t[:-1], ring[:-1]))",
    "move(loop, translation=Curve(t[::15], ring[::15], 'catmull_rom'))",
    "move(loop, translation=Curve(t, np.float32(100 + ring * 1e-5)))",
    "move(loop, SplinePath(BSpline(square, closed=True), 3, orient=True))",
    "move(translation=xs([0, 1, 2, 3], [0, 0, 5, 5]))",
    "move(loop, translation=xs([0, 1, 2, 3], [0, 0, 5, 0], 'clamped_auto'))",
    "move(Playback('pingpong'), translation=xs([0, 1], [0, 5]))",
    "move(loop, rotation=yaw([0, 1], [0, 360]))",
    "move(rotation=yaw([0, 1, 2], [0, 200, 400]))",
    "move(loop, translation=xs([0, 1, 2], [0, 5, 2], 'step'))",
    "move(heat=Curve([0, 1, 2], [0, 5, 2], 'hermite', slopes=np.inf))",
    "move(loop, heat=Curve([0, 1, 2], [0, 5, 2], easing='steps(3, start)'))",
    f"move(loop, Easing('steps(4)'), translation={CORNER})",
    "move(translation=xs([0, 1], [0, 5], easing='back-out'))",
    "move(loop, texture_offset=Curve([0, 1], [(0, 0), (1, 0)]))",
    "scene.play(Timeline(hop(e, 1), hop(e, 5, 0), hop(e, 6)))",
    "scene.tween(e, 'translation', (1, 0, 0), 0, delay=1)",
]
WORLD = """#VRML V2.0 utf8
DEF Lift Transform { children Shape { geometry Box {} } }
DEF T TimeSensor { cycleInterval 4 loop %s stopTime -1 }
DEF P PositionInterpolator { key [0 1] keyValue [0 0 0, 0 2 0] }
ROUTE T.fraction_changed TO P.set_fraction ROUTE P.value_changed TO Lift.set_translation
"""


@pytest.fixture
def check(keyframe, tmp_path):
    def run(text, *arguments, name="scene.py"):
        (tmp_path / name).write_text(PRELUDE + text if name == "scene.py" else text)
        status, output, _ = keyframe("check", tmp_path / name, "--format", "json", *arguments)
        findings = json.loads(output)["findings"]
        assert status == bool(findings)
        return findings

    return run


@pytest.mark.parametrize(("code", "kind", "attribute", "time", "size"), PLANTED)
def test_a_planted_fault_is_found_where_it_is(check, code, kind, attribute, time, size):
    (found,) = check(code)
    name = "it" if code.startswith("move") else "directed"
    assert (found["kind"], found["name"], found["attribute"]) == (kind, name, attribute)
    assert found["time"] == pytest.approx(time, abs=1e-4)
    assert size is None or found["size"] == pytest.approx(size, rel=1e-4)
    assert check(code, "--ignore", kind) == []


@pytest.mark.parametrize("code", SMOOTH)
def test_smooth_motion_and_intended_steps_give_nothing(check, code):
    assert check(code) == []


@pytest.mark.parametrize(
    ("code", "kind", "peak"),
    [
        ("move(Playback(speed=2), translation=xs([0, 1], [0, 3]))", "speed", 6),
        ("move(Easing('smoothstep'), translation=xs([0, 2], [0, 4]))", "speed", 3),
        ("move(translation=xs([0, 2], [0, 4], easing='quad-in'))", "acceleration", 2),
        ("move(translation=Curve(t, ring))", "acceleration", np.pi**2 / 4),
        ("move(rotation=yaw([0, 2], [0, 720]))", "angular-speed", 360),
        ("move(Easing('quad-in'), rotation=yaw([0, 2], [0, 90]))", "angular-acceleration", 45),
    ],
)
def test_a_limit_is_held_against_the_true_peak(check, code, kind, peak):
    (found,) = check(code, f"--max-{kind}", 0.98 * peak)
    assert (found["kind"], found["size"]) == (kind, pytest.approx(peak, rel=1e-3))
    assert check(code, f"--max-{kind}", 1.02 * peak) == []


def test_a_teleport_in_a_noisy_log_is_one_jump(check):
    times = np.arange(300) / 30
    xs = times + np.random.default_rng(0).normal(0, 0.005, 300)

    def log(values):
        return "t,x,y,z\n" + "".join(f"{t},{x},0,0\n" for t, x in zip(times, values, strict=True))

    assert check(log(xs), name="log.csv") == []
    (found,) = check(log(xs + 2 * (times > 5.01)), name="log.csv")
    assert (found["kind"], found["time"]) == ("jump", pytest.approx(5))


def test_a_vrml_sensor_has_a_seam_only_if_it_loops(check):
    (found,) = check(WORLD % "TRUE", name="world.wrl")
    assert (found["kind"], found["name"], found["time"]) == ("seam", "Lift", 4)
    assert check(WORLD % "FALSE", "--trigger", name="world.wrl") == []


def test_repeats_and_sharers_are_folded_into_a_printable_line(keyframe, tmp_path):
    code = "c = Curve(range(4), square); [move(name='a\\x1b', translation=c) for _ in 'abc']"
    (tmp_path / "scene.py").write_text(PRELUDE + code)
    status, output, _ = keyframe("check", tmp_path / "scene.py")
    assert status == 1
    assert output.splitlines()[0] == (
        "a\\x1b, translation, 1 s: velocity: changes at once by 1.414 per second"
        " (the worst of 2) (shared with 2 others)"
    )


@pytest.mark.parametrize("arguments", [["missing.glb"], ["spline_ball", "--max-speed", "nan"]])
def test_bad_input_exits_with_2(keyframe, arguments):
    status, output, messages = keyframe("check", *arguments)
    assert (status, output) == (2, "")
    assert "error" in messages
