"""An FBX file's objects, with their properties and the connections between them."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.formats.fbx.ascii import parse_ascii
from engine.formats.fbx.binary import MAGIC, parse_binary
from engine.formats.fbx.records import Record
from engine.formats.gzipped import unpacked
from engine.formats.text import decode
from engine.limits import check_limit
from engine.motion.arrays import Array

Properties = dict[str, list[Any]]
_TICKS, _NEW_TICKS, _OLD_TIME_CODE = 46_186_158_000, 141_120_000, 127
_CENTIMETRE = 0.01


class Object:
    """Such as a Model or a Material. `kind` is its record's name, and `subclass` refines it."""

    def __init__(self, record: Record, template: Properties) -> None:
        self.record, self.kind, self._template = record, record.name, template
        texts = [value for value in record.values if isinstance(value, str)]
        label, self.subclass = (*texts, "", "")[:2]
        # Binary files write "Hips\0\1Model", and text files "Model::Hips".
        self.name = label.partition("\0\1")[0] if "\0\1" in label else label.split("::", 1)[-1]
        self.sources: list[tuple[Object, str]] = []
        """What is connected to it, each with the name of the property that it feeds, or ""."""
        self.targets: list[tuple[Object, str]] = []

    @cached_property
    def own(self) -> Properties:
        """The properties that it states itself."""
        return _properties(self.record)

    def inputs(self, kind: str, subclass: str | None = None) -> list["Object"]:
        """The objects of a kind that belong to it, in order."""
        found = (each for each, into in self.sources if each.kind == kind and not into)
        return [each for each in dict.fromkeys(found) if subclass in (None, each.subclass)]

    def numbers(self, name: str, default: tuple[float, ...]) -> tuple[float, ...]:
        values = (self.own.get(name) or self._template.get(name) or [])[: len(default)]
        if not all(isinstance(value, int | float) and abs(value) < 1e30 for value in values):
            raise self.error(f"has a {name} that is too large or no number")
        return (*values, *default[len(values) :])

    def number(self, name: str, default: float = 0) -> float:
        return self.numbers(name, (default,))[0]

    def text(self, name: str) -> str:
        return next((value for value in self.own.get(name, ()) if isinstance(value, str)), "")

    def error(self, cause: str) -> EngineError:
        return EngineError(f"{self.record.place}: {self} {cause}")

    def __str__(self) -> str:
        return f"the {self.kind[:40]} {self.name[:200]!r}"


def _properties(record: Record) -> Properties:
    """Each is a name, two types and some flags, and then its values."""
    rows = (each.values for each in record.child("Properties70").children)
    return {row[0]: row[4:] for row in rows if row and isinstance(row[0], str)}


class Document:
    def __init__(self, path: Path) -> None:
        data = unpacked(path.read_bytes(), "its packing")
        self.path, self.binary = path, data.startswith(MAGIC)
        self.root, self.version = parse_binary(data) if self.binary else parse_ascii(decode(data))
        if self.version < 7000:
            raise EngineError(
                f"it is of FBX version {self.version / 1000:.1f}, and only version 7, from 2011 "
                "on, is read; export it again, or pass it through Autodesk's FBX Converter"
            )
        for name in ("Objects", "Connections"):
            if not self.root.all(name):
                raise EngineError(f"it has no {name}; it is no FBX file, or is cut short")
        self.skipped: dict[str, None] = {}
        self._spent = 0
        self.objects = self._objects()
        self._connect()
        settings = Object(self.root.child("GlobalSettings"), {})
        self.metres = settings.number("UnitScaleFactor", 1) * _CENTIMETRE
        """The length of the file's unit."""
        if not self.metres > 0:
            raise settings.record.error("has a UnitScaleFactor that is not above 0")
        self.axes = _axes(settings)
        """(3, 3), from the file's axes to right-handed ones with Y up."""
        header = self.root.child("FBXHeaderExtension")
        code = header.child("OtherFlags").number("TCDefinition", _OLD_TIME_CODE)
        recent = header.number("FBXHeaderVersion", 0) >= 1004 and code != _OLD_TIME_CODE
        self.ticks = _NEW_TICKS if recent else _TICKS
        """In a second."""

    def of_kind(self, kind: str) -> list[Object]:
        return [each for each in self.objects.values() if each.kind == kind]

    def skip(self, message: str) -> None:
        self.skipped[message] = None

    def spend(self, count: int, cause: Object) -> None:
        """Count vertices and keys, since a small file can ask for the same ones many times."""
        self._spent += count
        check_limit("elements", self._spent, f"{cause}: the number of vertices and keys so far")

    def _objects(self) -> dict[Any, Object]:
        templates = {
            str(kind.values[0]): _properties(kind.child("PropertyTemplate"))
            for kind in self.root.child("Definitions").all("ObjectType")
            if kind.values
        }
        objects = {}
        for record in self.root.child("Objects").children:
            if record.values and isinstance(record.values[0], int):
                objects[record.values[0]] = Object(record, templates.get(record.name, {}))
        return objects

    def _connect(self) -> None:
        for record in self.root.child("Connections").children:
            values = record.values
            ends = [self.objects.get(value) for value in values[1:] if isinstance(value, int)]
            if len(ends) == 2 and (source := ends[0]) and (target := ends[1]):
                into = values[-1] if isinstance(values[-1], str) else ""
                target.sources.append((source, into))
                source.targets.append((target, into))


def _axes(settings: Object) -> Array:
    axes = np.zeros((3, 3))
    for row, name in enumerate(("CoordAxis", "UpAxis", "FrontAxis")):
        sign = -1 if settings.number(f"{name}Sign", 1) < 0 else 1
        axes[row] = sign * (np.arange(3) == settings.number(name, row))
    if not np.linalg.det(axes):
        raise settings.record.error("must name three different axes")
    return axes
