"""The values of every entity at chosen times, as JSON objects or as the rows of a table.

Both come one at a time, so that memory does not grow with their number.
"""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from engine.commands.source import Source, SourceLike
from engine.commands.times import Times
from engine.components.instance import FileIndex
from engine.errors import printable
from engine.rendering.batches import batches_of, exact_bounds
from engine.scene import Scene
from engine.view import view_of

Json = dict[str, Any]

_FPS = 30
_LABELS = ("time", "entity", "name", "index")


def samples(source: SourceLike, times: Times, **options: Any) -> Generator[Json, None, None]:
    """For each time: the `time`, the `bounds` of all vertices, and the `entities`."""
    with Source(source, options, samples) as checked, checked.opened() as scene:
        view, instants = view_of(scene), times.frames(scene, _FPS).tolist()
        with view.visiting() as visit:
            for time in instants:
                visit(time)
                bounds = exact_bounds(batches_of(view))
                yield {
                    "time": time,
                    "bounds": None if bounds is None else bounds.tolist(),
                    "entities": [entity for _, entity in _entities(scene)],
                }


def sample_rows(source: SourceLike, times: Times, **options: Any) -> Generator[Json, None, None]:
    """A header, then a row for each time and entity, with a column for each number."""
    with Source(source, options, sample_rows) as checked, checked.opened() as scene:
        instants = times.frames(scene, _FPS).tolist()
        columns = {column: None for _, entity in _entities(scene) for column in _flat(entity)}
        yield {column: _as_text(column) for column in (*_LABELS, *columns)}
        with view_of(scene).visiting() as visit:
            for time in instants:
                visit(time)
                for number, entity in _entities(scene):
                    labels = time, number, _as_text(entity["name"] or ""), entity["index"]
                    yield dict(zip(_LABELS, labels, strict=True)) | _flat(entity)


def _as_text(name: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _flat(entity: Json) -> dict[str, float]:
    cells = {}
    for name, value in entity["attributes"].items():
        numbers = np.ravel(value).tolist()
        if np.ndim(value) == 0:
            cells[f"{name}.value" if name in _LABELS else name] = value
        else:
            lettered = name in ("translation", "rotation", "scale")
            labels = "xyzw" if lettered else range(len(numbers))
            cells.update({f"{name}.{i}": x for i, x in zip(labels, numbers, strict=False)})
    if entity["world"] is not None:
        cells.update(zip(("world.x", "world.y", "world.z"), entity["world"][3:12:4], strict=True))
    return cells


def _entities(scene: Scene) -> Iterator[tuple[int, Json]]:
    view = view_of(scene)
    worlds = scene.world_matrices().reshape(-1, 16).tolist()
    local = {name: view.nodes[name].T.tolist() for name in ("translation", "rotation", "scale")}
    for entity, record in view.records.items():
        row = int(view.nodes.rows(record.handle))
        attributes = {name: values[row] for name, values in local.items()} if row >= 0 else {}
        for name in view.animated(record):
            if name not in attributes:
                attributes[name] = view.value(record, name).tolist()
        label = view.name_of(entity)
        if attributes or label is not None:
            yield (
                entity,
                {
                    "name": label,
                    "index": record.parts[FileIndex].number if FileIndex in record.parts else None,
                    "world": worlds[row] if row >= 0 else None,
                    "attributes": attributes,
                },
            )
