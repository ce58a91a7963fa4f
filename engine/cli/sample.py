"""Print the values of every entity at chosen times."""

import argparse
import csv
import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.cli.opening import add_file_arguments, open_scene
from engine.cli.times import add_time_arguments, frame_times
from engine.components.instance import FileIndex
from engine.components.placement import Name
from engine.errors import EngineError, printable
from engine.rendering.batches import batches_of, exact_bounds
from engine.scene import Scene
from engine.view import view_of

Json = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add_time_arguments(parser)
    parser.add_argument("--format", choices=("json", "csv"), default="json")


def run(arguments: argparse.Namespace) -> int:
    scene = open_scene(arguments)
    times = frame_times(scene, arguments, default_fps=30).tolist()
    (_print_json if arguments.format == "json" else _print_csv)(scene, times)
    return 0


def _print_json(scene: Scene, times: list[float]) -> None:
    # One sample at a time, so that memory does not grow with their number.
    for number, time in enumerate(times):
        scene.seek(time)
        bounds = exact_bounds(batches_of(view_of(scene)))
        sample = {
            "time": time,
            "bounds": None if bounds is None else bounds.tolist(),
            "entities": [entity for _, entity in _entities(scene)],
        }
        try:
            text = json.dumps(sample, allow_nan=False)
        except ValueError:
            raise EngineError(f"at time {time:g}, a value is too large for float32") from None
        print(",\n" if number else '{"samples": [\n', text, sep="", end="")
    print("\n]}")


def _print_csv(scene: Scene, times: list[float]) -> None:
    """One row per time and entity, and one column per number."""
    columns = {column: None for _, entity in _entities(scene) for column in _flat(entity)}
    writer = csv.DictWriter(
        sys.stdout, ["time", "entity", "name", "index", *columns], lineterminator="\n"
    )
    writer.writerow({column: _as_text(column) for column in writer.fieldnames})
    for time in times:
        scene.seek(time)
        for number, entity in _entities(scene):
            labels = {
                "entity": number,
                "name": _as_text(entity["name"] or ""),
                "index": entity["index"],
            }
            writer.writerow({"time": time, **labels, **_flat(entity)})


def _as_text(name: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _flat(entity: Json) -> dict[str, float]:
    cells = {}
    for name, value in entity["attributes"].items():
        numbers = np.ravel(value).tolist()
        if np.ndim(value) == 0:
            taken = name in ("time", "entity", "name", "index")
            cells[f"{name}.value" if taken else name] = value
        else:
            lettered = name in ("translation", "rotation", "scale")
            labels = "xyzw" if lettered else range(len(numbers))
            cells.update({f"{name}.{i}": x for i, x in zip(labels, numbers, strict=False)})
    if entity["world"] is not None:
        cells.update(zip(("world.x", "world.y", "world.z"), entity["world"][3:12:4], strict=True))
    return cells


def _entities(scene: Scene) -> Iterator[tuple[int, Json]]:
    storage = scene._storage
    worlds = scene.world_matrices().reshape(-1, 16).tolist()
    local = {name: storage.nodes[name].T.tolist() for name in ("translation", "rotation", "scale")}
    for entity, record in storage.registry.records.items():
        row = int(storage.nodes.rows(record.handle))
        attributes = {name: values[row] for name, values in local.items()} if row >= 0 else {}
        for name in storage.animated(record):
            if name not in attributes:
                attributes[name] = storage.value(record, name).tolist()
        label = record.parts.get(Name)
        if attributes or label is not None:
            yield (
                entity,
                {
                    "name": None if label is None else label.text,
                    "index": record.parts[FileIndex].number if FileIndex in record.parts else None,
                    "world": worlds[row] if row >= 0 else None,
                    "attributes": attributes,
                },
            )
