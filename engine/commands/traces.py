"""Choose what a plot shows, and sample it."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from engine.commands.source import Source, find_entity
from engine.commands.times import Times
from engine.components.path import SplinePath
from engine.components.track import KeyframeTrack
from engine.errors import EngineError, unknown
from engine.formats.messages import option, report
from engine.formats.options import listed
from engine.formats.plots import Trace
from engine.formats.pressing import press_keys
from engine.motion.arrays import Array
from engine.motion.curve import Curve, is_rotation
from engine.scene import Scene
from engine.view import SceneView, view_of

_DEFAULT_ENTITIES, _DEFAULT_ATTRIBUTES = 6, 3
_FEWEST_SAMPLES, _MOST_SAMPLES, _SAMPLES_PER_KEY = 1201, 20_001, 10


class Subject(NamedTuple):
    record: Any
    attribute: str


def curve_trace(curve: Curve, span: Times) -> Trace:
    """By default from its first key to its last, and as far again each way if it wraps."""
    first, last = curve.times[0], curve.times[-1]
    margin = (last - first) * curve.form.wraps if last > first else 0.5
    start = first - margin if span.start is None else span.start
    end = last + margin if span.end is None else span.end
    _check_span(start, end, "the curve's end" if span.end is None else option("end"))
    times, keys = np.linspace(start, end, 1001), curve.times
    values, keyed = (curve(at).reshape(len(at), -1) for at in (times, keys))
    shown = (keys >= start) & (keys <= end)
    return Trace("curve", "value", times, values, keys[shown], keyed[shown], is_rotation(curve))


def scene_traces(
    source: Source, entity: object, attribute: object, compare: object, span: Times
) -> list[Trace]:
    """A trace for each entity and attribute, and for each key to `compare`."""
    entities = listed(entity, (str, Integral), option("entity"))
    attributes = listed(attribute, (str,), option("attribute"))
    keys = dict.fromkeys(map(str, listed(compare, (str, int), option("compare"))))
    if keys:
        source.refuse_to_edit("compare", "pass the path of its scene file")
    with ExitStack() as stack:
        scenes = {}
        for key in keys or [""]:
            # Each key gets a fresh scene, so that one press does not colour the next.
            scenes[key] = stack.enter_context(source.opened())
            press_keys(scenes[key], [key] if keys else [], source.name, playing=False)
        chosen = {key: _choose(scene, entities, attributes) for key, scene in scenes.items()}
        start, end = _scene_span(span, max(scene.duration for scene in scenes.values()))
        traces = []
        for key, scene in scenes.items():
            with (view := view_of(scene)).visiting() as visit:
                for trace in _traces(view, visit, chosen[key], start, end):
                    traces.append(
                        trace._replace(label=f"{trace.label}, key {key}") if key else trace
                    )
        return traces


def _scene_span(span: Times, duration: float) -> tuple[float, float]:
    start, end = span.start or 0.0, duration if span.end is None else span.end
    if not duration and span.end is None and start >= 0:
        raise EngineError(
            f"nothing in the scene lasts any time; give {option('end')} to plot it anyway"
        )
    _check_span(start, end, "the scene's end" if span.end is None else option("end"))
    return start, end


def _check_span(start: float, end: float, what_ends: str) -> None:
    if end - start <= 1e-9 * max(abs(start), 1):
        raise EngineError(f"{option('start')} ({start:g}) must be before {what_ends} ({end:g})")


def _label(view: SceneView, record: Any) -> str:
    name = view.name_of(record.entity)
    return f"entity {record.entity}" if name is None else name


def _choose(scene: Scene, entities: tuple[Any, ...], attributes: tuple[str, ...]) -> list[Subject]:
    view = view_of(scene)
    view.evaluate()
    records = [view.record(find_entity(scene, each)) for each in entities]
    moving = {record: view.animated(record) for record in records or view.records.values()}
    available = list(dict.fromkeys(name for names in moving.values() for name in names))
    if not attributes and not available:
        where = ", ".join(map(str, entities)) or "the scene"
        raise EngineError(f"nothing is animated in {where}, so there is nothing to plot")
    wanted = list(dict.fromkeys(attributes)) or _first(
        available, _DEFAULT_ATTRIBUTES, "attributes", "attribute"
    )
    subjects: list[Subject] = []
    for name in wanted:
        owners = [record for record, names in moving.items() if name in names]
        if not owners and not entities:
            raise unknown("animated attribute", name, available)
        if not entities:
            owners = _first(owners, _DEFAULT_ENTITIES, name, "entity")
        subjects += [Subject(record, name) for record in owners or moving]
    for record, name in subjects:
        if np.asarray(view.value(record, name)).dtype.kind not in "fiu":
            raise EngineError(f"{name} of {_label(view, record)} is not a number to plot")
    for record in moving.keys() - {subject.record for subject in subjects} if entities else ():
        report(f"{_label(view, record)} does not animate {', '.join(wanted)}")
    return subjects


def _first(items: list[Any], most: int, what: str, keyword: str) -> list[Any]:
    if len(items) > most:
        report(
            f"{what}: showing the first {most} of {len(items):,}; "
            f"choose others with {option(keyword)}"
        )
    return items[:most]


def _keys(subject: Subject) -> Array:
    """The key times on the entity's own clock."""
    parts, name = subject.record.parts, subject.attribute
    overruled = name == "translation" and SplinePath in parts
    if overruled or name not in list(parts.get(KeyframeTrack, ())):
        return np.empty(0)
    return np.unique(parts[KeyframeTrack][name].times)


