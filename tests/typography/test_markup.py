import numpy as np
import pytest

from engine import EngineError, Text
from engine.typography import numbers
from engine.typography.markup import Field, Formula, parse


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("s = {distance:.1f} m", ["s = ", Field("distance", None, ".1f"), " m"]),
        ("{translation[1]}", [Field("translation", 1, ".2f")]),
        ("{{x}} {1, 2} {} {a b} { }", ["{x} {1, 2} {} {a b} { }"]),
        ("{{{x:d}}}", ["{", Field("x", None, "d"), "}"]),
        ("only $5", ["only $5"]),
        ("$5 to $10", ["$5 to $10"]),
        (r"\$a\$", ["$a$"]),
        ("${a:d} or ${b:d}", ["$", Field("a", None, "d"), " or $", Field("b", None, "d")]),
        (r"so $\frac{a}{{b}}$!", ["so ", Formula(r"\frac{a}{{b}}"), "!"]),
        (r"$2x$ $\$$", [Formula("2x"), " ", Formula(r"\$")]),
        ("$s=${s:.1f}", [Formula("s="), Field("s", None, ".1f")]),
        ("$s = {s:.1f} m$", [Formula("s = {}"), Field("s", None, ".1f"), Formula("{} m")]),
        (r"$\mathrm{a:b}$", [Formula(r"\mathrm{a:b}")]),
    ],
)
def test_markup(text, pieces):
    (line,) = parse(text)
    assert [piece for piece in line if piece != ""] == pieces


def test_a_bad_format_is_refused_at_once():
    with pytest.raises(EngineError, match=r"Text text: \{x:\.2q\} has no valid format"):
        Text("{x:.2q}")


def written(values, spec):
    codes = numbers.characters_of(np.array(values, np.float64), spec)
    return ["".join(map(chr, row[row > 0])).replace("\N{FIGURE SPACE}", " ") for row in codes]


@pytest.mark.parametrize(
    "spec", [".0f", ".1f", ".3f", "+.2f", "7.2f", "08.2f", "+06.0f", ".1%", ".9f", ",.1f", ".2e"]
)
def test_numbers_are_written_as_python_writes_them(spec):
    random = np.random.default_rng(0)
    values = random.normal(size=400) * 10.0 ** random.integers(-4, 18, 400)
    values = [*values, *np.arange(-40, 40) / 20, -0.0, 9.9996, 999.5, 1e300]
    plus = spec.startswith("+")
    assert written(values, spec) == [format(x, f"{spec[:plus]}z{spec[plus:]}") for x in values]


def test_whole_numbers_are_rounded_and_no_value_is_a_dash():
    assert written([2.6, -7.2, -0.2, 3.5], "03d") == ["003", "-07", "000", "004"]
    assert written([np.nan, np.inf, -np.inf, 1], ".1f") == ["\N{EN DASH}", "∞", "-∞", "1.0"]


def test_common_formats_need_no_loop(monkeypatch):
    monkeypatch.delattr(numbers, "_formatted")
    assert written([1.234, -20], "+.2f") == ["+1.23", "-20.00"]
