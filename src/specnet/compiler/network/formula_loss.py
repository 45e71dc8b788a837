"""Trying a formula loss on a target's own values, before any training."""

import numpy as np

from specnet.compiler.prepare.prepared import Prepared
from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import figure, quoted
from specnet.evaluation.losses import formula_values
from specnet.formulas.loss import innermost, read_loss
from specnet.formulas.syntax import Term, fault
from specnet.records.arrays import Floats
from specnet.records.plan import Target

_GUESSES = np.array([0.0137, 0.2719, 0.5113, 0.7639, 0.9871])
"""Predictions to try, as shares of the target's range. None is round, where a step might lie."""

_NUDGE, _ROUNDING = 1e-6, 1e-13


def check_formula_loss(prepared: Prepared, formula: str, target: Target, at: Key) -> None:
    term, name = read_loss(formula, at), quoted(target.name)
    if target.has_classes:
        truths = np.array([0.0, 1.0])
    elif target.encoding == "none":
        truths = np.unique(prepared.table[target.name].values[prepared.parts.fitting])
    else:
        raise errors.UNSUITED_LOSS.error(
            f"a formula loss works in the target's own units, so {name} cannot have the "
            f"{quoted(target.encoding)} encoding",
            "remove the encoding; the formula can do its work, as in log1p(true) - log1p(pred)",
            prepared.entries[target.name].key("encoding"),
        )
    span = truths[-1] - truths[0]
    guesses = truths[0] + span * _GUESSES
    has_slope, is_defined = False, np.zeros(len(truths), dtype=bool)
    for guess in guesses:
        here, near = (formula_values(term, truths, x) for x in (guess, guess + span * _NUDGE))
        is_defined |= ~np.isnan(here)
        has_slope |= bool((np.abs(near - here) > _ROUNDING * np.abs(here)).any())
    if not is_defined.all():
        truth = truths[is_defined.argmin()]
        part = _undefined_part(term, truth, guesses)
        raise fault(
            f"{quoted(part.text)} is undefined where {name} is {figure(truth)}",
            "guard it, as in log(max(true, 0.001)) or where(true == 0, …, …)",
            at,
            part.offset,
            errors.UNSUITED_LOSS,
        )
    if not has_slope:
        raise fault(
            f"the loss has no gradient: it is level for predictions in the range of {name}",
            "let it grow with the error, as in abs(true - pred)",
            at,
            term.offset,
            errors.UNSUITED_LOSS,
        )


def _undefined_part(term: Term, truth: float, guesses: Floats) -> Term:
    return innermost(term, lambda part: bool(np.isnan(formula_values(part, truth, guesses)).all()))
