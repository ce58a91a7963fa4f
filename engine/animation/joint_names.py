"""Read joints' names, as the tools that make rigs write them."""

import functools
import re
from typing import NamedTuple

_NAMESPACE = re.compile(r"^(?:.*[:|]|mixamorig\d*_?)(?=.)", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_SIDES = {"left": 1, "l": 1, "lf": 1, "lft": 1, "right": -1, "r": -1, "rt": -1, "rgt": -1}
_JOINED_SIDE = re.compile(
    r"(left|right)(.+)|([lr])"
    r"(hip.*|femur|tibia|thigh|knee|shin|ankle|foot|toes?|clavicle|collar|shoulder|humerus"
    r"|elbow|radius|wrist|hand|fingers|thumb)"
)


class JointName(NamedTuple):
    side: int
    """1 for left, -1 for right, and otherwise 0."""
    words: tuple[str, ...]
    """In lower case, without the side or any namespace."""

    @property
    def letters(self) -> str:
        """Without numbers, which some exporters add to every name."""
        return "".join(word for word in self.words if not word.isdigit())

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.letters) is not None


@functools.lru_cache(maxsize=4096)
def parse(name: str) -> JointName:
    side, words = 0, []
    for word in map(str.lower, _WORD.findall(_NAMESPACE.sub("", name))):
        if joined := _JOINED_SIDE.fullmatch(word):
            side, word = _SIDES[joined[1] or joined[3]], joined[2] or joined[4]
        if word in _SIDES:
            side = _SIDES[word]
        else:
            words.append(word)
    return JointName(side, tuple(words))
