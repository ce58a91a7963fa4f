"""The inputs of a batch, from lists, folders and patterns, and the output that each one gets."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.errors import EngineError, warn
from engine.formats.loading import is_data_file, is_scene_file, shipped_scenes
from engine.formats.messages import counted, report
from engine.formats.output import is_kept_original
from engine.formats.references import folded

_FIELD = re.compile(r"\{(name|ext|folder)\}")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
_UNFIT_FOR_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]')


class Item(NamedTuple):
    source: str | Asset | Clip
    folder: Path = Path()
    """Where it lies, below the folder that was given."""
    searched: Path | None = None
    """The folder in which it was found, unless it was named by itself."""
    output: Path | None = None
    error: str | None = None
    """Why it cannot be done."""
    is_done: bool = False

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else self.source.name


def is_template(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and _FIELD.search(os.fspath(path)) is not None


def is_many(source: object) -> bool:
    """Whether it is a list, a folder or a pattern."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Iterable) and not isinstance(source, bytes | Asset | Clip)
    text = os.fspath(source)
    if os.path.isdir(text):
        return text not in shipped_scenes()
    return _WILDCARD.search(text) is not None and not os.path.lexists(text)


def inputs_of(source: Any) -> list[Item]:
    """Each input once, in the order given. What a folder or a pattern holds is sorted by name."""
    is_list = is_many(source) and not isinstance(source, str | os.PathLike)
    given = list(source) if is_list else [source]
    if not given:
        raise EngineError("the list of sources is empty")
    for each in given:
        if not isinstance(each, str | os.PathLike | Asset | Clip):
            raise EngineError(f"a batch takes paths, Assets and Clips, not {each!r:.80}")
    given = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in given]
    top = _common_folder([each for each in given if isinstance(each, str)])
    items: dict[object, Item] = {}
    for each in given:
        for item in _expanded(each, top) if isinstance(each, str) else [Item(each)]:
            key = os.path.abspath(item.source) if isinstance(item.source, str) else id(item.source)
            items.setdefault(key, item)
    return list(items.values())


def with_outputs(
    items: list[Item], template: Path, shared_inputs: Iterable[Path], skip_existing: bool
) -> list[Item]:
    """`shared_inputs` are the files that every item reads, which none may write."""
    if not is_template(template) and len(items) > 1:
        raise EngineError(
            f"{len(items):,} inputs cannot all be written to {template}; give each its own "
            f"output, as in {template.with_name('{name}' + template.suffix)}"
        )
    items = [x if x.error else x._replace(output=_output_of(x, template)) for x in items]
    items = _without_earlier_outputs(items, template, skip_existing)
    writers = defaultdict(list)
    for item in items:
        if item.output is not None:
            writers[_identity(item.output)].append(item)
    read = {_identity(x.source) for x in items if isinstance(x.source, str)}
    shared = {_identity(path) for path in shared_inputs if len(items) > 1}

    def checked(item: Item) -> Item:
        if item.output is None:
            return item
        identity = _identity(item.output)
        if identity in shared or (identity in read and not _is_in_place(item)):
            return item._replace(
                error=f"its output, {item.output}, is an input of this batch; "
                "give the outputs a folder of their own"
            )
        if other := next((x for x in writers[identity] if x is not item), None):
            return item._replace(
                error=f"{other.name} would write {item.output} too; "
                "put {folder} or {ext} in the output's name to tell them apart"
            )
        return item._replace(is_done=skip_existing and is_up_to_date(item.output, [item.source]))

    return [checked(item) for item in items]


def _without_earlier_outputs(items: list[Item], template: Path, skip_existing: bool) -> list[Item]:
    """A folder or a pattern also finds what the last run wrote there.

    Such a file is left out if it will stay untouched, or lies in a folder that is for outputs.
    """
    outputs = _fixed_folder(os.fspath(template), _FIELD)
    makers = {_identity(x.output): x for x in items if x.output and not _is_in_place(x)}

    def is_output(item: Item) -> bool:
        if item.searched is None or (maker := makers.get(_identity(item.name))) is None:
            return False
        is_untouched = skip_existing and is_up_to_date(Path(item.name), [maker.source])
        return is_untouched or item.searched in outputs.parents

    inputs = [item for item in items if not is_output(item)]
    if left_out := len(items) - len(inputs):
        report(f"left out {counted(left_out, 'file')} that this batch has as outputs")
    return inputs


def _expanded(text: str, top: Path | None) -> Iterator[Item]:
    files, searched = [text], None
    if is_many(text):
        is_folder, searched = os.path.isdir(text), _fixed_folder(text, _WILDCARD)
        files = _in_folder(text) if is_folder else _matching(text)
        files = sorted(x for x in files if not (os.path.isdir(x) or is_kept_original(Path(x))))
        if not files:
            yield Item(text, error="it holds no data file" if is_folder else "no file matches it")
    for file in files:
        folder = Path(os.path.abspath(file)).parent
        yield Item(file, folder.relative_to(top or folder.anchor), searched)


def _matching(pattern: str) -> list[str]:
    fixed = _fixed_part(pattern, _WILDCARD)
    return glob.glob(glob.escape(fixed) + pattern[len(fixed) :], recursive=True)


def _in_folder(top: str) -> list[str]:
    """The data files at any depth, except hidden ones."""
    files: list[Path] = []
    for folder, folders, names in os.walk(top, onerror=lambda error: warn(str(error))):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(folder, name) for name in names if not name.startswith(".")]
    if any(map(is_scene_file, files)):
        pattern = os.path.join(top, "*.py")
        warn(f"the .py files in {top} are programs, so they are not run; name them as '{pattern}'")
    return [str(file) for file in files if is_data_file(file)]


def _fixed_folder(text: str, varying: re.Pattern[str]) -> Path:
    """The deepest folder that holds all that a path, a pattern or a template stands for."""
    return Path(os.path.abspath(_fixed_part(text, varying)))


def _fixed_part(text: str, varying: re.Pattern[str]) -> str:
    """A folder that exists is taken by its name, though that may look like a pattern."""
    folder = text if os.path.isdir(text) else os.path.dirname(text)
    while varying.search(folder) and not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return folder


def _common_folder(texts: list[str]) -> Path | None:
    try:
        return Path(os.path.commonpath([_fixed_folder(text, _WILDCARD) for text in texts]))
    except ValueError:
        # There are none, or they are on several drives.
        return None


def _output_of(item: Item, template: Path) -> Path:
    if isinstance(item.source, str):
        file = Path(re.sub(r"(?i)\.gz$", "", item.source))
        name, ext = file.stem, file.suffix[1:]
    else:
        name, ext = _UNFIT_FOR_A_NAME.sub("_", item.name).strip(". ") or "_", ""
    fields = {"name": name, "ext": ext, "folder": os.sep.join(item.folder.parts)}
    return Path(*(_FIELD.sub(lambda match: fields[match[1]], part) for part in template.parts))


def _identity(path: str | Path) -> str:
    """Windows and macOS take names that differ only in case for one file."""
    return folded(os.path.realpath(path))


def _is_in_place(item: Item) -> bool:
    source, output = item.source, item.output
    return isinstance(source, str) and bool(output and _identity(source) == _identity(output))


def is_up_to_date(output: Path, sources: Iterable[object]) -> bool:
    """Whether it exists, is not itself a source, and is no older than any source that is a file."""
    files = [x for x in sources if isinstance(x, str | os.PathLike) and os.path.isfile(x)]
    return output.is_file() and not any(
        output.samefile(file) or os.path.getmtime(file) > output.stat().st_mtime for file in files
    )
