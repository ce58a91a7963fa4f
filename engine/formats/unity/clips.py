"""One AnimationClip: its curves by path, its length, its looping and its events."""

import re
from typing import NamedTuple

from engine.errors import EngineError
from engine.formats.text import stem_of
from engine.formats.unity.curves import Keys, Report, combine, read_keys, to_curve
from engine.formats.unity.document import Fields
from engine.limits import check_limit
from engine.motion.arrays import LARGEST
from engine.motion.curve import Curve

_VECTOR_LISTS = {
    "m_PositionCurves": "translation",
    "m_EulerCurves": "euler",
    "m_RotationCurves": "rotation",
    "m_ScaleCurves": "scale",
}
_REST = {"translation": (0, 0, 0), "euler": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
# Where two of these give the same component, the earlier one is used.
_TRANSFORM_FLOATS = {
    "m_AnchoredPosition": "translation",
    "m_LocalPosition": "translation",
    "localPosition": "translation",
    "localEulerAnglesRaw": "euler",
    "localEulerAnglesBaked": "euler",
    "localEulerAngles": "euler",
    "m_LocalEulerAngles": "euler",
    "m_LocalRotation": "rotation",
    "localRotation": "rotation",
    "m_LocalScale": "scale",
    "localScale": "scale",
}
_TRANSFORM_CLASSES = ("4", "224", "")
_ANIMATOR_CLASS = "95"
_MUSCLE = re.compile(r"Root[TQ]\.[xyzw]$|.* (Front-Back|Down-Up|Left-Right|In-Out|Stretch(ed)?)$")
# The engine's attributes that hold more than the one number of a float curve.
_RESERVED = ("translation", "rotation", "scale", "color", "emissive", "vertices", "weights")
_LEGACY_WRAPS = {2.0: "loop", 4.0: "pingpong"}

Curves = dict[tuple[str, str], Curve]
"""By path and attribute."""


class Motion(NamedTuple):
    """A clip whose paths are not yet numbered nodes."""

    name: str
    curves: Curves
    paths: list[str]
    duration: float
    wrap: str
    events: list[tuple[float, str]]


def read_clip(clip: Fields, report: Report) -> Motion:
    curves: Curves = {}
    _read_vectors(clip, curves, report)
    components = _read_floats(clip, curves, report)
    _report_compressed(clip, bool(curves), report)
    events = [
        (_time(event, "time"), event.text("functionName")) for event in clip.entries("m_Events")
    ]
    ends = [0.0, *(curve.duration for curve in curves.values()), *(time for time, _ in events)]
    paths = [path for path, _ in curves]
    for entry in clip.entries("m_PPtrCurves"):
        paths.append(_path(entry))
        ends += [_time(key, "time") for key in entry.entries("curve")]
        what = f"{entry.text('attribute')} of {paths[-1] or 'root'!r}"
        report(entry.place(), f"{what} swaps sprites or other objects, which is not played")
    duration, wrap = _timing(clip, max(ends), report)
    for path, floats in components.items():
        _move_by_floats(clip, path, floats, curves, duration)
    events.sort(key=lambda event: event[0])
    return Motion(
        clip.text("m_Name", "") or stem_of(clip.file), curves, paths, duration, wrap, events
    )


def _path(entry: Fields) -> str:
    path = entry.text("path")
    check_limit("depth", path.count("/") + 1, f"{entry.place('path')}: the depth of the path")
    return path


def _time(fields: Fields, name: str, default: str | None = None) -> float:
    time = fields.number(name, default)
    if not abs(time) <= LARGEST:
        raise fields.error(f"{name} must be a finite time, not {time}", name)
    return time


def _attribute(kind: str) -> str:
    return "rotation" if kind == "euler" else kind


def _read_vectors(clip: Fields, curves: Curves, report: Report) -> None:
    for name, kind in _VECTOR_LISTS.items():
        for entry in clip.entries(name):
            axes = "xyzw"[: len(_REST[kind])]
            keys = read_keys(entry.mapping("curve"), axes, report, kind == "euler")
            path, attribute = _path(entry), _attribute(kind)
            if keys is None:
                continue
            if (path, attribute) in curves:
                what = f"{path or 'root'!r} has a second {attribute} curve"
                report(entry.place(), f"{what}; only this one is played")
            try:
                curves[path, attribute] = to_curve(keys, kind)
            except EngineError as error:
                raise entry.error(str(error)) from None


def _read_floats(clip: Fields, curves: Curves, report: Report) -> dict[str, dict[str, Keys]]:
    """Add the float curves, and return those that belong to transforms, by path and attribute."""
    components: dict[str, dict[str, Keys]] = {}
    muscles = []
    for entry in clip.entries("m_FloatCurves"):
        name, path, owner = entry.text("attribute"), _path(entry), entry.text("classID", "")
        kind = _TRANSFORM_FLOATS.get(name.partition(".")[0])
        keys = read_keys(entry.mapping("curve"), "", report, kind == "euler")
        if keys is None:
            continue
        if kind and owner in _TRANSFORM_CLASSES:
            components.setdefault(path, {}).setdefault(name, keys)
        if owner == _ANIMATOR_CLASS and _MUSCLE.match(name):
            muscles.append(entry)
        if not name or name in _RESERVED or (path, name) in curves:
            script = entry.get("script")
            guid = script.text("guid", "") if isinstance(script, Fields) else ""
            name += f"@{guid[:8] or owner}"
            if (path, name) in curves:
                name += f"#{len(curves)}"
        curves[path, name] = to_curve(keys)
    if muscles:
        report(muscles[0].place(), "humanoid muscle curves need an avatar, so they move no marker")
    return components


def _move_by_floats(
    clip: Fields, path: str, floats: dict[str, Keys], curves: Curves, end: float
) -> None:
    for kind, rest in _REST.items():
        stems = [stem for stem, meaning in _TRANSFORM_FLOATS.items() if meaning == kind]
        parts = [
            next((floats[name] for stem in stems if (name := f"{stem}.{axis}") in floats), None)
            for axis in "xyzw"[: len(rest)]
        ]
        if any(parts) and (path, _attribute(kind)) not in curves:
            try:
                curves[path, _attribute(kind)] = to_curve(combine(parts, rest, end), kind)
            except EngineError as error:
                raise clip.error(
                    f"{kind} of {path or 'root'!r}: {error}", "m_FloatCurves"
                ) from None


def _report_compressed(clip: Fields, has_curves: bool, report: Report) -> None:
    name = "m_CompressedRotationCurves"
    advice = "set Anim. Compression to Off in Unity's import settings and save the clip again"
    if clip.entries(name):
        if not has_curves:
            raise clip.error(f"the clip is compressed, which cannot be read; {advice}", name)
        report(clip.place(name), f"compressed rotation curves are not played; {advice}")
    elif not has_curves and "m_MuscleClip" in clip:
        raise clip.error(
            "the clip holds only the compressed data of a built game; use the project's .anim file",
            "m_MuscleClip",
        )
    elif not has_curves and not clip.entries("m_PPtrCurves"):
        report(clip.place(), "the clip has no curves to play")


def _timing(clip: Fields, last_key: float, report: Report) -> tuple[float, str]:
    """The clip's duration and wrap."""
    name = "m_AnimationClipSettings" if "m_AnimationClipSettings" in clip else "m_MuscleClipInfo"
    legacy = clip.number("m_Legacy", "0") == 1 or clip.number("m_AnimationType", "0") == 1
    wrap = _LEGACY_WRAPS.get(clip.number("m_WrapMode", "0"), "clamp")
    # Legacy playback ignores the settings, so they are often stale.
    if legacy or not clip.get(name):
        return last_key, wrap
    settings = clip.mapping(name)
    if name == "m_MuscleClipInfo":
        return last_key, "loop" if settings.number("m_LoopBlend", "0") else wrap
    for setting in ("m_StartTime", "m_CycleOffset", "m_Mirror"):
        if settings.number(setting, "0"):
            report(settings.place(setting), f"{setting} is not applied")
    stop = _time(settings, "m_StopTime", "0")
    looping = settings.number("m_LoopTime" if "m_LoopTime" in settings else "m_LoopBlend", "0")
    return stop if stop > 0 else last_key, "loop" if looping else "clamp"
