"""A skeleton with all that is known of its shape and its movement, for finding a body in it."""

import numpy as np

from engine.animation.clip import Clip
from engine.animation.frames import Frames, example_poses, reference_poses, with_ends
from engine.animation.joint_names import parse
from engine.animation.skeleton import Skeleton, depth_first, reaches
from engine.animation.symmetry import partners
from engine.motion.arrays import Array


class Figure:
    """Its joints are the skeleton's, and then one for each bone's tip.

    `parents` and `children` leave out a rig's controls, where names tell them from its bones.
    """

    def __init__(self, skeleton: Skeleton, clip: Clip | None) -> None:
        self.skeleton, self.hulls = skeleton, skeleton.rigging.hulls
        examples = example_poses(skeleton, clip)
        self._added = _added_offsets(examples)
        self.poses = self.posed(examples)
        self.references = [_unmirrored(with_ends(pose)) for pose in reference_poses(skeleton)]
        self.places = self.poses.world_positions
        whole = self.poses.skeleton
        self.names = list(map(parse, whole.names))

        # Rigify marks the bones that deform, among several chains of controls.
        marked = [name.words[:1] == ("def",) for name in self.names]
        self.parents = whole.parents.tolist()
        self.children: list[list[int]] = [[] for _ in range(len(whole) + 1)]
        usable = {-1}
        for joint in whole.order:
            parent = self.parents[joint]
            self.parents[joint] = parent if parent in usable else self.parents[parent]
            if marked[joint] or sum(marked) < 12 or (self.is_tip(joint) and parent in usable):
                usable.add(joint)
                self.children[self.parents[joint]].append(joint)
        self.lengths = np.array(
            [
                self.distance(j, parent) if parent >= 0 else 0
                for j, parent in enumerate(self.parents)
            ]
        )
        self.reach = reaches(self.children, self.lengths)
        self.partner = partners(whole.names, self.children, self.lengths)

    def posed(self, frames: Frames) -> Frames:
        """The skeleton's frames as poses of the figure."""
        if self._added.any():
            translations = frames.translations + self._added
            frames = Frames(frames.skeleton, frames.times, frames.rotations, translations)
        return _unmirrored(with_ends(frames))

    def is_tip(self, joint: int) -> bool:
        return joint >= len(self.skeleton)

    def distance(self, a: int, b: int) -> float:
        return float(np.median(np.linalg.norm(self.places[:, a] - self.places[:, b], axis=-1)))

    def below(self, joint: int) -> list[int]:
        return depth_first(self.children, joint)

    def path(self, joint: int) -> list[int]:
        """From its root down to itself."""
        path = []
        while joint >= 0:
            path.append(joint)
            joint = self.parents[joint]
        return path[::-1]

    def meeting(self, a: int, b: int) -> int:
        """The lowest joint that is at or above both, or -1."""
        above = set(self.path(b))
        return next((joint for joint in reversed(self.path(a)) if joint in above), -1)

    def longest_chain(self, joint: int, hint: str = "$^", central: bool = False) -> list[int]:
        """From a joint down to a leaf: towards a name that matches `hint`, or else the farthest."""
        chain = [joint]
        while options := [
            child
            for child in self.children[chain[-1]]
            if not central or self.partner[child] == child
        ]:
            chain.append(max(options, key=lambda child: self.chain_score(child, hint)))
        return chain

    def chain_score(self, joint: int, hint: str) -> tuple[bool, float]:
        """Higher for a chain that has a name which matches `hint`, and then for a longer one."""
        named = any(self.names[each].has(hint) for each in (joint, *self.below(joint)))
        return named, self.lengths[joint] + self.reach[joint]

    def last_in_place(self, joint: int) -> int:
        """Importers split one joint into several at one place. The last has all their turning."""
        while len(children := self.children[joint]) == 1 and not self.is_tip(children[0]):
            if self.lengths[children[0]] > 1e-4 * self.lengths.max() or joint in self.hulls:
                break
            joint = children[0]
        return joint


def _added_offsets(poses: Frames) -> Array:
    """Some BVH files mean their positions to add to the offsets, and so play folded to a point."""
    skeleton = poses.skeleton
    lengths = np.linalg.norm(skeleton.offsets, axis=1)
    played = np.linalg.norm(poses.translations, axis=-1).max(axis=0)
    bones = (skeleton.parents >= 0) & (lengths > 0)
    folded = bones & (played < 0.5 * lengths)
    return np.asarray(skeleton.offsets * (folded & (folded.sum() > bones.sum() / 3))[:, None])


def _unmirrored(frames: Frames) -> Frames:
    """Rotations cannot follow a negative scale, so the body is taken as it is before that."""
    np.abs(frames.scales, out=frames.scales)
    return frames
