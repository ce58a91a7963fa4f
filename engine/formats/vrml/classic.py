"""The classic encoding, of VRML97 and of X3D."""

import re
from typing import Any

from engine.formats.vrml import schema, values
from engine.formats.vrml.lexer import END, NUMBERS, STRING, WORD, Lexer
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
from engine.limits import limit

_STATEMENTS = frozenset(
    ("ROUTE", "PROTO", "EXTERNPROTO", "IMPORT", "EXPORT", "PROFILE", "COMPONENT", "META", "UNIT")
)
_TRUTHS = frozenset(("TRUE", "FALSE", "true", "false", "True", "False"))
_NULLS = ("NULL", "null")
_NODE_MARKS = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|#[^\n]*|(\{|USE\s|ROUTE\s)', re.DOTALL)


def read_classic(text: str, source: Source) -> Scope:
    _check_size(text, source.path.name)
    parser = _Parser(Lexer(text, source.path.name), source)
    parser.scope.roots = parser.nodes(until="")
    return parser.scope


def _check_size(text: str, name: str) -> None:
    """Counting takes a fraction of the time and memory that parsing would."""
    most, count = limit("entities"), 0
    if sum(map(text.count, ("{", "USE", "ROUTE"))) > most:
        for mark in _NODE_MARKS.finditer(text):
            count += mark.lastindex or 0
            if count > most:
                check_nodes(count, name, "and routes")


