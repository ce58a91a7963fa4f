"""COLMAP's images.txt: for each picture, the world as its camera sees it, then its points."""

import math
import re

import numpy as np

from engine.formats.poses import cells
from engine.formats.poses.columns import POSITION, QUATERNION, Columns
from engine.formats.poses.names import picture_order
from engine.formats.poses.rows import Rows
from engine.formats.poses.table import Table, is_blank, split_lines
from engine.motion import quaternions

_HEADER = re.compile(r"IMAGE_ID\W+QW\W+QX\W+QY\W+QZ\W+TX\W+TY\W+TZ\W+CAMERA_ID\W+NAME")
_IMAGE = re.compile(
    r'^[ "]*\d+(?:[ \t,;|"]++[-+.\deE]++){8,15}[ \t,;|"]++[^\n]{0,500}\.(?:jpe?g|png|tiff?|bmp)\b',
    re.I | re.M,
)
_DELIMITER = re.compile(r'[\s"]*\d+[ "]*([,;|\t])')
_FIELDS = 10


def is_colmap(text: str) -> bool:
    """By its header, or without one, by a first row of an ID, a rotation and a picture's name."""
    if _HEADER.search(text, 0, 4000):
        return True
    if not _IMAGE.match(first := text[:4000].lstrip().partition("\n")[0]):
        return False
    row = _fields(first, _delimiter(first))
    return _is_image(row) and abs(math.hypot(*(cells.number(c, ",") for c in row[1:5])) - 1) < 1e-3


def read_colmap(text: str, name: str, has_rate: bool) -> tuple[Table, Columns, Rows]:
    """The cameras' own poses, in the order of their pictures' names."""
    table = Table(name, split_lines(text, name))
    images: list[tuple[int, list[str]]] = []
    damaged, points_due, delimiter = [], False, cells.SPACES
    for index, line in enumerate(table.lines):
        # The points of a picture can run to megabytes, and their start is enough to know them by.
        if is_blank(line := line[:1000]) or _HEADER.search(line):
            continue
        delimiter = delimiter if images else _delimiter(line)
        row = _fields(line, delimiter)
        numbers = not any(math.isnan(cells.number(cell, ",")) for cell in row[:12])
        is_points = points_due and numbers and len(row) != _FIELDS
        if not is_points and _is_image(row):
            images.append((index, row))
        elif not is_points and (images or numbers or cells.is_value(row[0])):
            damaged.append(index + 1)
        points_due = not is_points
    if not images:
        raise table.error(0, "found no pictures in this list of COLMAP's, so no poses")
    table = table._replace(start=images[0][0])
    if not has_rate:
        raise table.error(table.start, "COLMAP's pictures have no times; give their --rate")
    images = [images[n] for n in picture_order([" ".join(row[9:]) for _, row in images])]
    values = np.array([[cells.number(cell, ",") for cell in row[1:8]] for _, row in images])
    with np.errstate(all="ignore"):
        turns = values[:, [1, 2, 3, 0]] * (-1, -1, -1, 1)
        centres = -quaternions.rotate(quaternions.normalized(turns), values[:, 4:])
    poses = np.vstack([np.hstack([centres, turns]), np.full((len(damaged), 7), np.nan)])
    lines = np.array([*(index + 1 for index, _ in images), *damaged])
    rows = Rows(lines, np.empty((len(lines), 0), "S1"), poses, np.arange(len(lines)) >= len(images))
    places = {role: place for place, role in enumerate((*POSITION, *QUATERNION))}
    return table, Columns(places, table.start, "header"), rows


def _delimiter(image: str) -> str:
    """Whatever follows the ID."""
    match = _DELIMITER.match(image)
    return match[1] if match else cells.SPACES


def _fields(line: str, delimiter: str) -> list[str]:
    row = cells.fields(line, delimiter)
    while len(row) > 1 and not row[-1]:
        row.pop()
    return row


def _is_image(row: list[str]) -> bool:
    return len(row) >= _FIELDS and row[0].isdecimal() and row[8].isdecimal()
