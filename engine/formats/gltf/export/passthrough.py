"""Write a glTF file again with other animations, and everything else as it was."""

import contextlib
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.animation.asset import Asset
from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.animation.clip import FILE_TARGET, Channel, Clip, all_channels
from engine.components.placement import Transform
from engine.errors import EngineError, warn
from engine.formats.gltf.animations import NODE_PATHS
from engine.formats.gltf.document import Document as Source
from engine.formats.gltf.export.document import Json, write_file
from engine.formats.gltf.export.exact import exact_keys
from engine.formats.gltf.export.ports import Keys
from engine.formats.gltf.export.repacking import Repacker
from engine.formats.gltf.export.survey import Driver
from engine.formats.gltf.original import Original
from engine.formats.messages import report
from engine.formats.output import whole_file
from engine.formats.up_axis import Z_UP_TO_Y_UP, as_recorded
from engine.motion.curve import Curve
from engine.motion.cutting import linear
from engine.timing import Clock


def write_passed_through(
    asset: Asset,
    clips: Sequence[int],
    path: Path,
    duration: float | None,
    unreduced: Asset | None = None,
) -> None:
    """`clips` are the numbers of those to write.

    Curves that each have their own times take more describing than ones that share them, so
    `unreduced` is written instead if the asset's fewer keys would not make a smaller file.
    """
    binary = path.suffix.lower() == ".glb"
    writer = _Writer(asset, clips, duration)
    data = writer.file(binary)
    if unreduced is not None:
        whole = _Writer(unreduced, clips, duration).file(binary)
        if len(whole) < len(data):
            report("fewer keys would make the file larger, so all are kept")
            data = whole
    with whole_file(path) as file:
        file.write(data)
    for note in dict.fromkeys(writer.repacker.notes):
        report(note)
    if writer.lost:
        warn(f"{path}: the file has no place for {', '.join(dict.fromkeys(writer.lost))}")


