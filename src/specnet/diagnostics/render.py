"""Diagnostics as text for people, editors and CI."""

import unicodedata
from collections.abc import Callable

from specnet.diagnostics.problem import Diagnostic
from specnet.diagnostics.wording import printable

_EXCERPT_WIDTH = 120
_PUBLIC_FIELDS = ("code", "severity", "message", "help", "file", "line", "column")


def full(diagnostic: Diagnostic) -> str:
    gutter = " " * len(str(diagnostic.line or 0))
    lines = [f"{diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}"]
    if diagnostic.place:
        lines.append(f"{gutter}--> {diagnostic.place}")
    if diagnostic.excerpt is not None and diagnostic.column:
        start = max(0, diagnostic.column - _EXCERPT_WIDTH + 20)
        excerpt = diagnostic.excerpt.replace("\t", " ")
        indent = " " * cells_wide(printable(excerpt[start : diagnostic.column - 1]))
        lines += [
            f"{gutter} |",
            f"{diagnostic.line} | {excerpt[start : start + _EXCERPT_WIDTH]}",
            f"{gutter} | {indent}^",
        ]
    if diagnostic.help:
        lines.append(f"{gutter} = help: {diagnostic.help}")
    return "\n".join(map(printable, lines))


def github(diagnostic: Diagnostic) -> str:
    """A GitHub Actions workflow command, which shows as a note on the line."""
    properties = {
        "title": diagnostic.code,
        "file": diagnostic.file,
        "line": diagnostic.line,
        "col": diagnostic.column,
    }
    header = ",".join(
        f"{name}={_workflow_text(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    body = f"{_workflow_text(diagnostic.message)}%0Ahelp: {_workflow_text(diagnostic.help)}"
    return f"::{diagnostic.severity} {header}::{body}"


def as_record(diagnostic: Diagnostic) -> dict[str, object]:
    return {name: getattr(diagnostic, name) for name in _PUBLIC_FIELDS}


TEXT_FORMATS: dict[str, Callable[[Diagnostic], str]] = {
    "full": lambda diagnostic: full(diagnostic) + "\n",
    "concise": str,
    "github": github,
}


def _workflow_text(text: str) -> str:
    return printable(text).replace("%", "%25")


def cells_wide(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