class _Parser:
    def __init__(self, lexer: Lexer, source: Source) -> None:
        self.lexer, self.source = lexer, source
        self.scope = Scope(source)
        self.depth = 0

    def nodes(self, until: str) -> list[Child]:
        """Nodes and statements, up to and with a closing mark or the end of the file."""
        lexer, found = self.lexer, []
        while lexer.token != until:
            if lexer.kind != WORD:
                raise lexer.expected(f"a node or {until!r}" if until else "a node")
            if lexer.token in _STATEMENTS:
                self.statement()
            elif (node := self.node()) is not None:
                found.append(node)
        lexer.advance()
        return found

    def node(self) -> Child | None:
        lexer, name = self.lexer, None
        place = lexer.place()
        type = lexer.word("a node")
        if type == "USE":
            return self.scope.refer(lexer.name(), place)
        if type in _NULLS:
            return None
        if type == "DEF":
            name = lexer.name()
            # Some exporters leave the name out.
            type, name = (name, None) if lexer.token == "{" else (lexer.word("a node type"), name)
            if type == "USE":
                return self.scope.refer(lexer.name(), place)
        if lexer.token != "{":
            raise lexer.expected(f"'{{' after {type[:30]!r}")
        self.descend(place)
        lexer.advance()
        element = self.scope.add(type, name, place, self.scope.proto(type))
        while lexer.token != "}":
            if lexer.kind != WORD:
                raise lexer.expected(f"a field of {type} or '}}'")
            if lexer.token in _STATEMENTS:
                self.statement()
            else:
                self.field(element)
        lexer.advance()
        self.depth -= 1
        return element

    def descend(self, place: str) -> None:
        self.depth += 1
        check_depth(self.depth, place)

    def field(self, element: Element) -> None:
        lexer = self.lexer
        found = element.find(lexer.token)
        if found is None and self.at_node():
            if (child := self.node()) is not None:
                element.loose.append(child)
            return
        name = lexer.advance()
        if found is None and name in schema.ACCESS and lexer.token in values.TYPES:
            # A Script or a shader declares a field of its own.
            lexer.advance()
            event, name = schema.ACCESS[name] in ("in", "out"), lexer.name()
            if event and lexer.token != "IS":
                return
        if lexer.take("IS"):
            element.links.append((name, lexer.name()))
        elif found is None:
            element.step_over(name, self.source.skipped)
            element.aside += self.step_over()
        elif found[1].type == "MFNode":
            element.fields.setdefault(found[0], []).extend(self.children())
        else:
            element.fields[found[0]] = self.value(found[1].type, name, element.place)

    def at_node(self) -> bool:
        lexer = self.lexer
        return lexer.kind == WORD and (lexer.token in ("DEF", "USE") or lexer.opens_body())

    def children(self) -> list[Child]:
        if self.lexer.take("["):
            return self.nodes(until="]")
        if self.lexer.token == "}":
            return []
        node = self.node()
        return [] if node is None else [node]

    def value(self, type: str, label: str, place: str) -> Any:
        if type.endswith("Node"):
            return self.children()
        lexer = self.lexer
        start, bracketed = lexer.start, lexer.take("[")
        if type.endswith("String"):
            strings = []
            while lexer.kind == STRING:
                strings.append(values.unescape(lexer.advance()[1:-1]))
            if not (strings or bracketed):
                raise lexer.expected(f"a string for {label}")
            if bracketed:
                lexer.require("]")
            return tuple(strings) if type == "MFString" else " ".join(strings)
        words = []
        while type.endswith("Bool") and lexer.token in _TRUTHS:
            words.append(lexer.advance())
        if lexer.kind == NUMBERS:
            words.append(lexer.numbers())
        if (not lexer.take("]")) if bracketed else not words:
            what = "TRUE or FALSE" if type.endswith("Bool") else "a finite number"
            raise lexer.expected(what + " or ']'" * bracketed + f" for {label}")
        try:
            return self.source.value(type, " ".join(words), place, label)
        except ValueError as fault:
            raise lexer.error(f"{label}: {fault}", start) from None

    def step_over(self) -> list[Child]:
        """Pass a value of unknown type, and return the nodes in it."""
        lexer, found, brackets = self.lexer, [], 0
        while True:
            if lexer.token == "[":
                brackets += 1
                lexer.advance()
            elif lexer.token == "]" and brackets:
                brackets -= 1
                lexer.advance()
            elif lexer.kind in (NUMBERS, STRING) or lexer.token in (*_TRUTHS, *_NULLS):
                lexer.advance()
                if lexer.kind == STRING:
                    continue
            elif brackets and lexer.token in _STATEMENTS:
                self.statement()
            elif self.at_node():
                if (node := self.node()) is not None:
                    found.append(node)
            elif brackets:
                lexer.word("a value or ']'")
            if not brackets:
                return found

    def statement(self) -> None:
        lexer, scope = self.lexer, self.scope
        place, keyword = lexer.place(), lexer.advance()
        if keyword == "ROUTE":
            source, output = self.dotted()
            if not (lexer.take("TO") or lexer.take("to")):
                raise lexer.expected("'TO'")
            target, input = self.dotted()
            route = scope.refer(source, place), output, scope.refer(target, place), input
            scope.routes.append(route)
        elif keyword in ("PROTO", "EXTERNPROTO"):
            self.proto(place, external=keyword == "EXTERNPROTO")
        elif keyword == "IMPORT":
            inline, exported = self.dotted()
            alias = lexer.name() if lexer.take("AS") else exported
            scope.names[alias] = Import(scope.refer(inline, place), exported)
        elif keyword == "EXPORT":
            name = lexer.name()
            scope.exports[lexer.name() if lexer.take("AS") else name] = scope.refer(name, place)
        elif keyword == "UNIT":
            category, _, start = lexer.name(), lexer.name(), lexer.start
            try:
                self.source.set_unit(category, self.value("SFDouble", "UNIT", place))
            except ValueError as fault:
                raise lexer.error(str(fault), start) from None
        elif keyword == "META":
            self.value("MFString", "META", place)
        else:
            lexer.name()
            if keyword == "COMPONENT":
                # The colon before the level may have spaces round it.
                if lexer.token.startswith(":"):
                    lexer.advance()
                if lexer.kind == NUMBERS:
                    lexer.advance()

    def dotted(self) -> tuple[str, str]:
        """A node's name and a field's, with perhaps spaces round the dot."""
        lexer = self.lexer
        start, text = lexer.start, lexer.name()
        if lexer.token.startswith("."):
            text += lexer.name()
        if text.endswith("."):
            text += lexer.name()
        node, _, field = text.rpartition(".")
        if not (node and field):
            cut = "; is the file cut short?" * (lexer.kind == END)
            raise lexer.error(f"expected node.field, found {text[:30]!r}{cut}", start)
        return node, field

    def proto(self, place: str, external: bool) -> None:
        lexer, outer = self.lexer, self.scope
        proto = Proto(lexer.name(), place, Scope(self.source, outer))
        self.descend(place)
        self.scope = proto.body
        lexer.require("[")
        while not lexer.take("]"):
            if lexer.token not in schema.ACCESS:
                raise lexer.expected("field, exposedField, eventIn, eventOut or ']'")
            access = schema.ACCESS[lexer.advance()]
            if lexer.token not in values.TYPES:
                raise lexer.expected("a field type such as SFFloat")
            type, name = lexer.advance(), lexer.name()
            absent = lexer.token == "]" or lexer.token in schema.ACCESS
            default = values.empty(type) if absent else self.value(type, name, place)
            proto.fields[name] = Field(type, access, default)
        if external:
            proto.urls = self.value("MFString", f"the URL of {proto.name}", place)
        else:
            # In its own body the name keeps an earlier meaning, if it has one.
            if outer.proto(proto.name) is None and proto.name not in schema.node_types():
                outer.declare(proto)
            lexer.require("{")
            proto.body.roots = self.nodes(until="}")
        outer.declare(proto)
        self.scope = outer
        self.depth -= 1
