"""Bytes to text, however the file was saved."""

import codecs
import re
from pathlib import Path

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LAST_NUMBER = re.compile(r"[\s,;|][-+]?\d*+(?:\.(\d*+))?$")


def decode(data: bytes) -> str:
    """Text with "\\n" line ends, from UTF-8, UTF-16, UTF-32 or a Windows code page."""
    text = _characters(data).removeprefix("\ufeff").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def stem_of(path: Path) -> str:
    """The file's name without its extension, packed or not."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def suffix_of(path: Path) -> str:
    """The file's extension in lower case, packed or not."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def ends_within_a_number(text: str) -> bool:
    """Whether an unended last line stops short of the decimals that the lines above it end with."""
    *above, last = text[-100_000:].rsplit("\n", 9)
    ends = [_LAST_NUMBER.search(line.rstrip()[-60:]) for line in above[1:] if line.strip()]
    places = {len(end[1] or "") if end else 0 for end in ends}
    cut = _LAST_NUMBER.search(last[-60:])
    if cut is None or not cut[0][-1].strip() or len(ends) < 4 or len(places) > 1:
        return False
    return len(cut[1] or "") < places.pop()


def _characters(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    head = data[:512]
    for zeros, others, encoding in ((1, 0, "utf-16-le"), (0, 1, "utf-16-be")):
        if head[zeros::2].count(0) > len(head) // 4 + head[others::2].count(0):
            return data.decode(encoding, errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
