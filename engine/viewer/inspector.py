"""The side panel: the view, the selected entity with its graphs, and where the time goes."""

import itertools
from collections.abc import Iterator

import numpy as np
from slimgui import imgui

from engine.components.placement import Name
from engine.motion.arrays import Array
from engine.view import view_of
from engine.viewer import theme
from engine.viewer.selection import Selection
from engine.viewer.session import Session

WIDTH = 288
_LABELS = 88
_GRAPH_HEIGHT = 64
_MOST_LISTED = 500
_MOST_SEARCHED = 5000
_AUTOMATIC = -1


def draw(session: Session) -> None:
    _view(session)
    theme.heading("Selection")
    shown = (
        session.label(session.selection.record.entity) if session.selection else "Nothing selected"
    )
    if (entity := theme.choice("entity", shown, _entities(session), -1)) is not None:
        session.select(entity)
    if session.selection is None:
        imgui.text_disabled("Click something to see how it moves.")
    elif session.selection.attribute:
        _values(session, session.selection)
        _graphs(session, session.selection)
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
    if (camera := theme.choice("camera", shown, cameras.items(), -1)) is not None:
        session.look_through(None if camera == _AUTOMATIC else camera)
    third = ((imgui.get_content_region_avail()[0] - 12) / 3, 0)
    session.grid = theme.toggle("Grid", session.grid, "A grid on the ground", third)
    imgui.same_line()
    session.trails = theme.toggle("Trail", session.trails, "Dots at equal times", third)
    imgui.same_line()
    if imgui.button("Frame all", third):
        session.frame_all()


def _label(text: str) -> None:
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(text)
    imgui.same_line(_LABELS)


def _entities(session: Session) -> Iterator[tuple[int, str]]:
    scene_view = view_of(session.scene)
    records = itertools.islice(scene_view.records.values(), _MOST_SEARCHED)
    notable = (each.entity for each in records if Name in each.parts or scene_view.animated(each))
    for entity in list(itertools.islice(notable, _MOST_LISTED)):
        yield entity, session.label(entity)


def _values(session: Session, selection: Selection) -> None:
    if selection.mover is not selection.record:
        imgui.text_disabled(f"Moved by {session.label(selection.mover.entity)}")
    animated = view_of(session.scene).animated(selection.mover)
    pen = imgui.get_window_draw_list()
    for name in dict.fromkeys(["translation", "rotation", "scale", *animated]):
        left, top = imgui.get_cursor_screen_pos()
        if imgui.selectable(f"##{name}", name == selection.attribute)[0] and name in animated:
            selection.choose(name)
        shown = name if len(name) <= 12 else f"{name[:9]}..."
        if shown != name:
            imgui.set_item_tooltip(name)
        pen.add_text((left, top), theme.TEXT if name in animated else theme.MUTED, shown)
        numbers = selection.value(name)[:4].tolist()
        cell = (WIDTH - 24 - 80) / max(len(numbers), 3)
        for place, (number, color) in enumerate(zip(numbers, theme.COMPONENTS, strict=False), 1):
            text = f"{round(number, 2) + 0:.2f}" if abs(number) < 1000 else f"{number:.4g}"
            x = left + 78 + place * cell - imgui.calc_text_size(text)[0]
            pen.add_text((round(x), top), color, text)


def _graphs(session: Session, selection: Selection) -> None:
    if selection.graphs is None:
        imgui.text_disabled("Sampling...")
        return
    start, end = session.transport.span
    now = min(max((session.scene.time - start) / (end - start), 0.0), 1.0)
    values, speeds, _ = selection.graphs
    low, high = float(values.min()), float(values.max())
    _graph(
        selection.attribute, f"{low:.3g} to {high:.3g}", values, (low, high), now, theme.COMPONENTS
    )
    unit = "deg/s" if selection.attribute == "rotation" else "units/s"
    speed = f"{speeds[min(int(now * len(speeds)), len(speeds) - 1)]:.4g} {unit}"
    _graph("speed", speed, speeds[:, None], (0, 1.1 * float(speeds.max())), now, (theme.TRAIL,))


def _graph(
    title: str, note: str, values: Array, limits: theme.Pair, now: float, colors: tuple[int, ...]
) -> None:
    pen, width = imgui.get_window_draw_list(), imgui.get_content_region_avail()[0]
    left, top = imgui.get_cursor_screen_pos()
    imgui.dummy((width, _GRAPH_HEIGHT + 20))
    pen.add_text((left, top), theme.MUTED, title)
    pen.add_text((round(left + width - imgui.calc_text_size(note)[0]), top), theme.MUTED, note)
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
        pen.add_text((round(left + width - imgui.calc_text_size(text)[0]), y), theme.TEXT, text)
