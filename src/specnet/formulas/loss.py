"""A loss as a formula over `true` and `pred`."""

from collections.abc import Callable

from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import quoted
from specnet.formulas.binding import Kind, Operand, bind
from specnet.formulas.operations import STEPWISE
from specnet.formulas.syntax import Term, fault, parse

TRUE, PRED = "true", "pred"
_OPERANDS = {name: Operand(name, Kind.NUMBER) for name in (TRUE, PRED)}


def read_loss(text: str, at: Key | None = None) -> Term:
    """The formula, ready to evaluate. It is refused if its form alone rules out learning."""
    term = parse(text, at)
    for name in term.find("name"):
        if name.text not in _OPERANDS:
            message = f"a loss knows nothing called {quoted(name.text)}"
            help = "write `true` for the target and `pred` for its prediction"
            raise fault(message, help, at, name.offset)
    term, _ = bind(term, _OPERANDS, at)
    for needed in _OPERANDS:
        if not _reads(term, needed):
            message = f"the loss never reads `{needed}`, so it has no gradient towards the target"
            help = "compare the two, as in abs(true - pred)"
            raise fault(message, help, at, term.offset, errors.UNSUITED_LOSS)
    if step := _hiding_step(term):
        raise fault(
            f"the loss has no gradient: {quoted(step.text)} changes only in steps",
            "let it grow with the error, as in max(abs(true - pred) - 1, 0)",
            at,
            step.offset,
            errors.UNSUITED_LOSS,
        )
    return term


def innermost(term: Term, is_at_fault: Callable[[Term], bool]) -> Term:
    """The part of a faulty term in which the fault begins."""
    inner = next(filter(is_at_fault, term.arguments), None)
    return innermost(inner, is_at_fault) if inner else term


def _reads(term: Term, name: str) -> bool:
    return any(one.text == name for one in term.find("name"))


def _hiding_step(term: Term) -> Term | None:
    """A step between `pred` and the result, unless some path between them has a slope."""
    if term.operation in STEPWISE:
        return term
    steps = [
        # A condition only picks a branch.
        argument if (term.operation, at) == ("where", 0) else _hiding_step(argument)
        for at, argument in enumerate(term.arguments)
        if _reads(argument, PRED)
    ]
    return steps[0] if steps and all(steps) else None
