"""Font files, read by fontTools: outlines, advances and kerning."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.typography.glyphs import Glyph

# How far, in ems, quadratic curves may stray from the cubic ones of an OTF file.
_TOLERANCE = 0.0001
_PAIR_ADJUSTMENT, _EXTENSION = 2, 9


@cache
def default_font_path() -> str:
    """DejaVu Sans, which the ziafont package carries. None of that package's code is run."""
    package = find_spec("ziafont")
    if package is None or package.origin is None:
        raise EngineError("text needs the font in the ziafont package: pip install ziafont")
    return str(Path(package.origin).parent / "fonts" / "DejaVuSans.ttf")


@cache
def font_at(path: str | None) -> "Font":
    """The font in a file, or the default one."""
    return Font(path) if path else font_at(default_font_path())


class Font:
    """A TTF or OTF file, or the first font of a TTC. Lengths are in ems."""

    def __init__(self, path: str) -> None:
        from fontTools.ttLib import TTFont

        self._path, self._lock = path, threading.Lock()
        self._glyphs: dict[str, Glyph] = {}
        self._kerning: dict[tuple[str, str], float] = {}
        with self._reading():
            self._file = TTFont(path, fontNumber=0)
            self._names: dict[int, str] = self._file.getBestCmap() or {}
            self._outlines = self._file.getGlyphSet()
            self._em = float(self._file["head"].unitsPerEm)

    def __contains__(self, character: str) -> bool:
        return ord(character) in self._names

    def glyph(self, character: str) -> Glyph:
        """For a character that the font lacks, its stand-in: usually a box."""
        name = self._name(character)
        if name not in self._glyphs:
            with self._reading():
                self._glyphs.setdefault(name, self._read_glyph(name))
        return self._glyphs[name]

    def kerning(self, left: str, right: str) -> float:
        """What to add to the advance of `left` when `right` follows it."""
        if (left, right) not in self._kerning:
            with self._reading():
                units = self._read_kerning(self._name(left), self._name(right))
            self._kerning[left, right] = units / self._em
        return self._kerning[left, right]

    def _name(self, character: str) -> str:
        return self._names.get(ord(character)) or str(self._file.getGlyphName(0))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """fontTools parses on demand, so it needs a lock, and may find damage at any time."""
        with self._lock:
            try:
                yield
            except Exception as error:
                raise EngineError(f"{self._path} cannot be read as a font: {error}") from None

    def _read_glyph(self, name: str) -> Glyph:
        from fontTools.pens.basePen import decomposeQuadraticSegment
        from fontTools.pens.cu2quPen import Cu2QuPen
        from fontTools.pens.recordingPen import DecomposingRecordingPen, RecordingPen

        whole = DecomposingRecordingPen(self._outlines, reverseFlipped=True)
        quadratic = RecordingPen()
        self._outlines[name].draw(whole)
        whole.replay(Cu2QuPen(quadratic, _TOLERANCE * self._em))
        contours, chain = [], []
        for verb, points in quadratic.value:
            if verb == "moveTo":
                chain = [points[0]]
            elif verb == "qCurveTo":
                if points[-1] is None:  # TrueType's contour of control points alone.
                    chain = [np.add(points[0], points[-2]) / 2]
                    points = (*points[:-1], chain[0])
                chain += [point for each in decomposeQuadraticSegment(points) for point in each]
            else:
                end = points[0] if verb == "lineTo" else chain[0]
                chain += [np.add(chain[-1], end) / 2, end]
                if verb != "lineTo":
                    spans = pairwise(range(0, len(chain), 2))
                    contours.append(np.array([chain[a : b + 1] for a, b in spans]) / self._em)
        return Glyph(tuple(contours), self._outlines[name].width / self._em)

    def _read_kerning(self, left: str, right: str) -> float:
        if "kern" in self._file:
            tables = (getattr(each, "kernTable", {}) for each in self._file["kern"].kernTables)
            return float(sum(table.get((left, right), 0) for table in tables))
        total = 0.0
        for subtables in self._pair_lookups:
            # Within one lookup, the first subtable that knows the pair decides.
            found = (_adjustment(subtable, left, right) for subtable in subtables)
            total += next((units for units in found if units is not None), 0)
        return total

    @cached_property
    def _pair_lookups(self) -> list[list[Any]]:
        """The subtables of each lookup of OpenType's `kern` feature."""
        if "GPOS" not in self._file or not (table := self._file["GPOS"].table).FeatureList:
            return []
        features = (f.Feature for f in table.FeatureList.FeatureRecord if f.FeatureTag == "kern")
        lookups = []
        for number in {number for each in features for number in each.LookupListIndex}:
            subtables = table.LookupList.Lookup[number].SubTable
            inner = (s.ExtSubTable if s.LookupType == _EXTENSION else s for s in subtables)
            lookups.append([each for each in inner if each.LookupType == _PAIR_ADJUSTMENT])
        return lookups


def _adjustment(subtable: Any, left: str, right: str) -> float | None:
    if left not in subtable.Coverage.glyphs:
        return None
    if subtable.Format == 1:
        pairs = subtable.PairSet[subtable.Coverage.glyphs.index(left)].PairValueRecord
        pair = next((each for each in pairs if each.SecondGlyph == right), None)
    else:
        row = subtable.Class1Record[subtable.ClassDef1.classDefs.get(left, 0)]
        pair = row.Class2Record[subtable.ClassDef2.classDefs.get(right, 0)]
    return None if pair is None else float(getattr(pair.Value1, "XAdvance", 0))
