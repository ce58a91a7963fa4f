import random
import warnings

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import EngineError, EngineWarning
from engine.formats.unity.reading import read_anim

HEAD = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
EVENT = "\n  - time: 0.5\n    functionName: On\n    messageOptions: 0"


def spelled(value):
    if isinstance(value, tuple):
        return "{" + ", ".join(f"{a}: {v}" for a, v in zip("xyzw", value, strict=False)) + "}"
    return value


def key(time, value, slope=None, **more):
    if slope is None:
        slope = (0,) * len(value) if isinstance(value, tuple) else 0
    fields = {"value": value, "inSlope": slope, "outSlope": slope, **more}
    lines = "".join(f"\n        {name}: {spelled(each)}" for name, each in fields.items())
    return f"\n      - time: {time}{lines}"


def curve(*keys, path="", after=2, **more):
    lines = "".join(f"\n    {name}: {each}" for name, each in more.items())
    return (
        f"\n  - curve:\n      m_Curve:{''.join(keys)}\n      m_PostInfinity: {after}"
        f"\n    path: {path}{lines}"
    )


def clip(name="Test", events="[]", **fields):
    lines = "".join(f"  m_{field}: {value}\n" for field, value in fields.items())
    return f"--- !u!74 &74\nAnimationClip:\n  m_Name: {name}\n{lines}  m_Events: {events}\n"


SLIDE = curve(key(0, (0, 0, 0), (2, 0, 0)), key(1, (2, 4, 0), (2, 0, 0)), path="Arm/01")


@pytest.fixture
def read(tmp_path):
    def read(text):
        file = tmp_path / "test.anim"
        file.write_bytes(text if isinstance(text, bytes) else (HEAD + text).encode())
        return read_anim(file)

    return read


def curves(asset, name="root"):
    channels = asset.clips[0].channels
    return {each.attribute: each.curve for each in channels if asset.nodes[each.node].name == name}


def test_positions_are_mirrored_and_ancestors_get_nodes(read):
    asset = read(clip(PositionCurves=SLIDE))
    named = [(node.name, node.parent) for node in asset.nodes if node.name]
    assert named == [("root", None), ("Arm", 0), ("Arm/01", 1)]
    assert curves(asset, "Arm/01")["translation"](0.25) == pytest.approx([-0.5, 0.625, 0])


@pytest.mark.parametrize("field", ["EulerCurves", "RotationCurves"])
def test_rotations_are_mirrored(read, field):
    unity = Rotation.from_euler("zxy", [30, 10, 20], degrees=True)
    value = (10, 20, 30) if field == "EulerCurves" else tuple(unity.as_quat().tolist())
    got = curves(read(clip(**{field: curve(key(0, value))})))["rotation"](0)
    mirror = np.diag([-1, 1, 1])
    assert Rotation.from_quat(got).as_matrix() == pytest.approx(mirror @ unity.as_matrix() @ mirror)


def test_weights_and_steps_act_per_component_and_need_their_bit(read):
    first = key(0, (0, 0, 0), (0, 0, "Infinity"), weightedMode=2, outWeight=(0.8, 1 / 3, 0.5))
    last = key(1, (1, 1, 1), weightedMode=2, inWeight=(0, 0, 0), outWeight=(0, 0, 0))
    scale = curves(read(clip(ScaleCurves=curve(first, last))))["scale"]
    t = (3 * 0.8 + 3 * 2 / 3 + 1) / 8  # The middle of x's Bezier.
    assert scale(t) == pytest.approx([0.5, 3 * t**2 - 2 * t**3, 0], abs=1e-6)


def test_float_curves_with_taken_names_are_all_kept(read):
    owners = [("m_Enabled", 23), ("m_Enabled", 65), ("m_Enabled", 65), ("color", 114)]
    floats = [curve(key(0, i), attribute=a, classID=c) for i, (a, c) in enumerate(owners)]
    got = {name: c(0) for name, c in curves(read(clip(FloatCurves="".join(floats)))).items()}
    assert got == {"m_Enabled": 0, "m_Enabled@65": 1, "m_Enabled@65#2": 2, "color@114": 3}


@pytest.mark.parametrize("weights", [{}, {"weightedMode": 3, "inWeight": 0.6, "outWeight": 0.1}])
@pytest.mark.parametrize("after", [2, 1, 0])
def test_transform_floats_with_different_keys_move_the_node(read, weights, after):
    x = key(0, 0, 3, **weights), key(2, 1, -1, **weights)
    y = key(0.5, 1, "Infinity"), key(1, 2), key(1.2, 3, 1)
    floats = curve(*x, attribute="m_AnchoredPosition.x", classID=224)
    floats += curve(*y, attribute="m_AnchoredPosition.y", classID=224, after=after)
    got, t = curves(read(clip(FloatCurves=floats))), np.array([0.1, 0.7, 1.0, 1.1, 1.33, 1.8])
    wanted = np.column_stack(
        [-got["m_AnchoredPosition.x"](t), got["m_AnchoredPosition.y"](t), 0 * t]
    )
    assert got["translation"](t) == pytest.approx(wanted, abs=1e-3 if weights else 1e-6)


