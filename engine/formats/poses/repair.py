"""Leave out the rows that hold no pose, put the rest in order, and keep account of both."""

import numpy as np

from engine.formats.poses.log import Recording
from engine.motion.arrays import Array

_LARGEST = 1e30
"""Trackers write the largest float32 for a value that they do not have."""


class RepairLog:
    """What was done to which lines, for one warning."""

    def __init__(self, notes: list[str], noun: str) -> None:
        self.notes, self._noun = notes, noun

    def add(self, what: str, lines: Array) -> None:
        if len(lines) and (note := f"{what} ({_listed(lines, self._noun)})") not in self.notes:
            self.notes.append(note)


def _listed(lines: Array, noun: str) -> str:
    lines = np.sort(lines)
    breaks = np.flatnonzero(np.diff(lines) > 1)
    firsts, lasts = lines[np.r_[0, breaks + 1]], lines[np.r_[breaks, -1]]
    runs = [str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts[:12], lasts, strict=False)]
    more = f", ...: {len(lines)} in all" if len(firsts) > 12 else ""
    return f"{noun}{'s' * (len(lines) > 1)} {', '.join(runs)}{more}"


def repaired(
    raw: Recording, lines: Array, usable: Array, repairs: RepairLog, label: str
) -> Recording | None:
    """The body's rows among `usable`, or None if it has none. `label` starts each note."""
    parts = list(raw[1:])
    filled = [None if part is None else (np.abs(part) < _LARGEST).all(axis=1) for part in parts]
    if raw.quaternions is not None:
        squares = np.einsum("ij,ij->i", raw.quaternions, raw.quaternions)
    for number, has in enumerate(filled):
        if has is not None and not (has & usable & (number != 1 or squares > 1e-12)).any():
            what = "orientation" if number else "position"
            repairs.add(f"{label}no row has a whole {what}", lines[usable])
            parts[number] = filled[number] = None
    if all(part is None for part in parts):
        return None
    keep = usable & np.all([has for has in filled if has is not None], axis=0)
    repairs.add(f"{label}skipped rows with empty, NaN or unreadable cells", lines[usable & ~keep])
    body = Recording(raw.times, *parts)
    lost = keep & (squares <= 1e-12) if body.quaternions is not None else np.zeros_like(keep)
    lost |= _fell_to_origin(body, keep & ~lost)
    repairs.add(f"{label}skipped rows of zeros, where tracking was lost", lines[lost])
    rows = np.flatnonzero(keep & ~lost)
    if not len(rows):
        return None
    steps = np.diff(raw.times[rows])
    if (steps < 0).any():
        repairs.add("sorted rows that were out of order", lines[rows[1:][steps < 0]])
        rows = rows[np.argsort(raw.times[rows], kind="stable")]
        steps = np.diff(raw.times[rows])
    if (steps == 0).any():
        earlier = lines[rows[:-1][steps == 0]]
        repairs.add("skipped rows whose time is repeated later, as the last wins", earlier)
        rows = rows[np.r_[steps > 0, True]]
    elif len(rows) == len(lines) and (np.diff(rows) > 0).all():
        return body
    return Recording(raw.times[rows], *(None if part is None else part[rows] for part in parts))


def _fell_to_origin(body: Recording, keep: Array) -> Array:
    """Rows of an all-zero pose that the body jumps to or from, as opposed to passing through."""
    lost = np.zeros_like(keep)
    if body.positions is None:
        return lost
    zero = keep & ~body.positions.any(axis=1)
    if not zero.any():
        return lost
    for rotation in (body.quaternions, body.euler_degrees):
        if rotation is not None:
            zero &= ~rotation[:, :3].any(axis=1)
    tracked, zeros = np.flatnonzero(keep & ~zero), np.flatnonzero(zero)
    if len(tracked) < 3 or not len(zeros):
        return lost
    steps = np.linalg.norm(np.diff(body.positions[tracked], axis=0), axis=1)
    if not steps.any():
        return lost
    after = np.searchsorted(tracked, zeros)
    neighbours = tracked[np.clip([after - 1, after], 0, len(tracked) - 1)]
    jumps = np.linalg.norm(body.positions[neighbours], axis=2).min(axis=0)
    lost[zeros] = jumps > 5 * np.quantile(steps[steps > 0], 0.75)
    return lost
