"""The XML encoding of X3D. The DOCTYPE is never read, so no entity is fetched or expanded."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from xml.parsers import expat

from engine.errors import EngineError
from engine.formats.vrml import schema, values
from engine.formats.vrml.schema import Field
from engine.formats.vrml.syntax import (
    Child,
    Element,
    Import,
    Proto,
    Scope,
    Source,
    check_depth,
    check_nodes,
)

# Each part ends at the end of the text at the latest, which keeps the search linear.
_UNREAD = re.compile(
    r"""<(?: !--.*?(?:-->|\Z) | !\[CDATA\[.*?(?:\]\]>|\Z) | \?.*?(?:\?>|\Z)
           | !(?i:DOCTYPE)[^\[>]*(?:\[.*?(?:\]\s*>|\Z)|>|\Z) )""",
    re.VERBOSE | re.DOTALL,
)
_STRAY_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)(\w+;)?")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_NOT_FIELDS = frozenset(("DEF", "USE", "containerField", "class", "id", "style", "xmlns"))
_STATEMENTS = (
    "X3D head Scene unit ROUTE IMPORT EXPORT IS connect field fieldValue ProtoDeclare "
    "ProtoInterface ProtoBody ExternProtoDeclare ProtoInstance meta component"
)
_HUMANOID_LISTS = {"HAnimJoint": "joints", "HAnimSegment": "segments", "HAnimSite": "sites"}


@dataclass(slots=True)
class _Tag:
    name: str
    attributes: dict[str, str]
    place: str
    column: int
    children: list["_Tag"] = field(default_factory=list)

    def error(self, cause: str) -> EngineError:
        return EngineError(f"{self.place}, column {self.column}: {cause}")

    def __getitem__(self, attribute: str) -> str:
        return self.attributes.get(attribute, "").strip()

    def within(self, name: str) -> list["_Tag"]:
        """The children of its children called `name`."""
        return [tag for child in self.children if child.name == name for tag in child.children]


def read_xml(text: str, source: Source) -> Scope:
    root = _tree(text, source)
    pending = [root]
    while pending and pending[-1].name not in ("X3D", "Scene"):
        pending += reversed(pending.pop().children)
    if not pending:
        raise root.error(f"this is not X3D: its outermost element is <{root.name}>")
    scope = Scope(source)
    scope.roots = _nodes([pending[-1]], scope)
    return scope


@cache
def _spellings() -> dict[str, str]:
    return {name.lower(): name for name in (*schema.node_types(), *_STATEMENTS.split())}


def _tree(text: str, source: Source) -> _Tag:
    parser, name, spellings = expat.ParserCreate(), source.path.name, _spellings()
    stack = [_Tag("", {}, name, 0)]

    def here(kind: str, attributes: dict[str, str]) -> _Tag:
        place = f"{name}, line {parser.CurrentLineNumber}"
        return _Tag(kind, attributes, place, parser.CurrentColumnNumber + 1)

    def start(kind: str, attributes: dict[str, str]) -> None:
        kind = kind.rpartition(":")[2]
        tag = here(spellings.get(kind.lower(), kind), attributes)
        check_depth(len(stack) - 2, tag.place)  # Less <X3D> and <Scene>.
        stack[-1].children.append(tag)
        stack.append(tag)

    def refuse(*_: object) -> None:
        raise here("", {}).error("this DOCTYPE is malformed")

    def blank(match: re.Match[str]) -> str:
        return "\n" * match[0].count("\n") + " " * len(match[0].rpartition("\n")[2])

    def escape(match: re.Match[str]) -> str:
        if match[1]:
            source.skipped.add(name, f"the XML entity {match[0]} is not expanded")
        return "&amp;" + match[0][1:]

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: stack.pop()
    parser.StartDoctypeDeclHandler = refuse
    text = _STRAY_AMPERSAND.sub(escape, _UNREAD.sub(blank, _CONTROL.sub(" ", text)))
    check_nodes(text.count("<") - text.count("</") - 2, name, "and statements")
    try:
        parser.Parse(text, True)
    except expat.ExpatError as fault:
        place, cause = f"{name}, line {fault.lineno}", expat.ErrorString(fault.code)
        if len(stack) > 1 or not stack[0].children:
            inside = f" inside <{stack[-1].name}>" if len(stack) > 1 else ""
            raise EngineError(
                f"{place}, column {fault.offset + 1}: malformed XML{inside}: {cause}"
            ) from None
        source.skipped.add(place, "the text after the last XML element is skipped")
    return stack[0].children[0]


def _nodes(tags: list[_Tag], scope: Scope) -> list[Child]:
    found: list[Child] = []
    for tag in tags:
        if tag.name in ("X3D", "head", "Scene"):
            found += _nodes(tag.children, scope)
        elif not _statement(tag, scope):
            found.append(_node(tag, scope))
    return found


def _statement(tag: _Tag, scope: Scope) -> bool:
    """Take in `tag` if it is not a node."""
    if tag.name == "ROUTE":
        source, target = (scope.refer(tag[end], tag.place) for end in ("fromNode", "toNode"))
        scope.routes.append((source, tag["fromField"], target, tag["toField"]))
    elif tag.name in ("ProtoDeclare", "ExternProtoDeclare"):
        _proto(tag, scope)
    elif tag.name == "IMPORT":
        exported = tag["importedDEF"] or tag["exportedDEF"]
        inline = scope.refer(tag["inlineDEF"], tag.place)
        scope.names[tag["AS"] or exported] = Import(inline, exported)
    elif tag.name == "EXPORT":
        scope.exports[tag["AS"] or tag["localDEF"]] = scope.refer(tag["localDEF"], tag.place)
    elif tag.name == "unit":
        factor = _value(tag, "SFDouble", tag["conversionFactor"], "conversionFactor", scope)
        try:
            scope.source.set_unit(tag["category"], 1.0 if factor is None else factor)
        except ValueError as fault:
            raise tag.error(str(fault)) from None
    else:
        return tag.name in ("meta", "component")
    return True


def _node(tag: _Tag, scope: Scope) -> Child:
    if tag["USE"]:
        return scope.refer(tag["USE"], tag.place)
    instance = tag.name == "ProtoInstance"
    type = tag["name"] if instance else tag.name
    proto = scope.proto(type) if instance or type not in schema.node_types() else None
    element = scope.add(type, tag["DEF"] or None, tag.place, proto)
    for name, text in tag.attributes.items():
        reserved = name in _NOT_FIELDS and (name, type) != ("style", "FontStyle")
        if not (reserved or ":" in name or (instance and name == "name")):
            _assign(element, name, text, tag, scope)
    for child in tag.children:
        if child.name == "IS":
            element.links += [(each["nodeField"], each["protoField"]) for each in child.children]
        elif child.name == "field":
            element.aside += _nodes(child.children, scope)
        elif child.name == "fieldValue":
            _assign(element, child["name"], child.attributes.get("value", ""), child, scope)
            _attach(element, child["name"], _nodes(child.children, scope), scope)
        elif not _statement(child, scope):
            node = _node(child, scope)
            if container := _container(element, child):
                _attach(element, container, [node], scope)
            else:
                element.loose.append(node)
    return element


def _container(parent: Element, child: _Tag) -> str | None:
    name = child["containerField"]
    if name and name != "children":
        return name
    if schema.is_metadata(child.name):
        return "metadata"
    if parent.type == "HAnimHumanoid" and child.name in _HUMANOID_LISTS:
        return _HUMANOID_LISTS[child.name] if child["USE"] else "skeleton"
    name = schema.container(parent.type, child.name)
    return name if parent.find(name) else None


def _attach(element: Element, name: str, nodes: list[Child], scope: Scope) -> None:
    found = element.find(name)
    if found is not None and found[1].type.endswith("Node"):
        element.fields.setdefault(found[0], []).extend(nodes)
    elif nodes:
        element.step_over(name, scope.source.skipped)
        element.aside += nodes


def _assign(element: Element, name: str, text: str, tag: _Tag, scope: Scope) -> None:
    found = element.find(name)
    if found is None:
        alike = (each for each in element.declared() or () if each.lower() == name.lower())
        found = element.find(next(alike, name))
    if found is None:
        element.step_over(name, scope.source.skipped)
    elif found[1].type.endswith("Node"):
        element.fields.setdefault(found[0], [])
    elif (value := _value(tag, found[1].type, text, name, scope)) is not None:
        element.fields[found[0]] = value


def _value(tag: _Tag, type: str, text: str, label: str, scope: Scope) -> Any:
    """None where the default is to stay."""
    if type[0] == "S" and type != "SFString" and not text.strip():
        return None
    try:
        return scope.source.value(type, text, tag.place, label)
    except values.TooFewError as fault:
        scope.source.skipped.add(tag.place, f"{label}: {fault}; it keeps its default")
        return None
    except ValueError as fault:
        raise tag.error(f"{label}: {fault}") from None


def _proto(tag: _Tag, outer: Scope) -> None:
    proto = Proto(tag["name"], tag.place, Scope(outer.source, outer))
    for each in (*tag.children, *tag.within("ProtoInterface")):
        if each.name != "field":
            continue
        name, type = each["name"], each["type"]
        if type not in values.TYPES:
            outer.source.skipped.add(each.place, f"fields of unknown type {type!r} are skipped")
            continue
        default: Any
        if type.endswith("Node"):
            default = _nodes(each.children, proto.body)
        else:
            default = _value(each, type, each.attributes.get("value", ""), name, outer)
        access = schema.ACCESS.get(each["accessType"], "exposed")
        proto.fields[name] = Field(type, access, values.empty(type) if default is None else default)
    if tag.name == "ExternProtoDeclare":
        proto.urls = _value(tag, "MFString", tag["url"], "url", outer)
    else:
        # In its own body the name keeps an earlier meaning, if it has one.
        if outer.proto(proto.name) is None and proto.name not in schema.node_types():
            outer.declare(proto)
        proto.body.roots = _nodes(tag.within("ProtoBody"), proto.body)
    outer.declare(proto)
