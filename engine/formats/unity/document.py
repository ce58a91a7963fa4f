"""Unity's dialect of YAML, read as mappings of text that remember their lines."""

import re
from pathlib import Path
from typing import Any

import yaml

from engine.errors import EngineError
from engine.formats.gzipped import unpacked
from engine.formats.text import decode
from engine.limits import check_limit, limit

_LIBYAML_DEPTH = 1000
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# Unity declares its tag once for all documents, and may end a heading with "stripped".
_DIRECTIVE = re.compile(r"^%(?:YAML|TAG) .*", re.MULTILINE)
_HEADING = re.compile(r"^--- +!u!.*", re.MULTILINE)
_SURROGATES = re.compile(r"\\u(D[89AB][0-9A-F]{2})\\u(D[C-F][0-9A-F]{2})", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
# Unity has written these as .NET's locale, Microsoft's C library and YAML each spell them.
_INFINITY = re.compile(r"([-+]?)(?:∞|1\.#INF0*|\.inf)", re.IGNORECASE)
_NAN = re.compile(r"[-+]?(?:1\.#(?:IND|[QS]NAN)0*|nan\(\w*\)|\.nan)", re.IGNORECASE)


class Fields(dict[str, Any]):
    """A mapping from the file. Its getters raise errors that name the place."""

    __slots__ = ("file", "line", "lines")

    def __init__(self, file: Path, line: int) -> None:
        self.file, self.line = file, line
        self.lines: dict[str, int] = {}

    def place(self, key: str = "") -> str:
        return f"{self.file}, line {self.lines.get(key, self.line)}"

    def error(self, message: str, key: str = "") -> EngineError:
        return EngineError(f"{self.place(key)}: {message}")

    def _field(self, key: str, default: object) -> Any:
        value = self.get(key, default)
        if value is None:
            raise self.error(f"this entry has no {key}; the file may be cut short")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        value = self._field(key, default)
        if not isinstance(value, str):
            raise self.error(f"{key} must be a single value", key)
        return value

    def number(self, key: str, default: str | None = None) -> float:
        text = self.text(key, default)
        try:
            return _number(text)
        except ValueError:
            raise self.error(f"{key} must be a number, not {text[:40]!r}", key) from None

    def mapping(self, key: str) -> "Fields":
        value = self._field(key, None)
        if not isinstance(value, Fields):
            raise self.error(f"{key} must hold named fields", key)
        return value

    def entries(self, key: str) -> list["Fields"]:
        """A list of mappings, empty if it is absent."""
        value = self.get(key) or []
        if not isinstance(value, list) or not all(isinstance(each, Fields) for each in value):
            raise self.error(f"{key} must be a list of entries with named fields", key)
        return value


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        text = text.replace("\N{MINUS SIGN}", "-")
    if infinity := _INFINITY.fullmatch(text):
        return float(f"{infinity[1]}inf")
    return float("nan" if _NAN.fullmatch(text) else text)


def read_documents(path: Path) -> list[Fields]:
    """The top mapping of each object in the file."""
    try:
        check_limit("unpacked_bytes", path.stat().st_size, f"{path}: its size")
        text = decode(unpacked(path.read_bytes(), str(path)))
    except OSError as error:
        raise EngineError(f"{path}: cannot read it: {error.strerror}") from None

    def fault(offset: int, message: str) -> EngineError:
        line = text.count("\n", 0, offset) + 1
        return EngineError(f"{path}, line {line}: {message}")

    if "\0" in text[:512] or text.startswith(("UnityFS", "\x1f")):
        raise fault(
            0,
            "this is a binary file, and only text clips can be read; in Unity, set Project "
            "Settings > Editor > Asset Serialization to Force Text and save the clip again",
        )
    if text.startswith("version https://git-lfs"):
        raise fault(0, "this is a Git LFS pointer, not the clip; fetch it with `git lfs pull`")
    if found := _CONTROL.search(text):
        raise fault(found.start(), f"binary data ({found[0]!r}) where a text clip was expected")
    if found := _CONFLICT.search(text):
        raise fault(found.start(), "the file has an unresolved merge conflict")
    text = _SURROGATES.sub(_one_escape, _HEADING.sub("---", _DIRECTIVE.sub("", text)))
    try:
        return [each for each in _assemble(text, path) if isinstance(each, Fields)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):
            # libyaml reads ahead, so it can reach its own limit before we see ours passed.
            check_limit("depth", _LIBYAML_DEPTH, f"{path}, line {line}: the depth of nesting")
        raise EngineError(
            f"{path}, line {line}: not valid YAML, or cut short: {error.problem}"
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        raise fault(0, f"not valid YAML: {error}") from None


def _one_escape(pair: re.Match[str]) -> str:
    character = bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be")
    return f"\\U{ord(character):08X}"


class _Anchors:
    """What aliases stand for. Values are shared, but counted as if they were copied."""

    def __init__(self) -> None:
        self._finished: dict[str | None, tuple[Any, int]] = {}
        self._open: list[tuple[str | None, Any, int]] = []
        self._seen = self._copied = 0

    def begin(self, anchor: str | None, value: Any) -> None:
        self._open.append((anchor, value, self._seen))
        self._seen += 1 + len(value) // 64  # Long text counts for more.

    def end(self) -> None:
        anchor, value, before = self._open.pop()
        if anchor is not None:
            self._finished[anchor] = value, self._seen - before

    def follow(self, anchor: str | None, place: str) -> Any:
        if anchor not in self._finished:
            raise EngineError(f"{place}: the YAML alias {anchor!r} names no earlier value")
        value, size = self._finished[anchor]
        self._seen += size
        self._copied += size
        check_limit("aliases", self._copied, f"{place}: the number of values that aliases repeat")
        return value


def _assemble(text: str, path: Path) -> list[Any]:
    """From the parser's events, because PyYAML's composer recurses and counts nothing."""
    documents: list[Any] = []
    stack: list[Any] = [documents]
    key: str | None = None
    value: Any
    anchors, deepest = _Anchors(), limit("depth")
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
            anchors.end()
        if not isinstance(event, yaml.NodeEvent):
            continue
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            anchors.begin(event.anchor, value)
            anchors.end()
        elif isinstance(event, yaml.AliasEvent):
            value = anchors.follow(event.anchor, f"{path}, line {line}")
        else:
            value = Fields(path, line) if isinstance(event, yaml.MappingStartEvent) else []
            anchors.begin(event.anchor, value)
        top = stack[-1]
        if isinstance(top, list):
            top.append(value)
        elif key is not None:
            top[key], key = value, None
        elif not isinstance(value, str):
            raise EngineError(f"{path}, line {line}: a field's name must be plain text")
        elif value in top and value in ("time", "value", "curve", "m_Curve", "path"):
            # Old clips repeat other names on purpose, but these would lose a key or a curve.
            raise EngineError(f"{path}, line {line}: this entry has {value} twice")
        else:
            key = value
            top.lines[key] = line
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(value)
            if (depth := len(stack) - 1) > deepest:
                check_limit("depth", depth, f"{path}, line {line}: the depth of nesting")
    return documents
