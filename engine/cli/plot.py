"""Graph value, speed and acceleration against time, into a .png or .svg."""

import argparse
import math
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine.cli.opening import add_file_arguments, open_scene
from engine.components.path import SplinePath
from engine.components.placement import Name
from engine.components.track import KeyframeTrack
from engine.errors import EngineError, printable, unknown
from engine.formats.plots import Trace, check_can_plot, write_plot
from engine.motion.arrays import Array, finite
from engine.scene import Scene
from engine.storage.records import Record

_DEFAULT_ENTITIES, _DEFAULT_ATTRIBUTES = 6, 3
_FEWEST_SAMPLES, _MOST_SAMPLES, _SAMPLES_PER_KEY = 1201, 20_001, 10


class Subject(NamedTuple):
    record: Record
    attribute: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="OUT", help="a .png or .svg file"
    )
    for flag, what in (("--entity", "a name or number"), ("--attribute", "such as translation")):
        parser.add_argument(
            flag, action="append", default=[], metavar="NAME", help=f"{what}; may be repeated"
        )
    parser.add_argument("--start", type=float, default=0.0, metavar="T", help="default: 0")
    parser.add_argument("--end", type=float, metavar="T", help="default: the scene's duration")
    parser.add_argument("--compare", metavar="KEY,KEY", help="overlay the scene after each key")


def run(arguments: argparse.Namespace) -> int:
    check_can_plot(arguments.output)
    keys = [""] if arguments.compare is None else arguments.compare.split(",")
    with ExitStack() as stack:
        scenes = {}
        for key in dict.fromkeys(key.strip() for key in keys):
            # Each key gets a fresh scene, so that one press does not colour the next.
            scene = scenes[key] = stack.enter_context(closing(open_scene(arguments)))
            if arguments.compare is not None and not scene.press(key):
                raise unknown(f"key for {arguments.file}:", key, scene._key_handlers)
        chosen = {
            key: _choose(scene, arguments.entity, arguments.attribute)
            for key, scene in scenes.items()
        }
        start, end = _span(arguments, max(scene.duration for scene in scenes.values()))
        traces = [
            trace._replace(label=f"{trace.label}, key {key}") if key else trace
            for key, scene in scenes.items()
            for trace in _traces(scene, chosen[key], start, end)
        ]
    write_plot(arguments.output, traces, Path(arguments.file).name)
    return 0


def _span(arguments: argparse.Namespace, duration: float) -> tuple[float, float]:
    start = finite(arguments.start, "--start")
    end = duration if arguments.end is None else finite(arguments.end, "--end")
    if end - start <= 1e-9 * max(abs(start), 1):
        if not duration and arguments.end is None:
            raise EngineError("nothing in the scene lasts any time; give --end to plot it anyway")
        source = "the scene's end" if arguments.end is None else "--end"
        raise EngineError(f"--start ({start:g}) must be before {source} ({end:g})")
    return start, end


def _label(record: Record) -> str:
    return str(record.parts[Name].text) if Name in record.parts else f"entity {record.entity}"


def _choose(scene: Scene, entities: list[str], attributes: list[str]) -> list[Subject]:
    scene.seek(scene.time)
    known = scene._registry.records
    numbers = [
        int(name) if name.isdecimal() and name not in scene._registry.named else scene.find(name)
        for name in entities
    ]
    records = [scene._registry.record(n) for n in numbers] or list(known.values())
    moving = {record: scene._storage.animated(record) for record in records}
    available = list(dict.fromkeys(name for names in moving.values() for name in names))
    if not attributes and not available:
        where = ", ".join(entities) or "the scene"
        raise EngineError(f"nothing is animated in {where}, so there is nothing to plot")
    attributes = list(dict.fromkeys(attributes)) or _first(
        available, _DEFAULT_ATTRIBUTES, "attributes", "--attribute"
    )
    subjects: list[Subject] = []
    for name in attributes:
        owners = [record for record, names in moving.items() if name in names]
        if not owners and not entities:
            raise unknown("animated attribute", name, available)
        if not entities:
            labels = _first([str(r.entity) for r in owners], _DEFAULT_ENTITIES, name, "--entity")
            owners = owners[: len(labels)]
        subjects += [Subject(record, name) for record in owners or moving]
    for record, name in subjects:
        if np.asarray(scene._storage.value(record, name)).dtype.kind not in "fiu":
            raise EngineError(f"{name} of {_label(record)} is not a number to plot")
    for record in moving.keys() - {subject.record for subject in subjects} if entities else ():
        _note(f"{_label(record)} does not animate {', '.join(attributes)}")
    return subjects


def _first(items: list[str], most: int, what: str, flag: str) -> list[str]:
    if len(items) > most:
        _note(f"{what}: showing the first {most} of {len(items):,}; choose others with {flag}")
    return items[:most]


def _note(message: str) -> None:
    print(f"keyframe: {printable(message)}", file=sys.stderr)


