"""Find faults in motion: pops, long turns, overshoot, jumps and excess speed."""

from collections.abc import Generator, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.commands.batch_items import is_many
from engine.commands.source import Source, SourceLike
from engine.errors import unknown
from engine.formats.messages import option
from engine.formats.options import listed
from engine.motion.arrays import positive
from engine.parallel.workers import checked_parallelism

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from engine.checking.report import Finding
    from engine.commands.batch import Outcome


def check(
    source: SourceLike | Iterable[SourceLike],
    *,
    max_speed: float | None = None,
    max_acceleration: float | None = None,
    max_angular_speed: float | None = None,
    max_angular_acceleration: float | None = None,
    ignore: str | Iterable[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
    **options: Any,
) -> list[Any]:
    """The faults in the motion, in order of time. A Scene is left as it was.

    Each has `kind`, `entity`, `name`, `attribute`, `time`, `size`, `message`, `count`, `times` and
    `shared_with`. The limits are in units or degrees, and seconds. `ignore` names kinds to leave
    out, and `options` are those of `load`.

    A list, a folder or a pattern is a batch. It gives a list with each input's `source`, its
    findings as `value`, and its `error`. `jobs` local processes, the Dask cluster at `scheduler`,
    or any `executor` can share it.
    """
    limits = {
        "max_speed": max_speed,
        "max_acceleration": max_acceleration,
        "max_angular_speed": max_angular_speed,
        "max_angular_acceleration": max_angular_acceleration,
    }
    if is_many(source):
        return list(check_each(source, limits, ignore, jobs, scheduler, executor, **options))
    checked_parallelism(jobs, scheduler, executor)
    return _findings(*_checked(limits, ignore), source, **options)


def check_each(
    sources: object,
    maxima: Mapping[str, float | None],
    ignore: object,
    jobs: object = None,
    scheduler: object = None,
    executor: object = None,
    **options: Any,
) -> "Generator[Outcome, None, None]":
    """The outcomes of a batch, one at a time. `maxima` holds the limits of `check` by keyword."""
    from engine.commands.batch import Batch

    find = partial(_findings, *_checked(maxima, ignore))
    parallelism = checked_parallelism(jobs, scheduler, executor)
    return Batch(check, sources, None, options).outcomes(find, parallelism)


def _checked(
    maxima: Mapping[str, float | None], ignore: object
) -> tuple[dict[str, float], tuple[str, ...]]:
    from engine.checking.report import KINDS

    limits = {
        name.removeprefix("max_").replace("_", "-"): positive(limit, option(name))
        for name, limit in maxima.items()
        if limit is not None
    }
    ignored = listed(ignore, (str,), option("ignore"))
    for kind in ignored:
        if kind not in KINDS:
            raise unknown("kind of finding", kind, KINDS)
    return limits, ignored


def _findings(
    maxima: dict[str, float], ignored: tuple[str, ...], source: Any, /, **options: Any
) -> "list[Finding]":
    from engine.checking.findings import check_scene

    with Source(source, options, check) as checked, checked.opened() as scene:
        return check_scene(scene, maxima, ignored)
