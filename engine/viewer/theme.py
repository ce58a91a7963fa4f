"""The overlay's colours, type and spacing. Lengths are in nominal pixels."""

from pathlib import Path
from typing import Any

from slimgui import imgui

from engine.typography.fonts import default_font_path

Pair = tuple[float, float]


def packed(rgb: int, alpha: int = 255) -> int:
    return int.from_bytes([*rgb.to_bytes(3), alpha], "little")


PANEL, WELL, RAISED, LIT = map(packed, (0x1C2028, 0x12151B, 0x2B313D, 0x3B4353))
TEXT, MUTED, ACCENT, KEY, MARKER = map(packed, (0xE4E8EF, 0x8D97A9, 0x5AA2FF, 0xF2C14E, 0x62D2A2))
TRAIL, ALARM, CHOSEN = map(packed, (0xFF8A3D, 0x5C1F26, 0x2C5A96))
COMPONENTS = tuple(map(packed, (0xFF7178, 0x86D974, 0x6CAEFF, 0xC9CFDA)))
FONT_SIZE = 15.0
_FIXED = (
    imgui.WindowFlags.NO_TITLE_BAR
    | imgui.WindowFlags.NO_RESIZE
    | imgui.WindowFlags.NO_MOVE
    | imgui.WindowFlags.NO_NAV
    | imgui.WindowFlags.NO_FOCUS_ON_APPEARING
)
_USES = {
    TEXT: "TEXT",
    MUTED: "TEXT_DISABLED",
    PANEL: "WINDOW_BG SCROLLBAR_BG",
    WELL: "POPUP_BG",
    RAISED: "FRAME_BG BUTTON SEPARATOR",
    LIT: "FRAME_BG_HOVERED BUTTON_HOVERED HEADER_HOVERED SCROLLBAR_GRAB BORDER",
    CHOSEN: "FRAME_BG_ACTIVE BUTTON_ACTIVE HEADER HEADER_ACTIVE",
}


def apply() -> None:
    imgui.get_io().fonts.add_font_from_memory_ttf(Path(default_font_path()).read_bytes(), FONT_SIZE)
    style: Any = imgui.get_style()
    style.window_padding, style.frame_padding, style.item_spacing = (12, 10), (8, 4), (6, 6)
    style.window_border_size, style.scrollbar_size = 0, 8
    style.frame_rounding = style.popup_rounding = 4
    style.separator_text_border_size, style.separator_text_padding = 1, (0, 4)
    for color, uses in _USES.items():
        for use in uses.split():
            style.colors[imgui.Col[use]] = imgui.color_convert_u32_to_float4(color)


def begin_panel(name: str, place: Pair, size: Pair, pivot: Pair = (0, 0)) -> None:
    """A size of 0 fits the contents. End it with `imgui.end`."""
    imgui.set_next_window_pos(place, pivot=pivot)
    imgui.set_next_window_size(size)
    imgui.begin(name, flags=_FIXED)


def heading(text: str) -> None:
    imgui.push_style_color(imgui.Col.TEXT, MUTED)
    imgui.separator_text(text)
    imgui.pop_style_color()


def toggle(label: str, on: bool, tip: str, size: Pair = (0, 0)) -> bool:
    """A button that is lit while `on`. Gives its new state."""
    imgui.push_style_color(imgui.Col.BUTTON, CHOSEN if on else RAISED)
    pressed = imgui.button(label, size)
    imgui.pop_style_color()
    imgui.set_item_tooltip(tip)
    return on != pressed


def choice(name: str, shown: str, options: Any, width: float) -> Any:
    """A drop-down list of (value, label) pairs. Gives the value just chosen, or None."""
    chosen = None
    imgui.set_next_item_width(width)
    if imgui.begin_combo(f"##{name}", shown, imgui.ComboFlags.HEIGHT_LARGE):
        for value, label in options:
            if imgui.selectable(f"{label}##{value}", label == shown)[0]:
                chosen = value
        imgui.end_combo()
    return chosen
