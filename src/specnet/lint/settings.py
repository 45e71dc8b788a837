"""Warnings that need no data."""

from collections.abc import Iterator

from specnet.lint.rule import Checks, Finding
from specnet.spec.layers import Dense, Dropout, KerasLayer
from specnet.spec.model import Written
from specnet.spec.root import Spec

CHECKS = Checks[Spec]()

_NEVER_NEGATIVE = ("relu", "sigmoid", "softmax")


@CHECKS.rule("W014")
def high_learning_rate(spec: Spec) -> Iterator[Finding]:
    """The learning rate is far above what this optimiser is used with. The loss will probably
    diverge, or the units will die and the network predict one value for every row.
    """
    optimizer = spec.train.optimizer
    if optimizer.peak_rate > optimizer.highest_sane_rate:
        yield Finding(
            f"a learning rate of {optimizer.peak_rate:g} is far too high for {optimizer.type}",
            f"try {optimizer.highest_sane_rate / 100:g} to {optimizer.highest_sane_rate / 10:g}",
            ("train", "optimizer", "learning_rate"),
        )


@CHECKS.rule("W015")
def no_test_rows(spec: Spec) -> Iterator[Finding]:
    """Without test rows, every score comes from rows that shaped the model, and flatters it. That
    is right for a last fit on all the data, once the spec has been judged.
    """
    if not spec.split.test and spec.split.method != "column":
        yield Finding("no rows are set aside for testing", "use test = 0.2", ("split", "test"))


@CHECKS.rule("W020")
def crippling_layer(spec: Spec) -> Iterator[Finding]:
    """Keras accepts the layer, but where it stands it wipes out or distorts what reaches it. The
    network will train, and predict little better than a constant.
    """
    layers = spec.model.layers if isinstance(spec.model, Written) else []
    for at, layer in enumerate(layers):
        before = layers[at - 1] if at and layer.sources is None else None
        is_last = at == len(layers) - 1
        if fault := _harm_done_by(layer, before, is_last, spec.train.batch_size):
            yield Finding(*fault, ("model", "layers", at))


def _harm_done_by(
    layer: KerasLayer, before: KerasLayer | None, is_last: bool, batch_size: int
) -> tuple[str, str] | None:
    own, earlier = (getattr(one, "activation", "linear") for one in (layer, before))
    if layer.type == "activation" and own in ("sigmoid", "softmax") and earlier in _NEVER_NEGATIVE:
        return f"{own} after {earlier} cannot give low probabilities", f"remove the {earlier}"
    if layer.type == "layer_normalization" and getattr(before, "units", 0) == 1:
        return "normalising a single unit gives a constant", "remove this layer"
    if layer.type == "batch_normalization" and batch_size == 1:
        return "normalising a batch of one row gives a constant", "raise `batch_size`"
    if is_last and isinstance(layer, Dropout) and layer.rate:
        return "dropout here zeroes the predictions themselves", "move it before the output layer"
    if isinstance(layer, Dense) and not is_last:
        if own == "softmax" and layer.units == 1:
            return "softmax over one unit is always 1", 'use activation = "sigmoid"'
        if (
            own == "relu"
            and layer.kernel_initializer.type == layer.bias_initializer.type == "zeros"
        ):
            return "relu units that start at zero never learn", "remove `kernel_initializer`"
    return None
