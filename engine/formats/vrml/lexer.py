"""The tokens of the classic encoding. A whole run of numbers is one token, left for numpy."""

import re

from engine.errors import EngineError

WORD, NUMBERS, STRING, MARK, END = 1, 2, 3, 4, 5

_GAP = r"[\x00-\x20,\x7f\xa0\ufeff]*"
_SPACE = rf"{_GAP}(?:\#[^\n]*{_GAP})*"
_NOT_IN_NAMES = r"""\x00-\x20\x7f\xa0\ufeff"\#,.\[\]{}"""
_DIGITS = r"[-+.0-9 \t\n,]*"
_TOKEN = re.compile(
    rf"""{_SPACE}(?:
        ([^-+0-9{_NOT_IN_NAMES}][^{_NOT_IN_NAMES}]*)
      | ([-+.0-9]{_DIGITS}(?:
            (?: (?<=[0-9.])[eE](?=[-+0-9]) | (?<=0)[xX][0-9a-fA-F]+ | \#[^\n]* | [\f\v\xa0] )
            {_DIGITS}
        )*)
      | ("[^"\\]*(?:\\.[^"\\]*)*")
      | (.)
      | (\Z)
    )""",
    re.VERBOSE | re.DOTALL,
)
# Exporters write names that start with a digit or a sign, and DEF names with dots in them.
_NAME = re.compile(rf"{_SPACE}((?:[^{_NOT_IN_NAMES}]|\.)*)")
_COMMENT = re.compile(r"#[^\n]*")
_NOT_FINITE = re.compile(r"1\.#(?:INF|IND|QNAN|SNAN)")


class Lexer:
    """`kind` and `token` are the current token, and `start` is where it is in the text."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        self._end = self._counted = 0
        self._line = 1
        self.kind, self.token, self.start = END, "", 0
        self.advance()

    def advance(self) -> str:
        """Move on, and return the token that was current."""
        token = self.token
        match = _TOKEN.match(self._text, self._end)
        assert match is not None
        self.kind = kind = match.lastindex or END
        self.token = match[kind]
        self.start, self._end = match.span(kind)
        return token

    def name(self) -> str:
        """Take a node's name, or "node.field", from where the current token starts."""
        match = _NAME.match(self._text, self.start)
        if match is None or not match[1]:
            raise self.expected("a name")
        self._end = match.end()
        self.advance()
        return match[1]

    def word(self, what: str) -> str:
        if self.kind != WORD:
            raise self.expected(what)
        return self.advance()

    def numbers(self) -> str:
        """Take a run of numbers, without its comments."""
        if "#" not in self.token:
            return self.advance()
        if odd := _NOT_FINITE.search(self.token):
            line = self.token[self.token.rfind("\n", 0, odd.start()) + 1 : odd.start()]
            if "#" not in line:
                raise self.error(f"{odd[0]} is not a finite number", self.start + odd.start())
        return _COMMENT.sub("", self.advance())

    def take(self, token: str) -> bool:
        if self.token != token:
            return False
        self.advance()
        return True

    def require(self, token: str) -> None:
        if self.token != token:
            raise self.expected(repr(token))
        self.advance()

    def opens_body(self) -> bool:
        """Whether "{" follows the current token."""
        match = _TOKEN.match(self._text, self._end)
        return match is not None and match[MARK] == "{"

    def place(self) -> str:
        """The file and line of the current token."""
        self._line += self._text.count("\n", self._counted, self.start)
        self._counted = self.start
        return f"{self._name}, line {self._line}"

    def expected(self, what: str) -> EngineError:
        if self.kind == END:
            return self.error(f"expected {what}, but the file ends here; is it cut short?")
        if self.token == '"':
            return self.error("this string has no closing quote")
        return self.error(f"expected {what}, found {self.token.strip()[:30]!r}")

    def error(self, cause: str, at: int | None = None) -> EngineError:
        at = self.start if at is None else at
        line, column = self._text.count("\n", 0, at) + 1, at - self._text.rfind("\n", 0, at)
        return EngineError(f"{self._name}, line {line}, column {column}: {cause}")