def test_clips_have_their_own_length_wrap_and_events(read):
    settings = {"PositionCurves": SLIDE, "AnimationClipSettings": "{m_StopTime: 3, m_LoopTime: 1}"}
    asset = read(clip("A", EVENT, **settings) + clip("B", Legacy=1, WrapMode=4, **settings))
    got = [(each.name, each.duration, each.wrap, each.markers) for each in asset.clips]
    assert got == [("A", 3, "loop", ((0.5, "On"),)), ("B", 1, "pingpong", ())]


def test_a_bone_called_root_keeps_its_name(read):
    asset = read(clip(ScaleCurves=curve(key(0, (1, 2, 3)), path="root")))
    assert [node.name for node in asset.nodes if node.name] == [".", "root"]


def test_sprite_swaps_warn_once_and_count_towards_the_length(read):
    swaps = "[{curve: [{time: 0}, {time: 2}], attribute: m_Sprite, path: Face}]"
    with pytest.warns(EngineWarning, match="m_Sprite of 'Face'") as caught:
        asset = read(clip(PPtrCurves=swaps))
    assert asset.skipped == tuple(str(each.message) for each in caught)
    assert len(caught) == 1
    assert asset.clips[0].duration == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\0\0\0\x9c\0\0\x12\0\0\0\0\x11" + bytes(40), "line 1: .*binary"),
        (clip(CompressedRotationCurves="[{m_Path: a}]"), "line 6: .*compressed"),
        (clip(A="&a [1]", B="[*a, *b]"), "line 7: .*alias"),
        (clip(A="[" * 100_000), "line 6: .*nest"),
        (clip(ScaleCurves=curve(key("soon", (1, 1, 1)))), "line 9: time must be a number"),
        (clip(RotationCurves=curve(key(0, (0, 0, 0, 0)))), "line 7: .*no rotation"),
        ("Material: {}", "not a Unity clip"),
    ],
    ids=range(7),
)
def test_bad_files_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(EngineError, match=f"test.anim, .*{message}"):
        read(text)


def outcome(read, text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EngineWarning)
        try:
            return read(text).skipped
        except EngineError as error:
            return (str(error),)


def test_a_file_cut_anywhere_says_so(read):
    text = clip(events=EVENT, PositionCurves=SLIDE)
    assert all(outcome(read, text[:length]) for length in range(len(text) - 4))


def test_damaged_files_give_an_asset_or_name_a_line(read):
    floats = curve(key(0, 1), key(1, 2), attribute="m_LocalScale.x")
    floats += curve(key(0.5, 1), key(2, 2), attribute="m_LocalScale.y")
    words = clip(events=EVENT, PositionCurves=SLIDE, FloatCurves=floats).split(" ")
    places, chance = [i for i, word in enumerate(words) if word], random.Random(1)
    for _ in range(400):
        damaged, i = list(words), chance.choice(places)
        junk = chance.choice(["NaN", "1e35", "-1e99", "[]", "{}", "[1]", "", "x", "1e-320"])
        damaged[i] = junk + (words[i][-1] if words[i][-1] in ",}\n" else "")
        assert all("test.anim, line" in each for each in outcome(read, " ".join(damaged)))


INFINITIES = [
    "∞",
    "-∞",
    "+∞",
    "\N{MINUS SIGN}∞",
    "Infinity",
    "-1.#INF",
    "1.#INF00",
    ".inf",
    "-.Inf",
]


@pytest.mark.parametrize("slope", INFINITIES)
def test_an_infinite_slope_is_a_step_however_it_is_spelled(read, slope):
    keys = key(0, (0, 1, 0), (0, slope, 0)), key(1, (0, 3, 0), (0, slope, 0))
    asset = read(clip(PositionCurves=curve(*keys)))
    assert curves(asset)["translation"]([0.9, 1])[:, 1].tolist() == [1, 3]
    assert not asset.skipped


@pytest.mark.parametrize("slope", ["NaN", "-1.#IND", "1.#QNAN0", "-nan(ind)", ".nan"])
def test_a_slope_that_is_no_number_is_reported_however_it_is_spelled(read, slope):
    keys = key(0, (0, 1, 0), (0, slope, 0)), key(1, (0, 3, 0))
    with pytest.warns(EngineWarning, match="a slope is not a number"):
        asset = read(clip(PositionCurves=curve(*keys)))
    assert curves(asset)["translation"](0.9)[1] == 1


def test_a_typographic_minus_is_a_minus(read):
    asset = read(clip(PositionCurves=curve(key(0, (0, "\N{MINUS SIGN}2.5", 0)))))
    assert curves(asset)["translation"](0)[1] == -2.5
