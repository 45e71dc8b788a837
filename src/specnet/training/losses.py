"""An output's loss as a function of tensors: Keras's own, the pinball loss, or a formula."""

from collections.abc import Callable
from types import SimpleNamespace

from specnet.evaluation.losses import EPSILON, pinball
from specnet.formulas.loss import PRED, TRUE, read_loss
from specnet.formulas.operations import evaluate
from specnet.records.plan import Output
from specnet.training.backend import keras, tf
from specnet.training.network import Tensor, to_keras

RowLoss = Callable[[Tensor, Tensor], Tensor]
"""From the truths and the outputs to each row's loss."""

_TENSORFLOW = SimpleNamespace(
    constant=lambda value, like: tf.cast(tf.constant(value, tf.float64), like.dtype),
    as_float=lambda flags: tf.cast(flags, tf.float32),
    where=tf.where,
    isnan=tf.math.is_nan,
    abs=tf.abs,
    sign=tf.sign,
    floor=tf.floor,
    sqrt=tf.sqrt,
    exp=tf.exp,
    log=tf.math.log,
    log1p=tf.math.log1p,
    power=tf.pow,
    # TensorFlow's `truncatemod` has no gradient.
    fmod=lambda x, y: tf.sign(x) * tf.math.floormod(tf.abs(x), tf.abs(y)),
)


def row_loss(output: Output) -> RowLoss:
    loss = output.loss
    if loss.type == "formula":
        return _formula_loss(output)
    if loss.type == "quantile":
        return lambda true, given: tf.reduce_mean(pinball(true - given, loss["at"]), axis=1)
    call: RowLoss = to_keras(loss, keras.losses).call
    return call


def _formula_loss(output: Output) -> RowLoss:
    term = read_loss(output.loss["formula"])

    def loss(true: Tensor, given: Tensor) -> Tensor:
        if output.task == "binary":
            given = tf.clip_by_value(given, EPSILON, 1 - EPSILON)
        by_unit = evaluate(term, {TRUE: true, PRED: given}, _TENSORFLOW, _with_finite_gradient)
        return tf.reduce_mean(by_unit, axis=1)

    return loss


@tf.custom_gradient  # type: ignore[untyped-decorator]
def _with_finite_gradient(x: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """`x` itself, whose gradient is zero wherever it would not be finite.

    The branch that `where` does not take gets a gradient of zero, but zero times the slope of
    `sqrt(-1)` is NaN, which would then spread to every weight.
    """
    return tf.identity(x), lambda slope: tf.where(tf.math.is_finite(slope), slope, 0.0)
