"""From a formula's text to a tree of terms. Python's parser reads it, and nothing runs it."""

import ast
import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

from specnet.diagnostics import Key, SpecnetError, errors
from specnet.diagnostics.problem import Rule, error_of
from specnet.diagnostics.wording import counted, quoted, suggestion
from specnet.spec import limits

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
FUNCTIONS: dict[str, int | None] = {
    **dict.fromkeys(("is_gap", "abs", "log", "log1p", "exp", "sqrt", "floor"), 1),
    **dict.fromkeys(("days", "year", "month", "weekday", "hour"), 1),
    **dict.fromkeys(("where", "clip"), 3),
    **dict.fromkeys(("min", "max")),
}
"""How many arguments each takes. None stands for two or more."""

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.USub: "negative",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
}
_ADVICE: dict[type[ast.AST], str] = {
    ast.Constant: f"write a number up to {limits.MAGNITUDE:g}, or one level in quotes",
    ast.IfExp: "write where(condition, yes, no)",
    ast.Compare: "join simple comparisons with `and` or `or`, and find gaps with is_gap(…)",
    ast.BinOp: "write ** for a power, and `and` or `or` between conditions",
}
_SYNTAX_HELP = "put a name with spaces or punctuation in `backticks`, and a level in quotes"
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")


@dataclass(frozen=True)
class Term:
    """An operation on other terms; or a `name`, a `constant` or a `quote`, with its value."""

    operation: str
    offset: int
    """Where it starts in the formula, in characters."""
    arguments: tuple[Term, ...] = ()
    text: str = ""
    value: float = math.nan

    def find(self, operation: str) -> Iterator[Term]:
        """The terms of one operation, from left to right."""
        if self.operation == operation:
            yield self
        for argument in self.arguments:
            yield from argument.find(operation)


def fault(
    message: str, help: str, at: Key | None, offset: int, rule: Rule = errors.BAD_FORMULA
) -> SpecnetError:
    """An error that points at a character of the formula that the spec has under the key `at`."""
    return error_of([replace(rule(message, help, at), offset=offset)])


def parse(text: str, at: Key | None = None) -> Term:
    if len(text) > limits.FORMULA_LENGTH:
        message = f"the formula is longer than {limits.FORMULA_LENGTH:,} characters"
        raise fault(message, "split it into several", at, 0, errors.TOO_LARGE)
    return _Parser(text, at).parse()


def _masked(text: str) -> str:
    """One line of ASCII with every character in its place, and names in backticks as plain ones."""

    def blanked(match: re.Match[str]) -> str:
        mark = "_" if match[0][0] == "`" else "'"
        return mark + "_" * (len(match[0]) - 2) + mark

    plain = re.sub(r"\s", " ", _QUOTED.sub(blanked, text))
    return "".join("_" if not c.isascii() and f"_{c}".isidentifier() else c for c in plain)


class _Parser:
    def __init__(self, text: str, at: Key | None) -> None:
        self._text, self._at = text, at
        self._indent = len(text) - len(text.lstrip())

    def parse(self) -> Term:
        masked = _masked(self._text)
        if odd := re.search(r"[^ -~]|[#`\\]", masked):
            message = f"the formula has a stray {quoted(odd[0])}"
            raise fault(message, _SYNTAX_HELP, self._at, odd.start())
        try:
            with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
                tree = ast.parse(masked.strip(), mode="eval")
        except SyntaxError as error:
            offset = self._indent + (error.offset or len(masked.strip()) + 1) - 1
            message = f"cannot read the formula: {error.msg.partition('. ')[0]}"
            raise fault(message, _SYNTAX_HELP, self._at, offset) from None
        except RecursionError, MemoryError:
            raise self._too_deep(0) from None
        return self._term(tree.body, 1)

    def _term(self, node: ast.expr, depth: int) -> Term:
        offset, written = self._indent + node.col_offset, self._written(node)
        if depth > limits.FORMULA_DEPTH:
            raise self._too_deep(offset)
        match node:
            case ast.Name() if "`" not in written or _QUOTED.fullmatch(written):
                return Term("name", offset, text=written.strip("`"))
            case ast.Constant(str()) if _QUOTED.fullmatch(written):
                return Term("quote", offset, text=written[1:-1])
            case ast.Constant(int() | float() as value) if abs(value) <= limits.MAGNITUDE:
                return Term("constant", offset, text=written, value=float(value))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._term(operand, depth + 1)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                operation, parts = _OPERATORS[type(op)], [operand]
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
                type(op) in _OPERATORS
            ):
                operation, parts = _OPERATORS[type(op)], [left, right]
            case ast.BoolOp(op, parts):
                operation = _OPERATORS[type(op)]
            case ast.Call(ast.Name() as function, parts, []):
                operation = self._written(function)
                self._check_call(operation, len(parts), offset)
            case _:
                help = _ADVICE.get(type(node), _SYNTAX_HELP)
                raise fault(f"a formula cannot hold {quoted(written)}", help, self._at, offset)
        arguments = tuple(self._term(part, depth + 1) for part in parts)
        return Term(operation, offset, arguments, written)

    def _written(self, node: ast.expr) -> str:
        return self._text[self._indent :][node.col_offset : node.end_col_offset]

    def _check_call(self, name: str, given: int, offset: int) -> None:
        if name not in FUNCTIONS:
            message = f"there is no function {quoted(name)}"
            raise fault(message, suggestion(name, FUNCTIONS), self._at, offset)
        wanted = FUNCTIONS[name]
        if given != (wanted or max(given, 2)):
            takes = counted(wanted, "argument") if wanted else "2 arguments or more"
            raise fault(f"{name} takes {takes}, not {given}", f"give it {takes}", self._at, offset)

    def _too_deep(self, offset: int) -> SpecnetError:
        message = f"the formula is more than {limits.FORMULA_DEPTH} operations deep"
        return fault(message, "split it into several", self._at, offset, errors.TOO_LARGE)
