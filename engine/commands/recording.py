"""The clip that goes into a BVH or NPZ file: a data file's own, or one recorded from a scene."""

import numpy as np

from engine.animation.clip import Clip
from engine.animation.frames import clip_of, from_world
from engine.animation.skeleton import bare
from engine.commands.source import Source, find_entity
from engine.commands.times import Times
from engine.components.instance import Instance
from engine.errors import EngineError, warn
from engine.formats.messages import option
from engine.motion.arrays import Array
from engine.motion.quaternions import nearest_rotation
from engine.progress import progress
from engine.scene import Scene
from engine.view import view_of

_FPS = 30


def clip_to_write(source: Source, times: Times, entity: str | int | None, chosen: bool) -> Clip:
    """`chosen` says whether the caller named a clip, and so knows that only one is written."""
    if not source.is_only_clips or entity is not None:
        with source.opened() as scene:
            return _recorded(scene, _character(scene, entity), times)
    asset, numbers = source.asset(every_clip=False)
    if not len(asset.skeleton):
        raise EngineError(f"{source.name} has no joints to write")
    if not numbers:
        if asset.wiring is not None:
            raise EngineError(f"{source.name} has no clip to write; convert it to .glb first")
        return Clip(asset.name, (), made_for=asset.skeleton)
    clip = asset.clips[numbers[0]]
    if len(asset.clips) > 1 and not chosen and source.options.onto is None:
        warn(f"only the clip {clip.name!r} is written; choose another with {option('clip')}")
    return (
        clip if times.start is None and times.end is None else clip.trimmed(times.start, times.end)
    )


def _character(scene: Scene, entity: str | int | None) -> int:
    view = view_of(scene)
    view.evaluate()
    roots = [root for root, record in view.records.items() if Instance in record.parts]
    if entity is not None:
        roots = [root for root in roots if root == find_entity(scene, entity)]
    if len(roots) != 1:
        problem = f"{len(roots)} assets are placed" if entity is None else f"{entity!r} is not one"
        raise EngineError(f"{option('entity')} must choose the root of a placed asset: {problem}")
    return roots[0]


def _recorded(scene: Scene, root: int, times: Times) -> Clip:
    """In the world, whatever blends, tracks and constraints move it."""
    view = view_of(scene)
    instance = view.record(root).parts[Instance]
    skeleton = instance.asset.skeleton
    if not len(skeleton):
        raise EngineError(f"{instance.asset.name} has no joints to write")
    joints = [instance.entities[node] for node in skeleton.rigging.nodes]
    instants = times.frames(scene, _FPS)
    worlds = np.empty((len(instants), len(joints), 4, 4))
    morphs = {n: each.names for n, each in skeleton.rigging.morphs.items() if each.names}
    weights: dict[int, list[Array]] = {node: [] for node in morphs}
    with view.visiting() as visit, progress("sampling", len(instants), "poses") as advance:
        for world, time in zip(worlds, instants, strict=True):
            visit(time)
            world[:] = scene.world_matrices(joints)
            for node, rows in weights.items():
                rows.append(scene.get(instance.entities[node], "weights"))
            advance(1)
    rotations = nearest_rotation(worlds[..., :3, :3])
    frames = from_world(bare(skeleton), instants - instants[0], rotations, worlds[..., :3, 3])
    for node in reversed(morphs):
        columns = zip(morphs[node], np.transpose(weights[node]), strict=False)
        frames.morphs |= {name: column for name, column in columns if column.any()}
    return clip_of(frames, scene.name_of(root) or instance.asset.name)