class _Writer:
    def __init__(self, asset: Asset, clips: Sequence[int], duration: float | None) -> None:
        self.asset, up = as_recorded(asset)
        self.original: Original = asset.original
        source = Source.reopened(self.original)
        self.root, self.repacker = source.root.members, Repacker(source)
        self.old = [each.members for each in source["animations"]]
        self.names = [each.name or f"animation {each.index}" for each in source["animations"]]
        self.lost: list[str] = []
        animations = [self._animation(number, duration) for number in clips]
        self.root["animations"] = [each for each in animations if each["channels"]]
        if self.original.scene is not None:
            self.root["scene"] = int(self.original.scene)
        if up == "z":
            self._turn_upright()

    def file(self, binary: bool) -> bytes:
        try:
            data = self.repacker.repack()
        except EngineError as error:
            raise type(error)(f"{self.original.path}: {error}") from None
        self.lost += self.repacker.lost
        stream = io.BytesIO()
        write_file(stream, {key: x for key, x in self.root.items() if x != []}, data, binary)
        # Numbers that are written afresh may take more digits.
        new, old = stream.getvalue(), self.original.data
        return old if binary and old[:4] == new[:4] and _content(old) == _content(new) else new

    def _animation(self, number: int, duration: float | None) -> Json:
        clip = self.asset.clips[number]
        # An edited clip keeps the extras of the animation that it came from.
        same = self.names[number : number + 1] == [clip.name]
        old: Json = self.old[number] if same else {"name": clip.name}
        if clip.markers:
            self.lost.append(f"the markers of the clip {clip.name!r}")
        curves = frozenset(channel.curve for channel in all_channels(clip))
        if same and duration is None and curves == self.original.animations[number]:
            return {"channels": [], **old}
        known = {
            json.dumps(each.get("target"), sort_keys=True): each for each in old.get("channels", ())
        }
        channels, samplers = [], []
        for channel, members, layout in self._targets(clip):
            members = known.get(json.dumps(members.get("target"), sort_keys=True), members)
            sampler = self._sampler(channel.curve, layout, clip.duration, duration)
            if "sampler" in members:
                former = old["samplers"][int(members["sampler"])]
                sampler |= {key: former[key] for key in ("extras", "extensions") if key in former}
            if sampler not in samplers:
                samplers.append(sampler)
            channels.append({**members, "sampler": samplers.index(sampler)})
        if not channels:
            self.lost.append(f"the clip {clip.name!r}, which moves nothing")
        return {**old, "channels": channels, "samplers": samplers}

    def _targets(self, clip: Clip) -> Iterator[tuple[Channel, Json, tuple[int, str]]]:
        """Each channel that can be written, with its JSON and its output's width and type."""
        from_pointers = any(channel.node == FILE_TARGET for channel in clip.unplayed)
        for channel in all_channels(clip):
            node = self.asset.nodes[channel.node] if channel.node >= 0 else None
            if channel.node == FILE_TARGET:
                members, layout = json.loads(channel.attribute)
                yield channel, members, layout
            elif node is None:
                self.lost.append(f"the morph target {channel.attribute!r}")
            elif node.index is not None and channel.attribute in NODE_PATHS:
                self._free_of_matrix(node.index, node.components[0])
                target = {"node": node.index, "path": channel.attribute}
                width = {"weights": 1, "rotation": 4}.get(channel.attribute, 3)
                yield channel, {"target": target}, (width, "f")
            elif not from_pointers:
                self.lost.append(f"the {channel.attribute} in the clip {clip.name!r}")

    def _sampler(
        self, curve: Curve, layout: tuple[int, str], length: float, duration: float | None
    ) -> Json:
        if duration is None and curve in self.original.samplers:
            animation, number = self.original.samplers[curve]
            return dict(self.old[animation]["samplers"][number])
        keys = _keys(curve, length if duration is None else duration)
        sampler: Json = {
            "input": self.repacker.added(keys.times, bounds=True),
            "output": self.repacker.added(keys.values.reshape(-1, layout[0]).astype(layout[1])),
        }
        if keys.interpolation != "LINEAR":
            sampler["interpolation"] = keys.interpolation
        return sampler

    def _free_of_matrix(self, index: int, pose: object) -> None:
        """glTF lets no node that is animated have a matrix."""
        assert isinstance(pose, Transform)
        if self.root["nodes"][index].pop("matrix", None) is not None:
            for name in sorted(TRANSFORM_ATTRIBUTES):
                self.root["nodes"][index][name] = getattr(pose, name).tolist()

    def _turn_upright(self) -> None:
        nodes = self.root.setdefault("nodes", [])
        below = {child for node in nodes for child in node.get("children", ())}
        if tops := [number for number in range(len(nodes)) if number not in below]:
            scenes = self.root["scenes"] = self.root.get("scenes") or [{"nodes": tops}]
            scene = scenes[int(self.root.get("scene") or 0)]
            roots = [int(number) for number in scene.get("nodes", ()) if number in tops]
            nodes.append({"rotation": list(Z_UP_TO_Y_UP), **({"children": roots} if roots else {})})
            for each in scenes:
                if set(roots) & set(each.get("nodes", ())):
                    each["nodes"] = [*(n for n in each["nodes"] if n not in roots), len(nodes) - 1]


def _content(glb: bytes) -> tuple[object, bytes]:
    """Its JSON, and its binary chunk."""
    end = 20 + int.from_bytes(glb[12:16], "little")
    with contextlib.suppress(ValueError):
        return json.loads(glb[20:end]), glb[end:]
    return None, glb


def _keys(curve: Curve, duration: float) -> Keys:
    once = Clock(0, 1, duration or 1, 0, 0, duration, mirrored=False)
    keys = exact_keys(Driver(curve, once, True), duration, color=False)
    keys = keys or exact_keys(Driver(linear(curve, duration), once, True), duration, color=False)
    assert keys is not None
    return keys
