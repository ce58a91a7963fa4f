"""The side panel: the view, the selected entity with its graphs, and where the time goes."""

import numpy as np
from slimgui import imgui

from engine.components.state_machine import StateMachine
from engine.motion.arrays import Array
from engine.view import view_of
from engine.viewer import theme
from engine.viewer.selection import Selection
from engine.viewer.session import Session
from engine.viewer.tree import ancestors_of

WIDTH = 288
_LABELS, _FRAME_ALL = 72, 76
_GRAPH_HEIGHT = 52
_AUTOMATIC = -1
_TOGGLES = (
    ("grid", "Grid", "A grid on the ground (G)"),
    ("trails", "Trail", "The selection's path, with dots at equal times (T)"),
    ("skeletons", "Bones", "The skeletons of skinned characters (K)"),
    ("limbs", "IK", "IK targets in red and poles in green (I)"),
    ("states", "States", "The present state of each state machine (M)"),
)


def draw(session: Session) -> None:
    _view(session)
    if (selection := session.selection) is None:
        theme.heading("Selection")
        imgui.text_disabled("Click something to see how it moves.")
    else:
        _machine(session, selection)
        theme.heading(session.label(selection.record.entity))
        if selection.attribute:
            _values(session, selection)
            _graphs(session, selection)
    _costs(session.transport.costs)


def _view(session: Session) -> None:
    theme.heading("View")
    if session.clips:
        _label("Clip")
        clip = theme.choice("clip", session.clips[session.clip], enumerate(session.clips), -1)
        if clip is not None:
            session.choose_clip(clip)
    _label("Camera")
    cameras = {each: session.label(each) for each in session.cameras} or {_AUTOMATIC: "Automatic"}
    shown = "Free" if session.orbit else cameras[session.scene.camera or _AUTOMATIC]
    if (camera := theme.choice("camera", shown, cameras.items(), -_FRAME_ALL - 6)) is not None:
        session.look_through(None if camera == _AUTOMATIC else camera)
    imgui.same_line()
    if imgui.button("Frame all", (_FRAME_ALL, 0)):
        session.frame_all()
    share = (imgui.get_content_region_avail()[0] + 4) / len(_TOGGLES) - 4
    imgui.push_style_var(imgui.StyleVar.FRAME_PADDING, (0, 4))
    for number, (name, label, tip) in enumerate(_TOGGLES):
        if number:
            imgui.same_line(spacing=4)
        setattr(session, name, theme.toggle(label, getattr(session, name), tip, (share, 0)))
    imgui.pop_style_var()


def _label(text: str) -> None:
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(text)
    imgui.same_line(_LABELS)


def _right_aligned(right: float, top: float, color: int, text: str) -> None:
    left = round(right - imgui.calc_text_size(text)[0])
    imgui.get_window_draw_list().add_text((left, top), color, text)


def _machine(session: Session, selection: Selection) -> None:
    """The state machine of the selection, or of the character that it is part of."""
    view, entity = view_of(session.scene), selection.record.entity
    if entity not in view.records:
        return
    family = (view.records[each] for each in (entity, *ancestors_of(view, entity)))
    if (owner := next((each for each in family if StateMachine in each.parts), None)) is None:
        return
    theme.heading(f"State of {session.label(owner.entity)}")
    pen, width = imgui.get_window_draw_list(), imgui.get_content_region_avail()[0]
    rows = [("state", session.scene.state_of(owner.entity), theme.MARKER)]
    rows += [(name, f"{value:.4g}", theme.TEXT) for name, value in view.parameters(owner).items()]
    left, top = imgui.get_cursor_screen_pos()
    imgui.dummy((width, 18 * len(rows)))
    for row, (name, text, color) in enumerate(rows):
        y = top + 18 * row
        pen.add_text((left, y), theme.MUTED, name)
        _right_aligned(left + width, y, color, text)


