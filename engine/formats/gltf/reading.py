"""A glTF file as an Asset."""

import os
from pathlib import Path

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import all_channels
from engine.errors import EngineError
from engine.formats.gltf.accessors import Accessors
from engine.formats.gltf.animations import POINTER, Animations, animated_features
from engine.formats.gltf.compression import DRACO, MESHOPT
from engine.formats.gltf.document import Document
from engine.formats.gltf.entities import INSTANCING, LIGHTS, VISIBILITY, Entities
from engine.formats.gltf.materials import GLOSSY, PICTURES, STRENGTH, TRANSFORM, TRANSMISSION
from engine.formats.gltf.original import Original
from engine.formats.messages import warn_of_skipped
from engine.formats.reach import check_reach
from engine.formats.text import stem_of

_KNOWN = {
    *(POINTER, LIGHTS, VISIBILITY, INSTANCING, DRACO, *MESHOPT, "KHR_mesh_quantization"),
    *(GLOSSY, STRENGTH, TRANSFORM, TRANSMISSION, *PICTURES, "KHR_materials_unlit"),
}
_METADATA = {"KHR_xmp", "KHR_xmp_json_ld"}


def read_gltf(
    path: str | os.PathLike[str], scene: int | None = None, allow_outside: bool = False
) -> Asset:
    """One scene of a .gltf or .glb file, by default its own choice, with all its animations.

    Buffers must lie under the file's folder unless `allow_outside`.
    """
    file = Path(path)
    try:
        # Whatever overflows is caught by the checks for finite numbers.
        with np.errstate(all="ignore"):
            document = Document(file, allow_outside)
            _check_extensions(document)
            accessors = Accessors(document)
            entities = Entities(document, accessors, scene, *animated_features(document))
            animations = Animations(document, accessors, entities)
            clips = tuple(map(animations.clip, document["animations"]))
            check_reach(entities.nodes, clips)
    except EngineError as error:
        message = f"{file}: {error}"
        raise type(error)(message.encode(errors="backslashreplace").decode()) from None
    except OSError as error:
        raise EngineError(f"{file}: {error.strerror or error}") from None
    except RecursionError:
        raise EngineError(f"{file}: the JSON is nested too deeply") from None
    except MemoryError:
        raise EngineError(f"{file}: there is not enough memory to read it") from None
    if not entities.nodes:
        document.skip("the scene has no nodes")
    skipped = tuple(document.skipped)
    warn_of_skipped(file, skipped)
    curves = tuple(frozenset(channel.curve for channel in all_channels(clip)) for clip in clips)
    credit = str(document.root.child("asset").members.get("copyright") or "")
    place = file.absolute(), document.data, document.files, allow_outside
    original = Original(*place, scene, credit, curves, animations.samplers)
    return Asset(stem_of(file), tuple(entities.nodes), clips, skipped, original=original)


def _check_extensions(document: Document) -> None:
    required, used = (
        [str(name) for name in document.root.items(key)]
        for key in ("extensionsRequired", "extensionsUsed")
    )
    unknown = [name for name in required if name not in _KNOWN | _METADATA]
    if refused := [name for name in unknown if "_texture_" not in name]:
        raise EngineError(f"it requires {', '.join(refused)}, which cannot be read")
    for name in [*required, *used]:
        if name not in _KNOWN | _METADATA:
            document.skip(f"the extension {name} is ignored")
