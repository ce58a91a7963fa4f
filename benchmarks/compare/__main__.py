"""Race the engine against three.js, Panda3D, pygfx and its first release on the standard workloads.

Each side lives in its own process and only one works at a time. They take turns in short bursts,
so that a busy spell of the machine lands on both. Poses are compared before and after the timing.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import release
from benchmarks.compare import chart

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PEERS = {"three": "three.js", "panda3d": "Panda3D", "pygfx": "pygfx", "release": release.RELEASE}
RIVALS = {"compiled": ("three", "panda3d", "pygfx"), "numpy": ("three", "release")}
# Seconds between pose checks: long enough in all for every entity to loop.
LEAPS = (1 / 60, 1.7, 3.4)
# Wide enough for the peers' float32 keys, arc-length table and linear blend of close rotations.
TOLERANCE = 1e-3
WARM_UP_TICKS = 10
BURST_TICKS = 3


class Workload(NamedTuple):
    kind: str
    count: int
    target: str
    """How many times as fast as three.js the compiled kernels must be."""
    peers: tuple[str, ...] = ("three", "release")


WORKLOADS = {
    "tracks-10k": Workload("tracks", 10_000, "70", tuple(PEERS)),
    "tracks-100k": Workload("tracks", 100_000, "60"),
    "paths-100k": Workload("paths", 100_000, "80"),
    "crowd": Workload("crowd", 1_000, "60"),
    "limbs": Workload("limbs", 1_000, "30", ("three",)),
}


class Side:
    """A worker process, which answers each line of JSON with another (see worker.py)."""

    def __init__(self, name, process):
        self.name, self.process = name, process
        self.version = self._answer()

    def ask(self, verb, *arguments):
        print(json.dumps([verb, *arguments]), file=self.process.stdin, flush=True)
        return self._answer()

    def poses(self, folder):
        path = folder / "poses.bin"
        self.ask("poses", str(path))
        return np.fromfile(path, np.float32).reshape(-1, 4, 4)

    def _answer(self):
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.name} stopped with status {self.process.wait()}")
        return json.loads(line)


def python(module):
    return [sys.executable, "-m", f"benchmarks.compare.{module}"]


@contextmanager
def started(name, kind, count, folder, kernels="numpy"):
    command, tree = [*python("worker"), name], ROOT
    if name == "three":
        command = ["node", str(HERE / "three.mjs")]
    elif name == "release":
        command, tree = [*python("worker"), "engine"], release.unpack(folder / "release")
    command += [kind, str(count), str(folder)]
    pipe, variables = subprocess.PIPE, os.environ | {"KEYFRAME_KERNELS": kernels}
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, cwd=tree, env=variables
    ) as process:
        yield Side(PEERS.get(name, name), process)


def without_rotation(matrices):
    """Translations beside scales."""
    return np.hstack([matrices[:, :3, 3], np.linalg.norm(matrices[:, :3, :3], axis=1)])


def pose_gap(ours, peer, folder, leap):
    """Bring both sides to one instant, and return the largest difference of a matrix element."""
    instant = max(ours.ask("time"), peer.ask("time")) + leap
    for side in (ours, peer):
        side.ask("advance", instant - side.ask("time"))
    theirs = peer.poses(folder)
    mine = ours.poses(folder)[: len(theirs)]
    if peer.name == PEERS["panda3d"]:
        # Its rotations follow the same arcs as slerp, but not at a steady rate.
        mine, theirs = without_rotation(mine), without_rotation(theirs)
    gap = float(np.abs(mine - theirs).max())
    if not gap <= TOLERANCE:
        sys.exit(f"{peer.name} and the engine differ by {gap:.2g} at {instant:.3f} s")
    return gap


def race(ours, peer, folder, bursts, seconds):
    """Each side's median tick in seconds, and the largest difference between their poses."""
    gaps = [pose_gap(ours, peer, folder, leap) for leap in LEAPS]
    times = {ours: [], peer: []}
    for side in times:
        side.ask("burst", 3 * seconds, WARM_UP_TICKS)
    for _ in range(bursts):
        for side, ticks in times.items():
            ticks += side.ask("burst", seconds, BURST_TICKS)
    gaps.append(pose_gap(ours, peer, folder, LEAPS[0]))
    return statistics.median(times[ours]), statistics.median(times[peer]), max(gaps)


