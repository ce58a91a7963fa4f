"""Scene files: Python programs with a `build(scene)` function."""

import functools
import sys
import sysconfig
import traceback
import types
from pathlib import Path

from engine.errors import EngineError
from engine.formats.messages import reporting_to
from engine.routes.builder import triggering
from engine.scene import Scene, closed_on_error
from engine.stopping import default_interrupts, interruptible

_PACKAGE = Path(__file__).parents[1]
_scene_folders: set[Path] = set()
"""Those that were added to the search path for a scene file's sake."""


def run_scene_file(path: Path, trigger: bool = False) -> Scene:
    """Run the file's `build` on a new scene. Any exception becomes one that shows its line."""
    module = types.ModuleType(f"_scene_{path.stem}")
    module.__file__ = str(path.absolute())
    # Dataclasses look their module up by name, and a scene may import its neighbours.
    sys.modules[module.__name__] = module
    _import_from(path.absolute().parent)
    token = triggering.set(trigger)
    scene = Scene()
    triggering.reset(token)
    with closed_on_error(scene):
        try:
            # Compiled from the source each time, so a quick edit is never hidden by a cache.
            code = compile(path.read_bytes(), module.__file__, "exec", dont_inherit=True)
            # Its calls are Python's, even when the command runs it.
            with scene, reporting_to(None), default_interrupts():
                exec(code, vars(module))
                build = getattr(module, "build", None)
                if not callable(build):
                    raise EngineError("a scene file needs a function `build(scene)`")
                build(scene)
            with interruptible():
                scene.seek(scene.time)
        except Exception as error:
            raise EngineError(with_users_line(error) or f"{path}: {_cause(error)}") from error
    return scene


def _import_from(folder: Path) -> None:
    """Its modules come after the libraries, but before those beside any earlier scene file."""
    others = _scene_folders - {folder}
    for file in (*folder.glob("*.py"), *(each.parent for each in folder.glob("*/__init__.py"))):
        origin = Path(getattr(sys.modules.get(file.stem), "__file__", None) or "")
        if (origin.parent if origin.stem == "__init__" else origin).parent in others:
            for name in [each for each in sys.modules if each.partition(".")[0] == file.stem]:
                del sys.modules[name]
    if str(folder) not in sys.path or (others and folder in _scene_folders):
        _scene_folders.add(folder)
        names = set(map(str, _scene_folders))
        earlier = [each for each in sys.path if each in names and each != str(folder)]
        sys.path[:] = [*(each for each in sys.path if each not in names), str(folder), *earlier]


def with_users_line(error: BaseException) -> str | None:
    """The error's message under the innermost line of the user's code, if it passed through any."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        file, number, line = error.filename, error.lineno, error.text
    else:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
        if not frames:
            return None
        file, number, line = frames[-1].filename, frames[-1].lineno or 0, frames[-1].line
    return f"{file}, line {number}: {_cause(error)}\n    {(line or '').strip()}"


def _cause(error: BaseException) -> str:
    if isinstance(error, EngineError):
        return str(error)
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"


@functools.lru_cache(maxsize=4096)
def is_users(filename: str) -> bool:
    file = Path(filename)
    if file.is_relative_to(_PACKAGE):
        return file.parent == _PACKAGE / "scenes"
    return not filename.startswith("<") and not any(map(file.is_relative_to, library_folders()))


@functools.cache
def library_folders() -> list[str]:
    return [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")]
