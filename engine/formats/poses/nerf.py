"""NeRF's transforms.json: a camera-to-world matrix for each picture, and perhaps a time."""

import json
from decimal import Decimal
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.formats.poses.columns import MATRICES, Columns
from engine.formats.poses.names import natural_key
from engine.formats.poses.rows import STAMP, Rows
from engine.formats.poses.table import Table
from engine.limits import check_limit
from engine.motion.arrays import Array

_TIMES = ("time", "timestamp")


def read_nerf(text: str, name: str, has_rate: bool) -> tuple[Table, Columns, Rows]:
    """With a rate, the frames are in the order of their times, and else of their pictures."""
    table, frames = Table(name, [], noun="frame"), _frames(text, name)
    matrices = np.array([_matrix(table, number, frame) for number, frame in enumerate(frames)])
    key = next((key for key in _TIMES if any(key in frame for frame in frames)), "")
    if not key and not has_rate:
        raise EngineError(f"{name}: its frames have no times; give their --rate")
    order = list(range(len(frames)))
    # The tools that make these files from COLMAP's keep its order, which is arbitrary.
    if all(isinstance(frame.get("file_path"), str) for frame in frames):
        order.sort(key=lambda number: natural_key(frames[number]["file_path"]))
    if key and all(isinstance(frame.get(key), int | Decimal) for frame in frames):
        order.sort(key=lambda number: frames[number][key])
    places = {role: place for place, role in enumerate(MATRICES["4x4"])}
    stamps = np.empty((len(frames), 0), STAMP)
    if not has_rate:
        places["t"] = len(places)
        texts = [[str(frames[number].get(key)).encode("ascii", "replace")] for number in order]
        stamps = np.array(texts, STAMP)
    rows = Rows(np.add(order, 1), stamps, matrices[order], np.zeros(len(frames), bool))
    return table, Columns(places, 0, "header"), rows


def _frames(text: str, name: str) -> list[Any]:
    check_limit("elements", text.count(","), f"{name}: the number of values")
    try:
        # A float would round a stamp's last digits away.
        document = json.loads(text, parse_float=Decimal)
    except json.JSONDecodeError as error:
        raise EngineError(f"{name}, line {error.lineno}: not JSON: {error.msg}") from None
    except (ValueError, ArithmeticError, RecursionError):
        raise EngineError(f"{name}: its JSON is too deep, or has too large a number") from None
    frames = document.get("frames") if isinstance(document, dict) else None
    if not isinstance(frames, list) or not frames:
        raise EngineError(f"{name}: it has no list of `frames`, so it is no NeRF transforms.json")
    return frames


def _matrix(table: Table, number: int, frame: Any) -> Array:
    """Its 16 numbers, row by row."""
    try:
        matrix = np.array(frame["transform_matrix"], float)
    except (KeyError, TypeError, ValueError, OverflowError):
        matrix = np.empty(0)
    if matrix.shape not in ((4, 4), (3, 4), (16,), (12,)):
        raise table.error(number, "it has no `transform_matrix` of 4x4 or 3x4 numbers")
    return np.append(matrix, (0, 0, 0, 1))[:16]
