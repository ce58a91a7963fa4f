"""BVH motion capture: a tree of joints, then a row of numbers for each frame."""

import math
import os
import re
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip
from engine.animation.node import Bone
from engine.components.bones import with_drawing
from engine.components.placement import Transform
from engine.errors import EngineError, warn
from engine.formats.gzipped import unpacked
from engine.formats.reach import check_reach
from engine.formats.text import decode, ends_within_a_number, stem_of
from engine.limits import check_limit
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.curve import Curve, as_rotation, mapped

_LARGEST = 1e15  # Sums along a chain of joints, and their squares, must fit float32.
_WORD = re.compile(r"[{}]|[^\s{}]+")
_COMMENT = re.compile(r"^[ \t]*(?:#|//).*", re.MULTILINE)
_CHANNEL = re.compile(r"([xyz])_?(position|rotation|scale)")
_FRAMES = re.compile(r"frames\s*+:?\s*+([0-9]{1,18})(?!\S)", re.IGNORECASE)
_FRAME_TIME = re.compile(r"frame[\s_]*+time\s*+:?", re.IGNORECASE)


@dataclass
class _Joint:
    name: str | None
    parent: int | None
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: list[tuple[str, int, int]] = field(default_factory=list)
    """The kind, axis and column of each."""
    ends: list[tuple[float, ...]] = field(default_factory=list)


def read_bvh(path: str | os.PathLike[str]) -> Asset:
    """One node for each joint and one clip, with the whole skeleton drawn by the first joint."""
    file = Path(path)
    name, text = stem_of(file), decode(unpacked(file.read_bytes(), str(file)))
    check_limit("entities", text.count("{"), f"{file}: the number of joints and End Sites")
    check_limit("elements", text.count("\n"), f"{file}: the number of lines")
    parser = _Parser(file, text)
    joints = parser.hierarchy()
    rows, count, frame_time = parser.motion()
    if not parser.skipped and ends_within_a_number(text):
        parser.skipped.append(f"{file}: it may be cut short, as its last number lacks decimals")
    channels = _channels(joints, rows, frame_time) if rows.size else []
    clips = (Clip(name, channels, (count - 1) * frame_time),) if count else ()

    bones = [
        Bone(joint.name, joint.parent, (Transform(joint.offset),), ends=tuple(joint.ends))
        for joint in joints
    ]
    nodes = with_drawing(bones, channels)
    try:
        check_reach(nodes, clips)
    except EngineError as error:
        raise EngineError(f"{file}: {error}") from None
    for line in parser.skipped:
        warn(line)
    return Asset(name, nodes, clips, tuple(parser.skipped))


def _number(word: str) -> float:
    """NaN for anything but a number of usable size."""
    try:
        value = float(word.rstrip(",").replace(",", "."))
    except ValueError:
        return math.nan
    return value if abs(value) <= _LARGEST and "_" not in word else math.nan


def _shown(word: str) -> str:
    return repr(word[:40]) if word else "the end of the file"


