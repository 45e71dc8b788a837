"""Python's source text: values as literals, and lines laid out as Ruff's formatter leaves them."""

import ast
import math
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

WIDTH = 88
_INDENT = "    "


def literal(value: Any) -> str:
    """The one way in which a user's name, label or path enters a script."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        quote = "'" if value.count('"') > value.count("'") else '"'
        return quote + "".join(f"\\{c}" if c == quote else repr(c)[1:-1] for c in value) + quote
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, Mapping):
        return mapping({key: literal(item) for key, item in value.items()})
    if isinstance(value, float):
        return repr(value).replace("e+", "e") if math.isfinite(value) else f'float("{value}")'
    if value is None or isinstance(value, int):
        return repr(value)
    return literal(str(value))  # A date.


def number(value: float) -> str:
    """A whole number is written without its point."""
    return literal(int(value) if float(value).is_integer() and abs(value) < 1e15 else value)


def call(function: str, /, *arguments: str, **keywords: str | None) -> str:
    """The arguments are code already. A keyword that is None is left out."""
    named = (f"{name}={code}" for name, code in keywords.items() if code is not None)
    return f"{function}({', '.join([*arguments, *named])})"


def mapping(items: Mapping[Any, str]) -> str:
    """A dict whose keys are data and whose values are code."""
    return "{" + ", ".join(f"{literal(key)}: {code}" for key, code in items.items()) + "}"


def cells(name: str, rows: str = "table") -> str:
    return f"{rows}[{literal(name)}]"


def function(signature: str, *body: str) -> str:
    return "\n".join([f"def {signature}:", *(_INDENT + line for line in body)])


def laid_out(line: str) -> str:
    """One comment or statement, on as many lines as it needs."""
    if _fits(line):
        return line
    code = line.lstrip()
    indent = line.removesuffix(code)
    if code.startswith("# "):
        lead = f"{indent}# "
        return textwrap.fill(code[2:], WIDTH, initial_indent=lead, subsequent_indent=lead)
    value = getattr(ast.parse(code).body[0], "value", None)
    lines = list(_exploded(code.encode(), (0, len(code.encode())), value, indent, ""))
    # The formatter would break a long expression by rules of its own.
    return "\n".join(lines) + ("" if all(map(_fits, lines)) else "  # fmt: skip")


def _fits(line: str) -> bool:
    """A character beyond ASCII may be twice as wide."""
    return len(line) + sum(not c.isascii() for c in line) <= WIDTH


def _exploded(
    source: bytes, span: tuple[int, int], value: ast.AST | None, indent: str, comma: str
) -> Iterator[str]:
    """An item to a line, each with a comma, which the formatter keeps at any line length."""
    start, end = span
    whole = indent + source[start:end].decode() + comma
    if _fits(whole) or not (items := _items(value)):
        yield whole
        return
    yield indent + source[start : items[0][0].col_offset].decode()
    for first, last in items:
        inner = first.col_offset, last.end_col_offset or 0
        yield from _exploded(source, inner, last, indent + _INDENT, ",")
    yield indent + source[end - 1 : end].decode() + comma


def _items(value: ast.AST | None) -> list[tuple[Any, ast.expr]]:
    """What its last brackets hold: where each item starts, and its value."""
    match value:
        case ast.Call(called, arguments, keywords):
            links = sum(isinstance(one, ast.Call | ast.Subscript) for one in ast.walk(called))
            items = [*((one, one) for one in arguments), *((one, one.value) for one in keywords)]
            return items if links < 2 else []  # A longer chain of calls has a layout of its own.
        case ast.List(elements):
            return [(one, one) for one in elements]
        case ast.Tuple(elements) if value.col_offset < elements[0].col_offset:  # In brackets.
            return [(one, one) for one in elements]
        case ast.Dict(keys, values):
            return list(zip(keys, values, strict=True))
    return []
