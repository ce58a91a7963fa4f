"""The header of OptiTrack Motive's CSV, whose rows give each column's type, body and axis."""

import re
from itertools import count, pairwise, zip_longest

from engine.errors import unknown
from engine.formats.poses import cells
from engine.formats.poses.columns import ADVICE, EULER, POSITION, QUATERNION, Columns
from engine.formats.poses.names import METRES, unit_named
from engine.formats.poses.table import Table, is_blank
from engine.motion.angles import ORDERS

_AXES_ROW = re.compile(r'[\s"]*frame[ "]*([,;\t|])[ "]*time', re.I)
_TYPES = ("rigid body", "bone", "marker")
_MOST_LINES = 60

Body = tuple[str, str, str]
"""Its type, name and ID."""


def find_motive(table: Table) -> tuple[Table, list[list[str]]] | None:
    """The table laid out as Motive's header says, and that header's rows from the types down."""
    found = ((n, _AXES_ROW.match(line)) for n, line in enumerate(table.lines[:_MOST_LINES]))
    last, match = next(((n, match) for n, match in found if match), (0, None))
    if match is None:
        return None
    rows = [cells.fields(line, match[1]) for line in table.lines[: last + 1] if not is_blank(line)]
    typed = [n for n, row in enumerate(rows[:-3]) if sum(c.lower() in _TYPES for c in row) > 2]
    if not typed:
        return None
    starts = (n for n in range(last + 1, len(table.lines)) if not is_blank(table.lines[n]))
    if (start := next(starts, None)) is None:
        raise table.error(last, "no frames follow the header")
    # A body may be out of sight for most of a take, so only the frame and its time are sure.
    width = max(map(len, rows[typed[0] :]))
    laid_out = table._replace(
        start=start,
        delimiter=table.delimiter if table.delimiter[0] == match[1] else match[1],
        spans=(1,) * width,
        valued=(True, True, *[False] * (width - 2)),
    )
    return laid_out, rows[typed[0] :]


def motive_columns(table: Table, header: list[list[str]]) -> Columns:
    """Rigid bodies and then bones; or the markers, in a take that has neither."""
    line, settings = table.start - 1, _settings(table)
    columns = Columns({"frame": 0}, line, "header", {"t": "s"}, bodies={}, needs_pose=False)
    for place, name in enumerate(header[-1][:4]):
        if re.match(r"time(?! ?code)", name, re.I):
            columns.places["t"] = place
    stated = settings.get("length units", "m")
    if (unit := unit_named(stated)) not in METRES:
        raise table.error(0, str(unknown("length unit", stated, METRES)))
    # Motive names the turns about the body's own axes, which is the reverse about fixed ones.
    order = settings.get("rotation type", "")[::-1]
    columns.euler_order = order if order in ORDERS else "zyx"

    bodies = _bodies(header)
    chosen = [body for kind in _TYPES[:2] for body in bodies if body[0] == kind]
    if settings.get("coordinate space") == "local" and any(b[0] == "bone" for b in chosen):
        chosen = [body for body in chosen if body[0] != "bone"]
        cause = "its bones are relative to their parents; export global coordinates, or BVH"
        if not chosen:
            raise table.error(0, cause)
        columns.notes.append(f"left out the skeleton, as {cause}")
    markers = [body for body in bodies if body[0] == "marker"]
    chosen = chosen or [b for b in markers if not b[1].startswith("Unlabeled")] or markers
    if not chosen:
        raise table.error(line, f"the header names no rigid body, bone or marker; {ADVICE}")
    taken = {"pose"}
    for number, body in enumerate(chosen):
        roles, prefix, name = bodies[body], f"{number}:", body[1] or body[0]
        if "rw" in roles:
            roles = {role.replace("r", "q"): place for role, place in roles.items()}
        for group in (POSITION, QUATERNION, EULER):
            if 0 < len(roles.keys() & group) < len(group):
                raise table.error(line, f"an axis of {name!r} is missing; {ADVICE}")
        columns.places |= {prefix + role: place for role, place in roles.items()}
        columns.units |= {prefix + role: unit if role in POSITION else "deg" for role in roles}
        if name in taken:
            name = next(free for n in count(2) if (free := f"{name} {n}") not in taken)
        taken.add(columns.bodies.setdefault(prefix, name))
    return columns


def _settings(table: Table) -> dict[str, str]:
    """The first line holds names and values in turn."""
    lines = (line.lower() for line in table.lines[: table.start])
    titles = (line for line in lines if "length units" in line or "rotation type" in line)
    return dict(pairwise(cells.fields(next(titles, ""), table.delimiter[0])))


def _bodies(header: list[list[str]]) -> dict[Body, dict[str, int]]:
    """The cell of each role of each body."""
    bodies: dict[Body, dict[str, int]] = {}
    for place, column in enumerate(zip_longest(*header, fillvalue="")):
        quantity, axis = column[-2].lower(), column[-1].lower()
        role = {"position": axis, "rotation": f"r{axis}"}.get(quantity)
        if role in (*POSITION, *EULER, "rw"):
            body = column[0].lower(), column[1], column[2] if len(column) > 4 else ""
            bodies.setdefault(body, {}).setdefault(role, place)
    return bodies
