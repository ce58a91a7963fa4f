"""FBX as text. A whole array is one token, which numpy converts."""

import re

import numpy as np

from engine.errors import EngineError
from engine.formats.fbx.records import Record
from engine.limits import check_limit
from engine.motion.arrays import Array

_TOKEN = re.compile(
    r"""(?:[\s,]++|;[^\n]*+)*+(?:
        "(?P<string>[^"]*+)"
      | (?P<name>[A-Za-z_][\w|-]*+)[ \t]*+:
      | \*(?P<count>\d{1,18})\s*+\{\s*+(?:a\s*+:)?(?P<array>[^{}]*+)\}
      | (?P<open>\{) | (?P<close>\})
      | (?P<word>[^\s,{}";*]++)
      | (?P<other>.) | \Z
    )""",
    re.VERBOSE | re.DOTALL,
)
_WHOLE = re.compile(r"[-+]?[0-9]{1,20}")
_COMMENT = re.compile(r";[^\n]*")
# Old Windows programs write infinity as 1.#INF, and NaN as -1.#IND or nan(ind).
_NOT_FINITE = re.compile(r"[-+]?(?:1\.#\w+|nan\(\w*\))", re.IGNORECASE)


def parse_ascii(text: str) -> tuple[Record, int]:
    """The file's records, and its version."""
    root, line, counted = Record("the file", "line 1"), 1, 0
    stack: list[Record] = [root]
    record: Record | None = None
    for token in _TOKEN.finditer(text):
        if (kind := token.lastgroup) is None:
            break
        if kind == "name" or record is None or kind == "other":
            line, counted = line + text.count("\n", counted, token.start(kind)), token.start(kind)
        if kind == "name":
            record = Record(token[kind], f"line {line}")
            stack[-1].children.append(record)
        elif kind == "close" and len(stack) > 1:
            stack.pop()
            record = None
        elif record is None or kind in ("other", "close"):
            found = text[token.start(kind) :][:40].partition("\n")[0]
            cause = "the file is cut short, or damaged" if root.children else "this is no FBX file"
            raise EngineError(f"line {line}: {found!r} is not expected; {cause}")
        elif kind == "open":
            stack.append(record)
            check_limit("depth", len(stack), f"{record.place}: the nesting of records")
            record = None
        elif kind == "array":
            record.values.append(_array(record, token[kind], int(token["count"])))
        elif kind == "string":
            record.values.append(token[kind].replace("&quot;", '"'))
        else:
            record.values.append(_word(token[kind]))
    if len(stack) > 1:
        raise stack[-1].error("is never closed; the file may be cut short")
    if not root.children:
        raise EngineError("it is empty")
    declared = re.match(r"\s*; FBX (\d)\.(\d)", text)
    version = 1000 * int(declared[1]) + 100 * int(declared[2]) if declared else 7400
    stated = root.child("FBXHeaderExtension").number("FBXVersion", version)
    return root, stated if isinstance(stated, int) else version


def _word(word: str) -> int | float | str:
    try:
        return int(word) if _WHOLE.fullmatch(word) else float(_NOT_FINITE.sub("nan", word))
    except ValueError:
        return word


def _array(record: Record, text: str, count: int) -> Array:
    check_limit("elements", count, f"{record.place}: the length of an array")
    text = _COMMENT.sub("", text) if ";" in text else text
    text = _NOT_FINITE.sub("nan", text) if "#" in text or "(" in text else text
    try:
        array = np.array(text.replace(",", " ").split(), np.float64)
    except ValueError as error:
        raise record.error(f"must hold numbers: {error!s:.100}") from None
    if len(array) != count:
        raise record.error(f"says that it has {count} numbers, but has {len(array)}")
    return array