def _values(session: Session, selection: Selection) -> None:
    if selection.mover is not selection.record:
        imgui.text_disabled(f"Moved by {session.label(selection.mover.entity)}")
    animated = view_of(session.scene).animated(selection.mover)
    pen, width = imgui.get_window_draw_list(), imgui.get_content_region_avail()[0]
    imgui.push_style_color(imgui.Col.HEADER, theme.RAISED)
    for name in dict.fromkeys(["translation", "rotation", "scale", *animated]):
        left, top = imgui.get_cursor_screen_pos()
        if imgui.selectable(f"##{name}", name == selection.attribute)[0] and name in animated:
            selection.choose(name)
        shown = name if len(name) <= 12 else f"{name[:9]}..."
        if shown != name:
            imgui.set_item_tooltip(name)
        pen.add_text((left, top), theme.TEXT if name in animated else theme.MUTED, shown)
        numbers, angles = selection.reading(name)
        cell = (width - 78) / max(len(numbers), 3)
        for place, (number, color) in enumerate(
            zip(numbers.tolist(), theme.COMPONENTS, strict=False), 1
        ):
            text = f"{round(number, 2) + 0:.2f}" if abs(number) < 1000 else f"{number:.4g}"
            text = f"{round(number, 1) + 0:.1f}°" if angles else text
            _right_aligned(left + 78 + place * cell, top, color, text)
    imgui.pop_style_color()


def _graphs(session: Session, selection: Selection) -> None:
    if selection.graphs is None:
        imgui.text_disabled("Sampling...")
        return
    start, end = session.transport.span
    now = min(max((session.scene.time - start) / (end - start), 0.0), 1.0)
    values, speeds, _, angles = selection.graphs
    low, high = float(values.min()), float(values.max())
    extent = f"{low:.3g} to {high:.3g}"
    if angles:
        extent = f"{round(low, 1) + 0:g}° to {round(high, 1) + 0:g}°"
    _graph(selection.attribute, extent, values, (low, high), now, theme.COMPONENTS)
    unit = "°/s" if angles else " units/s"
    speed = f"{speeds[min(int(now * len(speeds)), len(speeds) - 1)]:.4g}{unit}"
    _graph("speed", speed, speeds[:, None], (0, 1.1 * float(speeds.max())), now, (theme.TRAIL,))


def _graph(
    title: str, note: str, values: Array, limits: theme.Pair, now: float, colors: tuple[int, ...]
) -> None:
    pen, width = imgui.get_window_draw_list(), imgui.get_content_region_avail()[0]
    left, top = imgui.get_cursor_screen_pos()
    imgui.dummy((width, _GRAPH_HEIGHT + 20))
    pen.add_text((left, top), theme.MUTED, title)
    _right_aligned(left + width, top, theme.MUTED, note)
    top, bottom = top + 20, top + 20 + _GRAPH_HEIGHT
    pen.add_rect_filled((left, top), (left + width, bottom), theme.WELL, 4)
    scale = (_GRAPH_HEIGHT - 12) / (limits[1] - limits[0] or 1.0)
    points = np.empty((len(values), 2), np.float32)
    points[:, 0] = np.linspace(left + 4, left + width - 4, len(values))
    for column, color in zip(values.T, colors, strict=False):
        points[:, 1] = bottom - 6 - (column - limits[0]) * scale
        pen.add_polyline(points, color, imgui.DrawFlags.NONE, 1.0)
    x = left + 4 + now * (width - 8)
    pen.add_rect_filled((x, top), (x + 1, bottom), theme.ACCENT)


def _costs(costs: dict[str, float]) -> None:
    theme.heading("Time per tick")
    pen, width = imgui.get_window_draw_list(), imgui.get_content_region_avail()[0]
    left, top = imgui.get_cursor_screen_pos()
    imgui.dummy((width, 18 * len(costs)))
    total = sum(costs.values()) or 1.0
    for row, (name, seconds) in enumerate(costs.items()):
        y, text = top + 18 * row, f"{seconds * 1000:.2f} ms"
        pen.add_text((left, y), theme.MUTED, name[:18])
        bar = (left + 131 + 60 * seconds / total, y + 11)
        pen.add_rect_filled((left + 130, y + 5), bar, theme.CHOSEN)
        _right_aligned(left + width, y, theme.TEXT, text)
