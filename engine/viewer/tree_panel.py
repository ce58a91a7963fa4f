"""The tree of entities and its search box, at the top of the side panel."""

import math

from slimgui import imgui

from engine.view import view_of
from engine.viewer import theme
from engine.viewer.entity_names import kind_of
from engine.viewer.session import Session
from engine.viewer.window import Event

_ROW, _INDENT, _ARROW = 19, 10, 18
_FEWEST_ROWS, _SHARE_OF_THE_PANEL = 4, 0.27
_LEAVING = ("enter", "escape")
_EDITING_KEYS = {
    "left": imgui.Key.KEY_LEFT_ARROW,
    "right": imgui.Key.KEY_RIGHT_ARROW,
    "left_shift": imgui.Key.MOD_SHIFT,
    "right_shift": imgui.Key.MOD_SHIFT,
    "left_ctrl": imgui.Key.MOD_CTRL,
    "right_ctrl": imgui.Key.MOD_CTRL,
    **{
        name: imgui.Key[f"KEY_{name.upper()}"]
        for name in ("backspace", "delete", "home", "end", "a", *_LEAVING)
    },
}


class TreePanel:
    def __init__(self, session: Session) -> None:
        self.typing = False
        """Whether the search box has the keyboard."""
        self._session = session
        self._box: tuple[theme.Pair, theme.Pair] | None = None

    def note_press(self, place: theme.Pair | None) -> None:
        """Dear ImGui knows only some frames later, by when letters would have reached the scene."""
        self.typing = False
        if place and self._box and self._session.panels:
            (left, top), (right, bottom) = self._box
            self.typing = left <= place[0] < right and top <= place[1] < bottom

    def takes(self, event: Event) -> bool:
        """Whether the search box has used an event up. Others must still hear of keys let go."""
        io, kind = imgui.get_io(), event.kind
        if kind == "key_up" and event.value in _EDITING_KEYS:
            io.add_key_event(_EDITING_KEYS[event.value], False)
        if not self.typing or kind not in ("text", "key_down", "repeat"):
            return False
        if kind == "text":
            io.add_input_characters_utf8(event.value)
        elif kind == "key_down" and event.value in _EDITING_KEYS:
            io.add_key_event(_EDITING_KEYS[event.value], True)
            self.typing = event.value not in _LEAVING
        return True

    def draw(self) -> None:
        tree, count = self._session.tree, len(view_of(self._session.scene).records)
        imgui.set_next_item_width(-1)
        hint = f"Search {count:,} {'entity' if count == 1 else 'entities'}"
        tree.search(imgui.input_text_with_hint("##search", hint, tree.query)[1])
        corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        self._box = corners if imgui.is_item_visible() else None
        tree.work()
        rows = max(int(_SHARE_OF_THE_PANEL * imgui.get_window_height() / _ROW), _FEWEST_ROWS)
        rows = min(rows, max(count, _FEWEST_ROWS))
        imgui.push_style_color(imgui.Col.CHILD_BG, theme.WELL)
        imgui.push_style_color(imgui.Col.SCROLLBAR_BG, theme.WELL)
        if imgui.begin_child("tree", (0, rows * _ROW)):
            self._rows(rows)
        imgui.end_child()
        imgui.pop_style_color(2)

    def _rows(self, shown: int) -> None:
        """Only those that are scrolled into view cost anything."""
        session, scroll = self._session, imgui.get_scroll_y()
        tree, view, pen = session.tree, view_of(session.scene), imgui.get_window_draw_list()
        (left, top), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()[0]
        if not tree.entities:
            pen.add_text((left + 8, top + 1), theme.MUTED, "" if tree.asked else "Nothing found")
            return
        row = tree.take_revealed_row()
        if row is not None and not scroll <= row * _ROW <= scroll + (shown - 1) * _ROW:
            imgui.set_scroll_y(max(row - shown // 2, 0) * _ROW)
        clicked = imgui.invisible_button("rows", (max(width, 1), len(tree.entities) * _ROW))
        pointer_x, pointer_y = imgui.get_mouse_pos()
        hovered = (pointer_y - top) // _ROW if imgui.is_item_hovered() or clicked else None
        first = int(scroll // _ROW)
        rows = range(first, min(math.ceil(scroll / _ROW) + shown, len(tree.entities)))
        # Deep in a skeleton, the rows move left so that their names still fit.
        deepest = max((tree.depths[row] for row in rows), default=0)
        outdent = max(deepest - int(width / 2 / _INDENT), 0)
        selected = session.selection and session.selection.record.entity
        for row in rows:
            if (entity := tree.entities[row]) not in view.records:
                continue
            x, y = left + max(tree.depths[row] - outdent, 0) * _INDENT, top + row * _ROW
            if entity == selected or row == hovered:
                color = theme.CHOSEN if entity == selected else theme.RAISED
                pen.add_rect_filled((left, y), (left + width, y + _ROW), color)
            self._row(entity, x, y, left + width, entity == selected)
            if clicked and row == hovered:
                if pointer_x < x + _ARROW and tree.has_children(entity):
                    tree.toggle(entity)
                else:
                    session.select(entity)

    def _row(self, entity: int, x: float, y: float, right: float, selected: bool) -> None:
        session, pen = self._session, imgui.get_window_draw_list()
        tree, view = session.tree, view_of(session.scene)
        if tree.has_children(entity):
            arrow = (
                ((5, 7), (13, 7), (9, 13)) if tree.is_open(entity) else ((7, 5), (13, 9), (7, 13))
            )
            pen.add_convex_poly_filled([(x + dx, y + dy) for dx, dy in arrow], theme.MUTED)
        label = " ".join(session.label(entity).split())
        pen.add_text((x + _ARROW, y + 1), theme.TEXT, label)
        kind = kind_of(view, entity)
        begin = round(right - 6 - imgui.calc_text_size(kind)[0])
        fits = begin > x + _ARROW + imgui.calc_text_size(label)[0] + 8
        if fits and view.name_of(entity) and kind != "group":
            pen.add_text((begin, y + 1), theme.TEXT if selected else theme.MUTED, kind)