def _keys(subject: Subject) -> Array:
    """The key times on the entity's own clock."""
    parts, name = subject.record.parts, subject.attribute
    overruled = name == "translation" and SplinePath in parts
    if overruled or name not in list(parts.get(KeyframeTrack, ())):
        return np.empty(0)
    return np.unique(parts[KeyframeTrack][name].times)


def _traces(scene: Scene, subjects: list[Subject], start: float, end: float) -> list[Trace]:
    clocks = scene._storage.clocks
    scene.seek(start)
    rows = [int(clocks.rows(subject.record.handle)) for subject in subjects]
    seams = [_seams(scene, row, start, end) for row in rows]
    passed = max(
        (len(_keys(subject)) + 1) * (len(each) + 1)
        for subject, each in zip(subjects, seams, strict=True)
    )
    count = min(max(_SAMPLES_PER_KEY * passed, _FEWEST_SAMPLES), _MOST_SAMPLES)
    # Just inside the span, since the very end of a loop is its start again.
    margin = 1e-9 * (end - start)
    times = np.linspace(start + margin, end - margin, count)

    def read(time: float, wanted: list[Subject]) -> list[Array]:
        scene.seek(time)
        return [np.ravel(scene._storage.value(*subject)).astype(np.float64) for subject in wanted]

    samples, readings = [], []
    for time in times.tolist():
        samples.append(read(time, subjects))
        readings.append([clocks.eased[row] if row >= 0 else 0.0 for row in rows])

    traces = []
    for i, (subject, eased) in enumerate(zip(subjects, np.array(readings).T, strict=True)):
        values = np.array([sample[i] for sample in samples])
        if not np.isfinite(values).all():
            raise EngineError(f"{subject.attribute} of {_label(subject.record)} is too large")
        marks = _key_passings(scene, rows[i], _keys(subject), times, eased, seams[i], margin)
        marked = np.array([read(time, [subject])[0] for time in marks.tolist()])
        path = subject.record.parts.get(SplinePath) if subject.attribute == "translation" else None
        traces.append(
            Trace(
                _label(subject.record),
                subject.attribute,
                times,
                values,
                marks,
                marked.reshape(len(marks), values.shape[1]),
                rotation=subject.attribute == "rotation",
                error=0.0 if path is None else path.spline.error * path.spline.length,
            )
        )
    return traces


def _seams(scene: Scene, row: int, start: float, end: float) -> Array:
    """The scene times within the span at which a clock begins or ends a pass."""
    clocks = scene._storage.clocks
    if row < 0 or not clocks["speed"][row]:
        return np.empty(0)
    anchor, base, speed, period, first, last = (
        float(clocks[name][row])
        for name in ("anchor", "base", "speed", "period", "first_pass", "last_pass")
    )
    low, high = sorted((base + (time - anchor) * speed) / period for time in (start, end))
    low, high = math.ceil(max(low, first)), math.floor(min(high, last + 1))
    if high - low > _MOST_SAMPLES // _SAMPLES_PER_KEY:
        raise EngineError(f"{high - low:,} loops are too many for one plot; give a nearer --end")
    times: Array = anchor + (np.arange(low, high + 1) * period - base) / speed
    return np.sort(times)


def _key_passings(
    scene: Scene, row: int, keys: Array, times: Array, eased: Array, seams: Array, margin: float
) -> Array:
    """The scene times at which a clock, read as `eased` at `times`, passes or reaches a key."""
    if not len(keys):
        return keys

    def clock(time: float) -> float:
        scene.seek(time)
        return float(scene._storage.clocks.eased[row])

    edges = np.unique(np.clip([seams - margin, seams + margin], times[0], times[-1]))
    at, order = np.unique(np.append(times, edges), return_index=True)
    eased = np.append(eased, [clock(time) for time in edges.tolist()])[order]
    on_edge = np.isin(at, edges)
    slack = 1e-7 * max(float(np.abs(keys).max()), 1e-9)

    found = []
    for key in keys[(keys >= eased.min() - slack) & (keys <= eased.max() + slack)].tolist():
        side = np.sign(eased - key) * (np.abs(eased - key) > slack)
        touching = np.flatnonzero(side == 0)
        for rest in np.split(touching, np.flatnonzero(np.diff(touching) > 1) + 1):
            # An easing can linger at a key, but reaches it only as the pass begins or ends.
            ends = rest[on_edge[rest]]
            if len(ends):
                found.append(at[ends[np.abs(eased[ends] - key).argmin()]])
            elif len(rest):
                found.append(min(at[rest[0]] + 2 * margin, at[-1]))
        for i in np.flatnonzero(side[:-1] * side[1:] < 0).tolist():
            (early, late), (before, after) = at[i : i + 2], eased[i : i + 2]
            # Halving tells a passing from a leap over the key, which never closes in on it.
            for _ in range(30):
                guess = early + (late - early) * (key - before) / (after - before)
                if abs(clock(guess) - key) <= slack:
                    found.append(guess + side[i + 1] * margin)
                    break
                middle = (early + late) / 2
                if ((reading := clock(middle)) - key) * side[i] > 0:
                    early, before = middle, reading
                else:
                    late, after = middle, reading
    return np.sort(found)
