"""Write a workload's keys and phases for the peers: `inputs KIND COUNT FOLDER`.

Each array is a raw file. Keys are float32, as the peers keep them, and phases are float64.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks import workloads


def tracks(count):
    curves, phases = workloads.track_keys(count)
    arrays = {}
    for name, (times, values) in curves.items():
        arrays[f"{name}_times"], arrays[name] = times, values
    return arrays, phases


def paths(count):
    return {"points": workloads.PATH_POINTS}, workloads.path_phases(count)


def crowd(count):
    rotations, route = workloads.crowd_keys()
    arrays = {
        "times": workloads.CROWD_TIMES,
        "rotations": rotations,
        "route": route,
        "bone": workloads.BONE,
        "parents": [-1 if parent is None else parent for parent in workloads.CROWD_PARENTS],
    }
    return arrays, workloads.crowd_phases(count)


def limbs(count):
    roots, loops, phases = workloads.limb_keys(count)
    return {"roots": roots, "loops": loops}, phases


KINDS = {"tracks": tracks, "paths": paths, "crowd": crowd, "limbs": limbs}


def main(kind, count, folder):
    arrays, phases = KINDS[kind](int(count))
    phases.tofile(Path(folder, "phases.bin"))
    for name, array in arrays.items():
        np.asarray(array, np.float32).tofile(Path(folder, f"{name}.bin"))


if __name__ == "__main__":
    main(*sys.argv[1:])