def row(*cells):
    print("{:<19}{:<10}{:<10}{:>10}{:>10}{:>8}  {:<12}{:>9}".format(*cells), flush=True)


def compare(name, peers, options, folder, ratios):
    """Print a workload's rows, and return its footnotes and the versions that ran."""
    kind, count, target, _ = WORKLOADS[name]
    count = max(1, round(count * options.scale))
    title = f"crowd, {count:,} x 64" if kind == "crowd" else f"{kind}, {count:,}"
    # Written by another process: a child's peak memory starts from its parent's.
    subprocess.run([*python("inputs"), kind, str(count), str(folder)], check=True, cwd=ROOT)
    notes, versions = [], []
    for kernels, key in ((k, peer) for k in options.kernels for peer in peers if peer in RIVALS[k]):
        share = max(1, count // 10) if key == "pygfx" else count
        with (
            started("engine", kind, count, folder, kernels) as ours,
            started(key, kind, share, folder) as peer,
        ):
            mine, theirs, gap = race(ours, peer, folder, options.bursts, options.seconds)
            peaks = ours.ask("peak"), peer.ask("peak")
        versions += [ours.version, peer.version]
        theirs *= count / share
        goals = {("compiled", "three"): target, ("numpy", "release"): "0.91"}
        goal = goals.get((kernels, key), "-") if options.scale == 1 else "-"
        figures = f"{mine * 1e3:.3f}", f"{theirs * 1e3:.2f}", f"{theirs / mine:.2f}"
        row(title, kernels, peer.name + "*" * (share != count), *figures, goal, f"{gap:.0e}")
        if share != count:
            notes.append(f"* {peer.name} ran {share:,} entities; its time is scaled up.")
        if key == "panda3d":
            notes.append("Panda3D's time leaves out world matrices, which it makes on demand.")
            notes.append("Its rotations are not true slerp, so its pose gap leaves them out.")
        if key == "three":
            ratios.setdefault(kernels, {})[title] = theirs / mine
        if key == "three" and name == "tracks-100k" and all(peaks):
            notes.append(
                f"Peak memory, {title}: {peaks[0] / 1e6:.0f} MB here with {kernels} kernels, "
                f"and {peaks[1] / 1e6:.0f} MB in three.js."
            )
    return notes, versions


def processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every count")
    parser.add_argument("--bursts", type=int, default=9, help="turns that each side takes")
    parser.add_argument("--seconds", type=float, default=0.15, help="the least length of a turn")
    parser.add_argument("--kernels", nargs="+", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--chart", help="draw the ratios to three.js into this picture")
    options = parser.parse_args()
    for name in ("scale", "bursts", "seconds"):
        if not 0 < getattr(options, name) < np.inf:
            parser.error(f"--{name} must be a positive number")
    if not any(set(WORKLOADS[name].peers) & set(options.peers) for name in options.workloads):
        parser.error("Panda3D and pygfx run tracks-10k only")
    return options


def main():
    options, notes, versions, ratios = parse_options(), [], [], {}
    row("workload", "kernels", "peer", "engine ms", "peer ms", "ratio", "must reach", "pose gap")
    for name in options.workloads:
        if peers := [peer for peer in WORKLOADS[name].peers if peer in options.peers]:
            with tempfile.TemporaryDirectory() as folder:
                remarks, ran = compare(name, peers, options, Path(folder), ratios)
            notes += remarks
            versions += ran
    print("\nMedian ticks. The pose gap is the largest difference of a world matrix element.")
    print(*notes, f"{processor()}, {os.cpu_count()} cores, {platform.system()}", sep="\n")
    print("; ".join(dict.fromkeys(versions)))
    if options.chart:
        chart.draw(ratios, options.chart)


if __name__ == "__main__":
    main()
