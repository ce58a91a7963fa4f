"""Which column holds what: from --columns, from the header, or from the table's shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from engine.errors import EngineError
from engine.formats.poses import cells, rosbag
from engine.formats.poses.columns import ADVICE, MATRICES, Columns, from_flag, has_orientation
from engine.formats.poses.headerless import from_shape, guessed_order
from engine.formats.poses.names import PER_SECOND, Name, matrix_cells, read_name, unit_named
from engine.formats.poses.table import Table, is_blank

# Its JPL quaternion from the world to the body has the numbers of Hamilton's the other way.
_OPENVINS_STATE = re.compile(r"\W*timestamp\W+s\W+q\W+p\W+v\W+bg\W+ba\b")


def find_columns(table: Table, flag: str | None, has_rate: bool) -> Columns:
    if flag is None and any(map(_OPENVINS_STATE.match, table.lines[: table.start])):
        return from_flag(table, "sec,qx,qy,qz,qw,x,y,z")
    columns = _named_or_guessed(table, flag, has_rate)
    if "t" in columns.places and rosbag.is_in_nanoseconds(table, columns.places["t"]):
        columns.units["t"] = "ns"
    return columns


def _named_or_guessed(table: Table, flag: str | None, has_rate: bool) -> Columns:
    headers = list(_headers(table))
    if flag is not None:
        columns = from_flag(table, flag)
        named = [row for _, row in headers if len(row) >= table.width and _names_axes(row)]
        for role, place in columns.places.items():
            if named and place < len(named[0]):
                unit = read_name(named[0][place]).unit
                if role not in columns.units or unit in PER_SECOND:
                    columns.units[role] = unit
        return columns
    failures = []
    for line, row in headers:
        if _names_axes(row):
            try:
                return _from_header(table, line, rosbag.qualified(table, row))
            except EngineError as failure:
                failures.append(failure)
    if failures:
        raise failures[0]
    for line, row in headers[:1]:
        if len(row) >= table.width > 1 and all(row[:2]) and not is_blank(table.lines[line]):
            columns = from_shape(table, has_rate, line)
            if table.delimiter != cells.SPACES or len(row) == table.width:
                known = ",".join(columns.places)
                for size, roles in reversed(MATRICES.items()):
                    known = known.replace(",".join(roles), size)
                columns.notes.append(f"the names on line {line + 1} are unknown, so read {known}")
            return columns
    return from_shape(table, has_rate, table.start)


def _names_axes(row: list[str]) -> bool:
    names = [read_name(text) for text in row]
    sure = [n for n in names if n.axis and n.kind != "other" and not n.axis.isdigit()]
    if any(n.kind != "bare" or not n.body for n in sure):
        return True
    return len(sure) > 2 or bool(matrix_cells(row))


def _headers(table: Table) -> Iterator[tuple[int, list[str]]]:
    """The lines above the rows as one name for each cell, the likeliest header first."""
    above = [
        (index, row)
        for index in range(max(0, table.start - 60), table.start)
        if re.search(r"\w|\u00b0", "".join(row := _split(table, index)))
    ]
    units: list[str] = []
    if len(above) > 1 and _is_units(above[-1][1]):
        units = above.pop()[1]
    ranked = sorted(range(len(above)), key=lambda n: (is_blank(table.lines[above[n][0]]), -n))
    for number in ranked:
        index, row = above[number]
        is_comment = is_blank(table.lines[index])
        forms = [row]
        if number and len(above[number - 1][1]) > 1:
            # A row of groups, such as Position and Rotation, may stand over a row of axes.
            groups = [*above[number - 1][1], *[""] * len(row)]
            filled = accumulate(groups, _text_or_last)
            forms.append(
                [f"{a if b else own} {b}" for a, own, b in zip(filled, groups, row, strict=False)]
            )
        for form in forms:
            pairs = zip(form, [*units, *[""] * len(form)], strict=False)
            names = _per_cell(table, [f"{a} [{b.strip('[]()')}]" if b else a for a, b in pairs])
            timed = any(read_name(text).kind in ("time", "frame") for text in names)
            is_prose = (is_comment or table.delimiter == cells.SPACES) and not timed
            if table.width <= len(names) <= len(table.valued) or (
                len(names) > 2 and not is_prose and (not is_comment or _names_axes(names))
            ):
                yield index, names


def _is_units(row: list[str]) -> bool:
    known = sum(bool(unit_named(text)) for text in row)
    return known > 0 and not _names_axes([text for text in row if not unit_named(text)])


def _split(table: Table, index: int) -> list[str]:
    line = table.lines[index][:100_000]
    if line.lstrip().startswith(cells.COMMENTS) and not line.startswith(f"#{table.delimiter}"):
        line = line.lstrip("#/% ")
    elif line.startswith("# "):
        line = line[2:]
    line = re.sub(r"^(columns?|format|fields)\s*:\s*", "", line, flags=re.I)
    if table.delimiter != cells.SPACES and table.delimiter[0] in line:
        return cells.fields(line, table.delimiter[0])
    for delimiter in (";", ",", "\t"):
        if len(row := cells.fields(line, delimiter)) >= max(2, min(table.width, len(table.spans))):
            return row
    if table.delimiter != cells.SPACES and not is_blank(table.lines[index]):
        row = line.split()
        return row if len(row) == len(table.spans) and _names_axes(row) else [line]
    return cells.fields(re.sub(r"(?<=\S) {1,4}(?=[(\[])", "", line), cells.SPACES)


def _per_cell(table: Table, row: list[str]) -> list[str]:
    if len(row) >= table.width > len(table.spans):
        return row
    names = []
    for text, span in zip(row, [*table.spans, *[1] * len(row)], strict=False):
        listed = re.search(r"[(\[_ ]([xyzw](?:[, ]*[xyzw]){1,3})[)\]]?$", text.lower())
        axes = re.sub("[, ]", "", listed[1]) if listed else "xyzw"
        stem = text[: listed.start()] if listed else text
        if span > 1 and (unit := read_name(stem).unit):
            stem = re.sub(r"[_ ][a-z]+$", "", stem) + f" [{unit}]"
        names += [text] if span == 1 else [f"{stem} {axis}" for axis in axes.ljust(4, "_")[:span]]
    return names


@dataclass
class _Group:
    kind: str
    body: str
    axes: dict[str, int] = field(default_factory=dict)
    numbered: bool = False

    @property
    def follows(self) -> bool:
        return "follow" in self.body or (self.body == "f" and len(self.axes) > 2)


def _groups(names: list[Name]) -> list[_Group]:
    groups: list[_Group] = []
    latest: dict[tuple[str, str], _Group] = {}
    for place, name in enumerate(names):
        if name.axis and name.kind != "other":
            key = (name.kind, name.body)
            if key not in latest or name.axis in latest[key].axes:
                groups.append(_Group(*key))
                latest[key] = groups[-1]
            latest[key].axes[name.axis] = place
    for group in groups:
        numbered = set("0123" if group.kind == "quaternion" else "012")
        if group.kind in ("position", "quaternion") and set(group.axes) == numbered:
            axes = "wxyz"[-len(group.axes) :]
            group.axes = {axes[int(digit)]: place for digit, place in group.axes.items()}
            group.numbered = True
        if "w" in group.axes and len(group.axes) > 1:
            group.kind = "quaternion"
    return [g for g in groups if g.kind != "bare" or len(set(g.axes) & set("xyz")) > 1]


def _from_header(table: Table, line: int, row: list[str]) -> Columns:
    if len(row) < table.width:
        cause = f"the header has {len(row)} names but rows have {table.width} values"
        hint = " (commas cannot be both delimiter and decimal mark)" * (table.delimiter == ",")
        raise table.error(line, f"{cause}{hint}; {ADVICE}")
    names = [read_name(text) for text in row[: len(table.valued)]]
    matrix = _matrix(row[: len(names)])
    for place in matrix.values():
        names[place] = Name("other")
    columns = Columns(_clock(table, names), line, "header", notes=rosbag.mixed_frames(table, row))

    def listed(groups: list[_Group]) -> str:
        return ", ".join(repr(row[min(group.axes.values())]) for group in groups[:6])

    def choose(groups: list[_Group], what: str, body: str | None) -> _Group | None:
        if body is not None:
            own = [group for group in groups if group.body == body]
            groups = own or [g for g in groups if not (g.body and g.body in located)]
        groups = [g for g in groups if not g.body] or groups
        groups = [g for g in groups if g.kind in ("position", "quaternion")] or groups
        groups = [g for g in groups if len(g.axes) > 2] or groups
        heads = [g for g in groups if re.search("head|hmd|cam", g.body)]
        if len(groups) > 1 and len(heads) == 1:
            others = listed([group for group in groups if group is not heads[0]])
            columns.notes.append(f"took {listed(heads)} and not {others}, which --columns can pick")
            return heads[0]
        if len(groups) > 1:
            raise table.error(line, f"the {what} could start at any of {listed(groups)}; {ADVICE}")
        return groups[0] if groups else None

    groups = _groups(names)
    located = {group.body for group in groups if group.kind in ("position", "bare")}
    for prefix in ("", "f"):
        own = [group for group in groups if group.follows == bool(prefix)]
        if matrix and not prefix:
            own = [g for g in own if g.kind in ("position", "bare") and "m03" not in matrix]
            columns.places |= matrix
        position = choose([g for g in own if g.kind in ("position", "bare")], "position", None)
        turning = [group for group in own if group.kind not in ("position", "bare")]
        rotation = choose(turning, "orientation", position.body if position else None)
        if not (prefix or position or rotation or matrix):
            raise table.error(line, f"no column is named as a position or orientation; {ADVICE}")
        for group in filter(None, (position, rotation)):
            letter = "" if group is position else "q" if group.kind == "quaternion" else "r"
            axes = set(group.axes)
            if axes != set("xyzw") if letter == "q" else not axes <= set("xyz"):
                cause = f"it is unclear which axes go with {listed([group])}"
                raise table.error(line, f"{cause}, or one is missing; {ADVICE}")
            columns.places |= {prefix + letter + axis: place for axis, place in group.axes.items()}
            if group.kind == "turn":
                columns.roll_pitch_yaw, columns.euler_order = True, "xyz"
            if group.numbered and letter == "q":
                columns.notes.append(guessed_order(columns.places, prefix))
    columns.units = {role: names[place].unit for role, place in columns.places.items()}
    taken = set(columns.places.values())
    unread = [
        repr(row[p])
        for p, n in enumerate(names)
        if table.valued[p] and p not in taken and n.kind not in ("other", "time", "frame")
    ]
    if len(unread) > 2 and not has_orientation(columns.places):
        columns.notes.append(f"found no orientation among {', '.join(unread[:8])}; {ADVICE}")
    return columns


def _matrix(row: list[str]) -> dict[str, int]:
    """The roles of the largest whole matrix that the header names."""
    found = {f"m{i}{j}": place for (i, j), place in matrix_cells(row).items()}
    # As in r11, r12, r13, t1, the position may have other names and yet be the fourth column.
    if found and [found[f"m{i}0"] - found["m00"] for i in range(3)] == [0, 4, 8]:
        fourth = {f"m{i}3": found[f"m{i}0"] + 3 for i in range(3)}
        names = [read_name(row[place]) for place in fourth.values() if place < len(row)]
        if [name.axis for name in names] in (list("123"), list("012")):
            found = fourth | found
    whole = [roles for roles in MATRICES.values() if found.keys() >= set(roles)]
    return {role: found[role] for role in whole[-1]} if whole else {}


def _clock(table: Table, names: list[Name]) -> dict[str, int]:
    def of_kind(kind: str) -> list[int]:
        return [p for p, name in enumerate(names) if name.kind == kind and table.valued[p]]

    frames = sorted(of_kind("frame"), key=lambda place: "frame" not in names[place].body)
    places = {"frame": frames[0]} if frames else {}
    times, dates = of_kind("time"), of_kind("date")
    for whole, part in pairwise(times):
        a, b = names[whole], names[part]
        is_pair = a.body == b.body and a.unit == "s" and b.unit in ("ns", "us")
        if not is_pair or part != whole + 1:
            continue
        if len(times) == 2 or not all(rosbag.is_unset(table, p) for p in (whole, part)):
            return places | {"t": whole, "subsecond": part}
    if times:
        # ROS writes when a message arrived first, and when it was measured in its header.
        measured = (p for p in times if "headerstamp" in names[p].body)
        places["t"] = next((p for p in measured if not rosbag.is_unset(table, p)), times[0])
    if dates:
        places["date" if times else "t"] = dates[0]
    return places


def _text_or_last(last: str, text: str) -> str:
    return text or last
