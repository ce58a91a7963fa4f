"""The names of keyboard keys and of the pointer's buttons."""

from engine.errors import unknown

BUTTONS = ("mouse_left", "mouse_right", "mouse_middle")
"""In the order in which windows number them."""
SIDES = {name: (f"left_{name}", f"right_{name}") for name in ("shift", "ctrl", "alt")}
"""The two keys that each modifier stands for."""
MODIFIER_OF = {side: name for name, sides in SIDES.items() for side in sides}

_NAMED = (
    *("space", "enter", "tab", "escape", "backspace", "insert", "delete"),
    *("left", "right", "up", "down", "home", "end", "page_up", "page_down"),
    *(f"f{number}" for number in range(1, 13)),
    *SIDES,
    *MODIFIER_OF,
    *BUTTONS,
)
_SYNONYMS = {" ": "space", "return": "enter", "esc": "escape"} | {
    f"{side}control": f"{side}ctrl" for side in ("", "left_", "right_")
}


def key_name(key: object, strict: bool = True) -> str:
    """The one spelling of a key: a lower-case character, or one of the named keys."""
    name = str(key).lower()
    name = _SYNONYMS.get(name, name)
    if strict and len(name) != 1 and name not in _NAMED:
        raise unknown("key", key, ["any single character", *_NAMED])
    return name
