"""Ten times the VRML, X3D or Unity file should cost about ten times the time."""

import pytest

from engine import read


def vrml(count):
    return "#VRML V2.0 utf8\n" + "".join(
        f"DEF N{n} Transform {{ children Shape {{ geometry Box {{}} }} }} DEF C{n} TimeSensor {{}}"
        f" DEF P{n} PositionInterpolator {{ key [0 1] keyValue [0 0 0, 1 {n} 0] }}"
        f" ROUTE C{n}.fraction_changed TO P{n}.set_fraction"
        f" ROUTE P{n}.value_changed TO N{n}.translation\n"
        for n in range(count)
    )


def x3d(count):
    nodes = (f"<Transform DEF='N{n}'><Shape><Box/></Shape></Transform>\n" for n in range(count))
    return f"<X3D><Scene>{''.join(nodes)}</Scene></X3D>"


def unity(count):
    keys = ", ".join(f"{{time: {t}, value: {t}, inSlope: 0, outSlope: 0}}" for t in range(3))
    curves = (
        f"  - {{curve: {{m_Curve: [{keys}]}}, attribute: a, path: N{n}}}\n" for n in range(count)
    )
    return f"AnimationClip:\n  m_FloatCurves:\n{''.join(curves)}  m_Events: []\n"


@pytest.mark.parametrize(("suffix", "make"), [(".wrl", vrml), (".x3d", x3d), (".anim", unity)])
def test_reading_grows_in_step_with_the_file(race, tmp_path, suffix, make):
    large, small = tmp_path / f"large{suffix}", tmp_path / f"small{suffix}"
    large.write_text(make(500))
    small.write_text(make(50))
    title = f"reading ten times the {suffix} file"
    assets = race(title, lambda: read(large), lambda: read(small), "about 10")
    for asset, count in zip(assets, (500, 50), strict=True):
        assert {f"N{n}" for n in range(count)} <= {node.name for node in asset.nodes}
