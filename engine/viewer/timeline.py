"""The bottom panel: the transport's buttons, and a ruler to scrub with keys and markers."""

import math
from time import perf_counter

import numpy as np
from slimgui import imgui

from engine.geometry.axes import round_step
from engine.view import view_of
from engine.viewer import marks, theme
from engine.viewer.key_times import Span
from engine.viewer.session import Session
from engine.viewer.transport import SPEEDS, STEP

HEIGHT = 100
_RULER_HEIGHT = 50
_SHARE_FOR_MARKS = 0.05
_BACK, _BAR = ((4, -5), (4, 5), (-3, 0)), ((-5, -5), (-3, -5), (-3, 5), (-5, 5))
_ICONS: dict[str, list[tuple[theme.Pair, ...]]] = {
    "start": [_BAR, _BACK],
    "back": [((2, -4), (2, 4), (-3, 0))],
    "on": [((-2, -4), (3, 0), (-2, 4))],
    "play": [((-4, -6), (6, 0), (-4, 6))],
    "pause": [((x, -6), (x + 3, -6), (x + 3, 6), (x, 6)) for x in (-5, 2)],
}


class Timeline:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.well = (0.0, 0.0, 0.0, 0.0)
        """The left, top, right and bottom of the ruler, whose ground the overlay fills."""
        self._marked: object = None
        self._revision, self._next_search = -1, 0.0
        self._keys: list[float] = []
        self._markers: list[tuple[float, str]] = []

    def draw(self) -> None:
        self._buttons()
        self._ruler()

    def _buttons(self) -> None:
        session = self._session
        scene, transport = session.scene, session.transport
        if _icon_button("start", "Go to the start"):
            scene.seek(0.0)
        if _icon_button("back", "One frame back"):
            transport.step(-1)
        if _icon_button("play" if scene.paused else "pause", "Play or pause", 44):
            transport.toggle()
        if _icon_button("on", "One frame on"):
            transport.step(1)
        pace = theme.choice("pace", f"{abs(scene.speed):g}x", ((s, f"{s:g}x") for s in SPEEDS), 76)
        if pace is not None:
            transport.set_pace(pace)
        imgui.same_line()
        if theme.toggle("Reverse", scene.speed < 0, "Play backwards") != (scene.speed < 0):
            transport.reverse()
        imgui.same_line()
        if transport.restartable:
            transport.looping = theme.toggle("Loop", transport.looping, "Start again at the end")
        else:
            imgui.begin_disabled()
            theme.toggle("Loop", False, "This scene keeps its own time, so it is never restarted")
            imgui.end_disabled()
        imgui.same_line(spacing=16)
        left = imgui.get_cursor_pos_x()
        imgui.text(f"{scene.time:.2f} s")
        imgui.same_line(left + 68)
        imgui.text_disabled(f"frame {round(scene.time / STEP)}")
        imgui.same_line(imgui.get_window_width() - 64)
        session.helping = theme.toggle("Help", session.helping, "Keys and gestures", (52, 0))

    def _ruler(self) -> None:
        transport, pen = self._session.transport, imgui.get_window_draw_list()
        (edge, top), outer = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()[0]
        left, width, bottom = edge + 8, max(outer - 16, 1), top + _RULER_HEIGHT
        imgui.invisible_button("ruler", (max(outer, 1), _RULER_HEIGHT))
        transport.scrubbing = imgui.is_item_active()
        if transport.scrubbing or imgui.is_item_deactivated():  # A flick ends as it moves.
            transport.scrub((imgui.get_mouse_pos()[0] - left) / width)
        start, end = span = transport.span
        self._find_marks(span, width)
        scale = width / (end - start)
        now = left + min(max((transport.scene.time - start) * scale, 0), width)
        self.well = (edge, top, edge + outer, bottom)
        pen.add_rect_filled((left, bottom - 3), (now, bottom), theme.CHOSEN)
        step = round_step(70 / scale)
        for number in range(math.ceil(start / step), math.floor(end / step + 1e-9) + 1):
            x: float = round(left + (number * step - start) * scale)
            pen.add_rect_filled((x, top + 4), (x + 1, bottom - 3), theme.RAISED)
            if x < left + width - 30:
                pen.add_text((x + 5, top + 1), theme.MUTED, f"{number * step:g}")
        y = bottom - 10
        for offset in self._keys:
            x = left + offset
            if len(self._keys) > width / 10:
                pen.add_rect_filled((x, y - 3), (x + 1, y + 3), theme.KEY)
            else:
                pen.add_quad_filled((x, y - 4), (x + 4, y), (x, y + 4), (x - 4, y), theme.KEY)
        free = -math.inf
        for time, name in self._markers:
            x = left + (time - start) * scale
            pen.add_rect_filled((x - 1, top + 19), (x + 1, bottom - 3), theme.MARKER)
            length = imgui.calc_text_size(name)[0]
            if (begin := x + 5 if x + 5 + length < left + width else x - 5 - length) > free:
                pen.add_text((begin, top + 17), theme.MARKER, name)
                free = begin + length
        pen.add_rect_filled((now - 1, top), (now + 1, bottom), theme.ACCENT)
        pen.add_triangle_filled((now - 6, top), (now + 6, top), (now, top + 8), theme.ACCENT)

    def _find_marks(self, span: Span, width: float) -> None:
        view, selection = view_of(self._session.scene), self._session.selection
        subject = selection.mover if selection else None
        # A game edits its scene in every tick, and the marks are not worth a search in each.
        due = self._session.scene.paused or perf_counter() >= self._next_search
        marked, began = (view, subject, span, width), perf_counter()
        if self._marked != marked or (due and self._revision != view.revision):
            offsets = (marks.key_times(view, subject, span) - span[0]) / (span[1] - span[0])
            offsets *= width
            # A capture has more keys than the ruler has pixels.
            self._keys = offsets[np.unique(offsets // 4, return_index=True)[1]].tolist()
            self._markers = marks.marker_times(view, span)
            self._marked, self._revision = marked, view.revision
            self._next_search = began + (perf_counter() - began) / _SHARE_FOR_MARKS


def _icon_button(icon: str, tip: str, width: float = 28) -> bool:
    left, top = imgui.get_cursor_screen_pos()
    pressed = imgui.button(f"##{tip}", (width, 0))
    imgui.set_item_tooltip(tip)
    x, y = left + width / 2, top + imgui.get_frame_height() / 2
    for shape in _ICONS[icon]:
        corners = [(x + right, y + down) for right, down in shape]
        imgui.get_window_draw_list().add_convex_poly_filled(corners, theme.TEXT)
    imgui.same_line()
    return pressed