class _Parser:
    def __init__(self, file: Path, text: str) -> None:
        self.file, self.text = file, text.rstrip("\0 \t\n")
        if "#" in text or "//" in text:
            self.text = _COMMENT.sub("", self.text)
        self.start = self.end = self.width = 0
        self.skipped: list[str] = []

    def place(self, lines_on: int = 0) -> str:
        line = self.text.count("\n", 0, self.start) + 1 + lines_on
        return f"{self.file}, line {line}"

    def error(self, cause: str, lines_on: int = 0) -> EngineError:
        return EngineError(f"{self.place(lines_on)}: {cause}")

    def word(self) -> str:
        """The next word or brace, or "" at the end."""
        match = _WORD.search(self.text, self.end)
        self.start, self.end = match.span() if match else (len(self.text),) * 2
        return match[0] if match else ""

    def phrase(self, pattern: re.Pattern[str], wanted: str) -> re.Match[str]:
        word = self.word()
        match = pattern.match(self.text, self.start)
        if match is None:
            raise self.error(f"expected {wanted} at {_shown(word)}")
        self.end = match.end()
        return match

    def number(self, what: str) -> float:
        word = self.word()
        if math.isnan(value := _number(word)):
            raise self.error(f"{what} needs a finite number under 1e15, not {_shown(word)}")
        return value

    def offset(self) -> tuple[float, ...]:
        return tuple(self.number("OFFSET") for _ in range(3))

    def name(self) -> str | None:
        """The words of one line, up to the opening brace."""
        word = self.word()
        first = last = self.start
        while word != "{":
            if word in ("", "}") or "\n" in self.text[last : self.start]:
                raise self.error(f"expected '{{' after a name, not {_shown(word)}")
            last = self.end
            word = self.word()
        return self.text[first:last] or None

    def hierarchy(self) -> list[_Joint]:
        joints: list[_Joint] = []
        inside: list[int] = []
        while True:
            word = self.word()
            key = word.lower().rstrip(":") if word.strip(":") else word
            if key in ("root", "joint"):
                joints.append(_Joint(self.name(), inside[-1] if inside else None))
                inside.append(len(joints) - 1)
            elif not inside:
                if joints and key in ("motion", ""):
                    return joints
                if key != "hierarchy":
                    wanted = "ROOT or MOTION" if joints else "a BVH file's HIERARCHY and ROOT"
                    raise self.error(f"expected {wanted}, not {_shown(word)}")
            elif key == "}":
                inside.pop()
            elif key == "offset":
                joints[inside[-1]].offset = self.offset()
            elif key == "channels":
                self.channels(joints[inside[-1]])
            elif key in ("end", "endsite", "end_site"):
                joints[inside[-1]].ends += self.end_site()
            else:
                raise self.error(
                    f"expected OFFSET, CHANNELS, JOINT, End Site or '}}' in joint "
                    f"{joints[inside[-1]].name!r}, not {_shown(word)}"
                )

    def end_site(self) -> list[tuple[float, ...]]:
        self.name()
        offsets = []
        while (word := self.word()) != "}":
            if word.lower() == "offset":
                offsets = [self.offset()]
            elif word.lower() != "channels" or self.word() != "0":
                raise self.error(f"an End Site holds only an OFFSET, not {_shown(word)}")
        return offsets

    def channels(self, joint: _Joint) -> None:
        count = self.number("CHANNELS")
        if count < 0 or count % 1:
            raise self.error(f"CHANNELS needs a count, not {count:g}")
        for done in range(int(count)):
            word = self.word()
            match = _CHANNEL.fullmatch(word.lower().rstrip(","))
            if match is None:
                raise self.error(
                    f"channel {done + 1} of {count:g} in joint {joint.name!r} must be X, Y or Z "
                    f"with position, rotation or scale, not {_shown(word)}"
                )
            joint.channels.append((match[2], "xyz".index(match[1]), self.width))
            self.width += 1
            if match[2] != "rotation":
                axes = [each[:2] for each in joint.channels]
                if axes.count(axes[-1]) > 1:
                    raise self.error(f"joint {joint.name!r} has two {word} channels")

    def motion(self) -> tuple[Array, int, float]:
        """The (frames, channels) values, the number of frames and the seconds between them."""
        if _WORD.search(self.text, self.end) is None:
            self.skipped.append(f"{self.place()}: the file ends before any motion")
            return np.empty((0, 0)), 0, 0.0
        declared = int(self.phrase(_FRAMES, "'Frames:' and a whole number")[1])
        self.phrase(_FRAME_TIME, "'Frame Time:'")
        frame_time = self.number("Frame Time")
        body = self.text[self.end :]
        if "," in body:
            # A comma is a decimal mark only between digits, and where no point is.
            body = body.replace(",", " ") if "." in body else re.sub(r",(?![0-9])", " ", body)
            body = body.replace(",", ".")
        lines = body.split("\n")
        rows = self.rows(lines, declared)
        count = len(rows) if self.width else declared
        if count > 1 and frame_time < 1e-9:
            raise self.error(f"Frame Time must be at least a nanosecond, not {frame_time:g}")
        if count != declared:
            found, count = count, min(count, declared or count)
            self.skipped.append(
                f"{self.place()}: {declared} frames are declared but {found} follow; "
                f"{count} are played"
            )
        return rows[:count], count, max(frame_time, 0.0)

    def rows(self, lines: list[str], declared: int) -> Array:
        counts = np.fromiter(map(len, map(str.split, lines)), np.int64, len(lines))
        used = np.flatnonzero(counts)
        if not len(used):
            return np.empty((0, self.width))
        self.check_widths(used, counts[used], declared)
        frames, spare = divmod(int(counts.sum()), self.width)
        if spare:
            self.skipped.append(
                f"{self.place(used[-1])}: the last frame has only {spare} of its {self.width} "
                "values, and is left out"
            )
        words = chain.from_iterable(map(str.split, lines))
        try:
            values = np.fromiter(map(float, words), np.float64, frames * self.width)
            sound = (np.abs(values) <= _LARGEST).all() and not any("_" in line for line in lines)
        except ValueError:
            sound = False
        if not sound:
            number, word = next(
                (number, word)
                for number, line in enumerate(lines)
                for word in line.split()
                if math.isnan(_number(word))
            )
            raise self.error(f"a frame needs finite numbers under 1e15, not {_shown(word)}", number)
        return values.reshape(frames, self.width)

    def check_widths(self, lines: Array, counts: Array, declared: int) -> None:
        """Frames may be wrapped over lines, but a lost value must not shift the later ones."""
        width, ends = self.width, np.cumsum(counts)
        if not width:
            wrong = np.ones(len(counts), bool)
        elif len(counts) == declared and ends[-1] > (declared - 1) * counts[0] > 0:
            wrong = counts != width
            wrong[-1] = counts[-1] > width
        elif ends[-1] == declared * width and len(counts) != declared:
            return
        else:
            wrong = (ends - counts) // width != (ends - 1) // width
            if wrong.any():
                # Blame the line that began the frame.
                first = (ends - counts)[wrong.argmax()] // width * width
                wrong = ends > first
        if wrong.any():
            row = wrong.argmax()
            raise self.error(
                f"this row has {counts[row]} values, but the joints have {width} channels",
                lines[row],
            )


def _channels(joints: list[_Joint], rows: Array, frame_time: float) -> list[Channel]:
    count = len(rows)
    timing = Curve(np.arange(count) * frame_time, np.zeros(count))

    def keyed(values: Array) -> Curve:
        return mapped(timing, lambda _: values)  # Every curve shares the one array of times.

    channels = []
    for number, joint in enumerate(joints):
        vectors: dict[str, Array] = {}
        rotation = None
        for kind, axis, column in joint.channels:
            if kind == "rotation":
                half, turn = rows[:, column] * (np.pi / 360), np.zeros((count, 4))
                turn[:, axis], turn[:, 3] = np.sin(half), np.cos(half)
                rotation = turn if rotation is None else quaternions.multiply(rotation, turn)
            else:
                attribute = "scale" if kind == "scale" else "translation"
                if attribute not in vectors:
                    rest = (1.0, 1.0, 1.0) if kind == "scale" else joint.offset
                    vectors[attribute] = np.tile(rest, (count, 1))
                vectors[attribute][:, axis] = rows[:, column]
        channels += [Channel(number, name, keyed(values)) for name, values in vectors.items()]
        if rotation is not None:
            channels.append(Channel(number, "rotation", as_rotation(keyed(rotation), "rotation")))
    return channels
