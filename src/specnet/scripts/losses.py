"""A script's losses: Keras's own, and functions for those that Keras lacks."""

from specnet.evaluation.losses import EPSILON, formula_values
from specnet.formulas.loss import PRED, TRUE, read_loss
from specnet.formulas.syntax import COMPARISONS, Term
from specnet.records.plan import Output
from specnet.scripts.code import call, function, literal
from specnet.scripts.formulas import (
    ARITHMETIC,
    Expression,
    arithmetic,
    constant,
    folded,
)
from specnet.scripts.keras_objects import keras_object
from specnet.scripts.script import Script
from specnet.scripts.support import refusal

_FUNCTIONS = {
    **{name: f"ops.{name}" for name in ("abs", "log", "log1p", "exp", "sqrt", "floor", "where")},
    "**": "ops.power",
    "is_gap": "ops.isnan",
}
_FOLDS = {"min": "ops.minimum", "max": "ops.maximum", "and": "ops.minimum", "or": "ops.maximum"}
_CAST = ("ops.cast(", ', "float32")')
_STEEP = ("log", "log1p", "exp", "sqrt", "**", "/")
"""The operations whose slope may be undefined."""


def loss_of(script: Script, output: Output, suffix: str) -> str:
    """What `compile` takes. If that is a function, it is added to the script."""
    loss = output.loss
    if loss.type == "quantile":
        body = [
            '"""Misses above and below cost differently, so the network learns a quantile."""',
            f"miss, quantile = {TRUE} - {PRED}, {literal(loss['at'])}",
            "losses = ops.maximum(quantile * miss, (quantile - 1) * miss)",
        ]
    elif loss.type == "formula":
        body = ['"""Each row\'s loss, in operations that Keras can differentiate."""']
        if output.task == "binary":
            body.append("# A probability of exactly 0 or 1 would have no logarithm.")
            body.append(f"{PRED} = ops.clip({PRED}, {EPSILON}, 1 - {EPSILON})")
        body.append(f"losses = {_expression(read_loss(loss['formula'])).code}")
    else:
        return keras_object("keras.losses", loss)
    name = f"{loss.type}_loss{suffix}"
    script.add(function(f"{name}({TRUE}, {PRED})", *body, "return ops.mean(losses, axis=-1)"))
    return name


def _expression(term: Term, is_branch: bool = False) -> Expression:
    operation = term.operation
    if operation == "name":
        return Expression(term.text)
    if not any(term.find("name")):
        return constant(float(formula_values(term, 0, 0)))
    arguments = [_expression(one, is_branch or operation == "where") for one in term.arguments]
    exponent = term.arguments[-1].value
    is_smooth = operation == "**" and exponent >= 1 and exponent.is_integer()
    if operation in _STEEP and not is_smooth and (is_branch or operation in ("sqrt", "**")):
        arguments = [
            Expression(call("with_finite_slope", x.code)) if _reads_the_prediction(one) else x
            for one, x in zip(term.arguments, arguments, strict=True)
        ]
    return _operation(term, arguments)


def _operation(term: Term, arguments: list[Expression]) -> Expression:
    operation, codes = term.operation, [one.code for one in arguments]
    if operation in ARITHMETIC:
        return arithmetic(operation, arguments)
    if operation in ("and", "or"):
        codes = [f"{code} != 0".join(_CAST) for code in codes]
    if operation in _FOLDS:
        return Expression(folded(_FOLDS[operation], codes))
    if operation == "clip":
        return Expression("ops.minimum(ops.maximum({}, {}), {})".format(*codes))
    if operation == "where":  # A plain comparison needs no turning into a number and back.
        is_plain = term.arguments[0].operation in COMPARISONS and codes[0].startswith(_CAST[0])
        codes[0] = codes[0][len(_CAST[0]) : -len(_CAST[1])] if is_plain else f"{codes[0]} != 0"
    if operation in _FUNCTIONS:
        code = call(_FUNCTIONS[operation], *codes)
    elif operation in (*COMPARISONS, "not"):
        code = f"{codes[0]} == 0" if operation == "not" else f" {operation} ".join(codes)
    else:
        raise refusal(f"`{operation}` in a loss", "write the loss without it", ("train", "loss"))
    has_no_tensor = operation == "where" and not any(
        name for branch in term.arguments[1:] for name in branch.find("name")
    )
    is_flag = has_no_tensor or operation in (*COMPARISONS, "not", "is_gap")
    return Expression(code.join(_CAST) if is_flag else code)


def _reads_the_prediction(term: Term) -> bool:
    return any(name.text == PRED for name in term.find("name"))
