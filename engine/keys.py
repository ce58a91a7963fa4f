"""The names of keyboard keys."""

from engine.errors import unknown

_NAMED = (
    *("space", "enter", "tab", "escape", "backspace", "insert", "delete"),
    *("left", "right", "up", "down", "home", "end", "page_up", "page_down"),
    *(f"f{number}" for number in range(1, 13)),
)
_SYNONYMS = {" ": "space", "return": "enter", "esc": "escape"}


def key_name(key: object, strict: bool = True) -> str:
    """The one spelling of a key: a lower-case character, or one of the named keys."""
    name = str(key).lower()
    name = _SYNONYMS.get(name, name)
    if strict and len(name) != 1 and name not in _NAMED:
        raise unknown("key", key, ["any single character", *_NAMED])
    return name
