"""The panels around the picture and the messages over it, drawn with Dear ImGui."""

import numpy as np
from OpenGL import GL
from slimgui import imgui
from slimgui.integrations.opengl import OpenGLRenderer

from engine.view import view_of
from engine.viewer import inspector, rigs, theme, timeline
from engine.viewer.controls import help_rows
from engine.viewer.orbit import project
from engine.viewer.session import Session
from engine.viewer.tree_panel import TreePanel
from engine.viewer.window import Event, Window

_SMALLEST_WITH_PANELS = (640, 400)


class Overlay:
    """Works in nominal pixels, so that it is the same size on every screen."""

    def __init__(self, session: Session, window: Window) -> None:
        self.covering = False
        """Whether a list is open or the pointer is on a message, which then gets the press."""
        self._session, self._window = session, window
        self._timeline, self._tree = timeline.Timeline(session), TreePanel(session)
        self._context = imgui.create_context()
        imgui.set_current_context(self._context)
        self._io = io = imgui.get_io()
        io.ini_filename = None
        io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_VTX_OFFSET
        io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_TEXTURES
        theme.apply()
        with window.current():
            self._renderer = OpenGLRenderer()  # type: ignore[no-untyped-call]
        if session.panels is None:
            session.panels = bool(np.greater_equal(self.size, _SMALLEST_WITH_PANELS).all())

    def close(self) -> None:
        with self._window.current():
            self._renderer.shutdown()  # type: ignore[no-untyped-call]
        imgui.destroy_context(self._context)

    @property
    def size(self) -> theme.Pair:
        (width, height), ratio = self._window.size, self._window.pixel_ratio
        # The renderer multiplies back and rounds down.
        return (width + 0.01) / ratio, (height + 0.01) / ratio

    @property
    def picture(self) -> theme.Pair:
        """The size of what the panels leave, at the top left."""
        width, height = self.size
        if not self._session.panels:
            return width, height
        return max(width - inspector.WIDTH, 1), max(height - timeline.HEIGHT, 1)

    @property
    def picture_pixels(self) -> tuple[int, int]:
        width, height = (max(round(side * self._window.pixel_ratio), 1) for side in self.picture)
        return width, height

    def feed(self, events: list[Event]) -> list[Event]:
        """Gives the events back, less what was typed into the search box."""
        io, (width, height), left = self._io, self.size, []
        for event in events:
            if self._tree.takes(event):
                continue
            left.append(event)
            kind, (x, y), value, _ = event
            if kind == "press" and value == 0:
                self._tree.note_press(None if self.covering else (x * width, y * height))
            if kind == "move":
                io.add_mouse_pos_event(x * width, y * height)
            elif kind == "leave" and not self._session.transport.scrubbing:
                io.add_mouse_pos_event(-1e4, -1e4)
            elif kind in ("press", "release") and value < 3:
                io.add_mouse_button_event(value, kind == "press")
            elif kind == "wheel":
                io.add_mouse_wheel_event(0, value)
        return left

    def lay_out(self, dt: float) -> None:
        """Build this frame's panels, and act on whatever was done to them."""
        io, session, (width, height) = self._io, self._session, self.picture
        io.display_size, io.delta_time = self.size, max(dt, 1e-4)
        io.display_framebuffer_scale = (self._window.pixel_ratio,) * 2
        imgui.new_frame()  # type: ignore[no-untyped-call]
        self._mark_selection()
        with session.guarded():
            self._label_states()
        session.transport.scrubbing = False
        if session.panels:
            imgui.push_style_color(imgui.Col.WINDOW_BG, 0)
            theme.begin_panel("timeline", (0, height), (self.size[0] + 1, timeline.HEIGHT + 1))
            with session.guarded():
                self._timeline.draw()
            imgui.end()
            theme.begin_panel("inspector", (width, 0), (inspector.WIDTH + 1, height + 1))
            with session.guarded():
                self._tree.draw()
                inspector.draw(session)
            imgui.end()
            imgui.pop_style_color()
        self.covering = imgui.is_popup_open("", imgui.PopupFlags.ANY_POPUP)
        if session.helping:
            self._help()
        if session.error:
            self._error(session.error)
        elif notice := session.notice:
            theme.begin_panel("notice", (width / 2, height - 12), (0, 0), (0.5, 1))
            imgui.text(notice)
            imgui.end()
        imgui.render()

    def paint(self) -> None:
        if self._session.panels:
            self._clear_panels()
        self._renderer.render(imgui.get_draw_data())

    def _clear_panels(self) -> None:
        """Software renderers clear a large area far faster than they blend a rectangle over it."""
        (width, height), (across, down) = self._window.size, self.picture_pixels
        well = (round(each * self._window.pixel_ratio) for each in self._timeline.well)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        for color, left, top, right, bottom in (
            (theme.PANEL, 0, down, width, height),
            (theme.PANEL, across, 0, width, down),
            (theme.WELL, *well),
        ):
            GL.glClearColor(*imgui.color_convert_u32_to_float4(color))
            GL.glScissor(left, height - bottom, max(right - left, 0), max(bottom - top, 0))
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glDisable(GL.GL_SCISSOR_TEST)

    def _mark_selection(self) -> None:
        selection, frame = self._session.selection, self._session.frame
        width, height = self.picture
        if not (selection and frame and self._session.panels):
            return
        place = project(frame.view, width / height, selection.position())
        if place is not None and 0 <= min(place) <= max(place) <= 1:
            pen, middle = imgui.get_background_draw_list(), (place[0] * width, place[1] * height)
            pen.add_circle(middle, 9, theme.WELL, thickness=4)
            pen.add_circle(middle, 9, theme.TRAIL, thickness=2)

    def _label_states(self) -> None:
        session, pen = self._session, imgui.get_background_draw_list()
        if not (session.states and session.frame):
            return
        pen.push_clip_rect((0, 0), self.picture)
        labels = rigs.state_labels(view_of(session.scene), session.frame.view, self.picture)
        for (x, y), name in labels:
            width, height = imgui.calc_text_size(name)
            left, top = round(x - width / 2), max(round(y - height - 22), 4)
            corners = (left - 6, top - 2), (left + width + 6, top + height + 3)
            pen.add_rect_filled(*corners, theme.PANEL, 4)
            pen.add_text((left, top), theme.MARKER, name)
        pen.pop_clip_rect()

    def _error(self, message: str) -> None:
        width, height = self.picture
        imgui.push_style_color(imgui.Col.WINDOW_BG, theme.ALARM)
        theme.begin_panel("error", (12, height - 12), (max(width - 24, 1), 0), (0, 1))
        imgui.text_wrapped(message)
        if imgui.button("Dismiss"):
            self._session.dismiss_error()
        imgui.same_line()
        imgui.text_disabled("Save the file to try again.")
        self.covering |= imgui.is_window_hovered()
        imgui.end()
        imgui.pop_style_color()

    def _help(self) -> None:
        (width, height), own = self.picture, view_of(self._session.scene).keyboard.used
        imgui.set_next_window_size_constraints((0, 0), (width, height))
        theme.begin_panel("help", (width / 2, height / 2), (380, 0), (0.5, 0.5))
        imgui.push_style_var(imgui.StyleVar.ITEM_SPACING, (6, 3))
        if own:
            theme.heading("This scene's keys")
            imgui.text_wrapped("   ".join(own))
        theme.heading("The viewer's keys")
        for keys, meaning in help_rows(own):
            imgui.text_colored(imgui.color_convert_u32_to_float4(theme.KEY), keys)
            imgui.same_line(150)
            imgui.text(meaning)
        imgui.pop_style_var()
        self.covering |= imgui.is_window_hovered()
        imgui.end()
