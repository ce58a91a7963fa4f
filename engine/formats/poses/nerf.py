"""NeRF's transforms.json: a camera-to-world matrix for each picture, and perhaps a time."""

import json
from decimal import Decimal
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.formats.poses.columns import MATRICES, Columns
from engine.formats.poses.names import picture_order
from engine.formats.poses.rows import STAMP, Rows
from engine.formats.poses.table import Table
from engine.limits import check_limit
from engine.motion.arrays import Array

_TIMES = ("time", "timestamp")


def read_nerf(text: str, name: str, has_rate: bool) -> tuple[Table, Columns, Rows]:
    """With a rate, the frames are in the order of their times, and else of their pictures."""
    table, frames = Table(name, [], noun="frame"), _frames(text, name)
    matrices = np.array([_matrix(frame) for frame in frames])
    if np.isnan(matrices[:, :12]).all():
        raise table.error(0, "it has no `transform_matrix` of 4x4 or 3x4 numbers")
    key = next((key for key in _TIMES if any(key in frame for frame in frames)), "")
    if not key and not has_rate:
        raise EngineError(f"{name}: its frames have no times; give their --rate")
    # A frame with no pose may lack what the others are ordered by, and then keeps its place.
    posed = np.flatnonzero(np.isfinite(matrices).all(axis=1))
    order = np.arange(len(frames))
    # The tools that make these files from COLMAP's keep its order, which is arbitrary.
    named = np.flatnonzero([isinstance(frame.get("file_path"), str) for frame in frames])
    if np.isin(posed, named).all():
        order[named] = named[picture_order([frames[number]["file_path"] for number in named])]
    timed = np.array([isinstance(frames[number].get(key), int | Decimal) for number in order])
    if key and np.isin(posed, order[timed]).all():
        order[timed] = sorted(order[timed], key=lambda number: frames[number][key])
    places = {role: place for place, role in enumerate(MATRICES["4x4"])}
    stamps = np.empty((len(frames), 0), STAMP)
    if not has_rate:
        places["t"] = len(places)
        texts = [[str(frames[number].get(key)).encode("ascii", "replace")] for number in order]
        stamps = np.array(texts, STAMP)
    rows = Rows(np.add(order, 1), stamps, matrices[order], np.zeros(len(frames), bool))
    columns = Columns(places, 0, "header")
    if key and has_rate:
        columns.notes.append(f"--rate spaced the frames evenly, in place of their `{key}`")
    return table, columns, rows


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
    return [frame if isinstance(frame, dict) else {} for frame in frames]


def _matrix(frame: Any) -> Array:
    """Its 16 numbers, row by row, or NaN if it has none."""
    try:
        matrix = np.array(frame["transform_matrix"], float)
    except (KeyError, TypeError, ValueError, OverflowError):
        matrix = np.empty(0)
    if matrix.shape not in ((4, 4), (3, 4), (16,), (12,)):
        return np.full(16, np.nan)
    return np.append(matrix, (0, 0, 0, 1))[:16]
