"""From a text file's bytes to UTF-8."""

import codecs
import re
import shutil
from pathlib import Path

import chardet

from specnet.diagnostics import SpecnetError, errors
from specnet.diagnostics.wording import listed
from specnet.io.formats.expected import Expected

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# Left to choose freely, chardet takes these for their rarer relatives.
_CODE_PAGES = ("cp1252", "cp949", "cp932", "gb18030", "big5hkscs")
_ALPHABETS, _FEWEST_LETTERS = ("cp1250", "cp1251"), 5
"""Any byte is valid in these, so on less evidence chardet takes `£5` for `Ł5`."""
_CELL_ENDS = re.compile(rb'[\r\n\t,;"]|(?<![\x80-\xff])\|')  # A bar can be half a character.


def detect_encoding(path: Path, label: str, expected: Expected | None, notices: list[str]) -> str:
    """Judged by the cells where the file first leaves ASCII, since digits would drown them."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 17) + file.readline(1 << 16), b"")
        block = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    cells = [cell for cell in dict.fromkeys(_CELL_ENDS.split(block)) if not cell.isascii()]
    sample = block if b"\0" in block else b" ".join(cells) + b"\n"  # UTF-16 cannot be split.
    offered = _offered_encodings(sample, expected)
    encoding = (block and chardet.detect(sample, include_encodings=offered)["encoding"]) or "utf-8"
    if not encoding.lower().startswith("utf"):
        shown = listed(cell.decode(encoding, "replace").strip()[:30] for cell in cells[:3])
        notices.append(
            f"{label}: read as {encoding.lower()}, which gives {shown}; "
            "if that is garbled, set `text_encoding`"
        )
    return encoding


def _offered_encodings(sample: bytes, expected: Expected | None) -> tuple[str, ...]:
    """A few new rows say little, so they are offered only the training file's code page."""
    trained = codecs.lookup((expected and expected.reading.text_encoding) or "utf-8").name
    if trained in _CODE_PAGES + _ALPHABETS:
        return (*_UNICODE, trained)
    letters = sum(byte > 127 for byte in set(sample))
    return _UNICODE + _CODE_PAGES + (_ALPHABETS if letters >= _FEWEST_LETTERS else ())


def not_text(place: str, encoding: str) -> SpecnetError:
    return errors.UNREADABLE.error(
        f"{place} is not {encoding} text",
        "check that the file is a table, and give its `text_encoding` under [data]",
        ("data", "text_encoding"),
    )


def transcoded(path: Path, encoding: str, label: str, scratch: Path) -> Path:
    copy = scratch / "utf-8"
    with (
        path.open(encoding=encoding, newline="") as source,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        try:
            shutil.copyfileobj(source, target)
        except UnicodeError:
            raise not_text(label, encoding) from None
    return copy
