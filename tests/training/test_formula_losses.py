"""Losses written as formulas, against Keras's own and against NumPy by hand."""

import numpy as np
import pytest
from helpers import compiled, dense, fit, houses, price_spec, saved, sold_spec, stack

import specnet
from specnet.records.config import Config
from specnet.records.plan import Output
from specnet.training.backend import tf
from specnet.training.losses import row_loss


def training(formula, **more):
    return {"epochs": 3, "loss": {"type": "formula", "formula": formula}} | more


def losses_of(spec):
    return [(epoch["loss"], epoch["val_loss"]) for epoch in fit(compiled(spec)).history]


def test_a_formula_trains_as_the_same_loss_of_keras_does():
    written = training("100 * abs(true - pred) / abs(true)")
    stock = price_spec(train={"epochs": 3, "loss": "mape"})
    np.testing.assert_allclose(losses_of(price_spec(train=written)), losses_of(stock), rtol=1e-4)


def test_for_two_classes_a_formula_reads_the_positive_labels_probability():
    written = training("-where(true, log(pred), log(1 - pred))")
    np.testing.assert_allclose(
        losses_of(sold_spec(train=written)), losses_of(sold_spec()), rtol=1e-4
    )


def test_a_run_is_scored_by_its_own_formula_in_the_targets_units_and_loads_safely():
    frame = houses()
    # Equal shapes, so that a loop compiled for the first could be taken for the second.
    fit(compiled(price_spec(train=training("100 * abs(true - pred) / abs(true)"))))
    formula = "where(pred < true, 9 * sqrt(true - pred), sqrt(pred - true))"
    run = specnet.train(price_spec(train=training(formula)), frame, output="run")
    predicted = run.predict(frame).price_pred.to_numpy()
    short = frame.price.to_numpy() - predicted
    by_hand = np.mean(np.where(short > 0, 9, 1) * np.sqrt(np.abs(short)))
    assert run.evaluate(frame)["price"]["loss"] == pytest.approx(by_hand, rel=1e-4)
    assert run.history[-1]["val_loss"] == pytest.approx(
        run.metrics["validation"]["price"]["loss"], rel=1e-4
    )
    np.testing.assert_allclose(run.keras_model()(run.encode(frame))[:, 0], predicted, rtol=1e-4)


@pytest.mark.parametrize(
    ("formula", "slopes"),
    [
        ("where(pred > 0, sqrt(pred), -pred) + true", [-1, -1, 0.25]),
        ("where(pred > 0, pred * log(pred), 2 * pred) + true", [2, 2, np.log(4) + 1]),
        ("where(pred == 0, pred, true / pred)", [-0.25, 1, -1 / 16]),
        ("where(pred > 0, pred ** 0.5, pred) * true", [1, 1, 0.25]),
        ("where(pred < 1, exp(100 * pred) / 100, pred) * true", [0, 1, 1]),
        ("sqrt(max(pred, 0)) + pred % 3 + floor(pred) + true", [1, 0, 1.25]),
    ],
)
def test_an_undefined_branch_or_an_infinite_slope_leaves_the_gradient_right(formula, slopes):
    loss = Config(type="formula", formula=formula)
    output = Output(node="out", targets=("y",), task="regression", loss=loss)
    given = tf.constant([[-2.0], [0.0], [4.0]])
    with tf.GradientTape() as tape:
        tape.watch(given)
        total = tf.reduce_sum(row_loss(output)(tf.ones((3, 1)), given))
    np.testing.assert_allclose(tape.gradient(total, given)[:, 0], slopes, atol=1e-6)


@pytest.mark.parametrize(
    ("formula", "code", "said", "points_at", "needs_data"),
    [
        ("abs(true - prediction)", "S021", "nothing called", "prediction)", False),
        ("abs(true - pred) +* 2", "S021", "cannot read", "* 2", False),
        ("true - year(pred)", "S021", "needs a date", "pred)", False),
        ("2 * (abs(true - pred) > 5)", "S014", "no gradient", "abs(true - pred) > 5", False),
        ("1 + where(pred > true, 1, true)", "S014", "no gradient", "pred > true", False),
        ("abs(true - floor(pred))", "S014", "no gradient", "floor(pred)", False),
        ("pred ** 2", "S014", "never reads `true`", "pred ** 2", False),
        ("true + 0 * pred", "S014", "no gradient", "true + 0", True),
        ("abs(pred - log(true - 200))", "S014", 'undefined where "price"', "log(true", True),
    ],
)
def test_a_faulty_formula_is_refused_at_its_fault(
    tmp_path, formula, code, said, points_at, needs_data
):
    path = saved(tmp_path, price_spec(train=training(formula)))
    [found] = specnet.validate(path)
    assert (found.code, said in found.message) == (code, True)
    assert found.excerpt[found.column - 1 :].startswith(points_at)
    assert specnet.validate(path, use_data=False) == ([] if needs_data else [found])


def test_several_classes_and_an_encoded_target_are_refused():
    train = training("abs(true - pred)")
    softmax = sold_spec(model=stack(dense(2, "softmax")), train=train)
    encoded = price_spec({"price": {"role": "target", "encoding": "log"}}, train=train)
    found = [one for spec in (softmax, encoded) for one in specnet.validate(spec, houses())]
    assert [(one.code, one.key[-1]) for one in found] == [("S014", "loss"), ("S014", "encoding")]


def test_a_loss_that_is_undefined_for_a_prediction_stops_training_and_is_named():
    with pytest.raises(specnet.TrainingError, match=r"for which .*log\(pred - 300\)"):
        fit(compiled(price_spec(train=training("abs(true - log(pred - 300))"))))