def _traces(
    view: SceneView,
    visit: Callable[[float], None],
    subjects: list[Subject],
    start: float,
    end: float,
) -> list[Trace]:
    clocks = view.clocks
    visit(start)
    rows = [int(clocks.rows(subject.record.handle)) for subject in subjects]
    seams = [_seams(view, row, start, end) for row in rows]
    passed = max(
        (len(_keys(subject)) + 1) * (len(each) + 1)
        for subject, each in zip(subjects, seams, strict=True)
    )
    count = min(max(_SAMPLES_PER_KEY * passed, _FEWEST_SAMPLES), _MOST_SAMPLES)
    # Just inside the span, since the very end of a loop is its start again.
    margin = 1e-9 * (end - start)
    times = np.linspace(start + margin, end - margin, count)

    def read(time: float, wanted: list[Subject]) -> list[Array]:
        visit(time)
        return [np.ravel(view.value(*subject)).astype(np.float64) for subject in wanted]

    def clock(row: int, time: float) -> float:
        visit(time)
        return float(clocks.eased[row])

    samples, readings = [], []
    for time in times.tolist():
        samples.append(read(time, subjects))
        readings.append([clocks.eased[row] if row >= 0 else 0.0 for row in rows])

    traces = []
    for i, (subject, eased) in enumerate(zip(subjects, np.array(readings).T, strict=True)):
        label = _label(view, subject.record)
        values = np.array([sample[i] for sample in samples])
        if not np.isfinite(values).all():
            raise EngineError(f"{subject.attribute} of {label} is too large")
        marks = _key_passings(
            partial(clock, rows[i]), _keys(subject), times, eased, seams[i], margin
        )
        marked = np.array([read(time, [subject])[0] for time in marks.tolist()])
        path = subject.record.parts.get(SplinePath) if subject.attribute == "translation" else None
        traces.append(
            Trace(
                label,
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


def _seams(view: SceneView, row: int, start: float, end: float) -> Array:
    """The scene times within the span at which a clock begins or ends a pass."""
    clocks = view.clocks
    if row < 0 or not clocks["speed"][row]:
        return np.empty(0)
    anchor, base, speed, period, first, last = (
        float(clocks[name][row])
        for name in ("anchor", "base", "speed", "period", "first_pass", "last_pass")
    )
    low, high = sorted((base + (time - anchor) * speed) / period for time in (start, end))
    low, high = math.ceil(max(low, first)), math.floor(min(high, last + 1))
    if high - low > _MOST_SAMPLES // _SAMPLES_PER_KEY:
        raise EngineError(
            f"{high - low:,} loops are too many for one plot; give a nearer {option('end')}"
        )
    times: Array = anchor + (np.arange(low, high + 1) * period - base) / speed
    return np.sort(times)


def _key_passings(
    clock: Callable[[float], float],
    keys: Array,
    times: Array,
    eased: Array,
    seams: Array,
    margin: float,
) -> Array:
    """The scene times at which a clock, read as `eased` at `times`, passes or reaches a key."""
    if not len(keys):
        return keys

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
