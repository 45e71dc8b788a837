"""The files and overrides that a spec is made of, and where in them a key was written."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from specnet.diagnostics import Diagnostic, Key, SpecnetError, errors
from specnet.diagnostics.problem import error_of
from specnet.diagnostics.wording import size
from specnet.spec import limits
from specnet.spec.secrets import without_credentials
from specnet.spec.tree import Tree, present_part

if TYPE_CHECKING:
    from specnet.spec.positions import Position

_ESCAPED_CHARACTER = r"(?:\\u.{4}|\\U.{8}|\\\S|[^\\])(?:\\\s+)*"
"""One character of a TOML string in double quotes, and any escaped line ends after it."""


@dataclass(frozen=True)
class SpecFile:
    path: Path
    text: str
    tree: Tree

    @cached_property
    def _positions(self) -> dict[Key, Position]:
        from specnet.spec.positions import positions  # A clean spec never needs this parser.

        return positions(self.text)

    def depth(self, key: Key) -> int:
        return len(present_part(self.tree, key))

    def place(self, diagnostic: Diagnostic) -> Diagnostic:
        key = diagnostic.key or ()
        while key and key not in self._positions:
            key = key[:-1]
        offset = 0
        if key:
            at_value = key == diagnostic.key and not diagnostic.blames_name
            offset = self._positions[key].value if at_value else self._positions[key].name
        start = self.text.encode()[:offset].decode()
        if diagnostic.offset is not None and key == diagnostic.key:
            start += _up_to(self.text[len(start) :], diagnostic.offset)
        before = start.split("\n")
        return _placed(diagnostic, str(self.path), self.text, len(before), len(before[-1]) + 1)


@dataclass(frozen=True)
class Override:
    text: str
    key: Key

    def depth(self, key: Key) -> int:
        shared = min(len(key), len(self.key))
        if key[:shared] != self.key[:shared]:
            return 0
        # An override holds all that is below its key, and ranks under a file for what is above.
        return len(key) if shared == len(self.key) else max(0, shared - 1)

    def place(self, diagnostic: Diagnostic) -> Diagnostic:
        column = 1 if diagnostic.blames_name else self.text.find("=") + 2
        if diagnostic.offset is not None and diagnostic.key == self.key:
            column += len(_up_to(self.text[column - 1 :], diagnostic.offset))
        return _placed(diagnostic, "--set", self.text, 1, column)


Origin = SpecFile | Override


def locate(diagnostic: Diagnostic, origins: tuple[Origin, ...]) -> Diagnostic:
    """Point at the last origin among those that wrote most of the diagnostic's key."""
    key = diagnostic.key
    if diagnostic.file or key is None:
        return diagnostic
    candidates = [o for o in reversed(origins) if isinstance(o, SpecFile) or o.depth(key)]
    if not candidates:
        return diagnostic
    return max(candidates, key=lambda origin: origin.depth(key)).place(diagnostic)


def read_spec_file(path: Path) -> SpecFile:
    text = _read_text(path)
    try:
        return SpecFile(path, text, tomllib.loads(text))
    except RecursionError:
        problem = errors.TOO_LARGE("the spec nests too deeply to read", "flatten it")
        raise error_of([replace(problem, file=str(path))]) from None
    except ValueError as error:
        raise _syntax_error(str(error), path, text) from None


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limits.SPEC_BYTES + 1)
    except UnicodeDecodeError:
        problem = errors.SYNTAX("the spec is not UTF-8 text", "save it again as UTF-8")
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        problem = errors.UNREADABLE(f"cannot read {path}: {reason}", "check the spec's path")
    else:
        if len(text) <= limits.SPEC_BYTES:
            return text
        problem = errors.TOO_LARGE(
            f"the spec is larger than {size(limits.SPEC_BYTES)}",
            "cover many columns with `match` or [defaults]",
        )
    raise error_of([replace(problem, file=str(path))])


def _syntax_error(said: str, path: Path, text: str) -> SpecnetError:
    lines = text.rstrip().split("\n")
    at = re.search(r" \(at (?:line (\d+), column (\d+)|end of document)\)$", said)
    line, column = (int(at[1]), int(at[2])) if at and at[1] else (len(lines), len(lines[-1]) + 1)
    reason = said[: at.start()] if at else said
    if "overwrite" in reason or "twice" in reason or "Duplicate" in reason:
        help = "each key, column and table may appear once; merge the two"
    elif re.search("[“”‘’]", lines[min(line, len(lines)) - 1]):
        help = 'use straight quotes (") in place of curly ones'
    elif "\xa0" in lines[min(line, len(lines)) - 1]:
        help = "the line holds a no-break space, as pasted text may; type an ordinary one"
    elif "hex" in reason or "Unescaped" in reason:
        help = "write a Windows path with / or between 'single quotes'"
    else:
        help = "quote strings and names with spaces, close each bracket, and keep { … } on one line"
    problem = errors.SYNTAX(f"invalid TOML: {reason[:1].lower()}{reason[1:]}", help)
    return error_of([_placed(problem, str(path), text, line, column)])


def _up_to(written: str, offset: int) -> str:
    """A TOML string as it was written, up to that character of its value."""
    opening = re.match(r"""(?:\"{3}\n?|'{3}\n?|["'])?""", written)
    assert opening
    character = _ESCAPED_CHARACTER if opening[0].startswith('"') else "."
    start = re.match(rf"(?s){opening[0]}(?:{character}){{0,{offset}}}", written)
    return start[0] if start else ""


def _placed(diagnostic: Diagnostic, file: str, text: str, line: int, column: int) -> Diagnostic:
    excerpt = without_credentials(text.split("\n")[line - 1])
    return replace(diagnostic, file=file, line=line, column=column, excerpt=excerpt)
