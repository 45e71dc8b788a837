"""The methods that `auto` trains by, each as `auto` uses it and against an independent answer."""

import numpy as np
import pandas as pd
import pytest
from helpers import compiled, fit
from scipy.linalg import fractional_matrix_power, null_space
from scipy.optimize import minimize_scalar
from scipy.special import logit, softmax
from sklearn.metrics import log_loss

from specnet.compiler.auto import presets
from specnet.pipeline.examples import encode_examples
from specnet.training.backend import keras, tf
from specnet.training.network import build_member, weights_of

HIDDEN = 2


def auto(frame, **tables):
    model = {"members": 1, "blend": False, "units": 32, "depth": HIDDEN}
    return compiled({"columns": {"y": {"role": "target"}}, "model": model} | tables, frame)


def numbers(rows):
    """Three columns that move together."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, 1)) + 0.3 * random.normal(size=(rows, 3))
    return pd.DataFrame(values, columns=["a", "b", "c"])


def inputs_at(ours, rows):
    matrix = encode_examples(ours)[1].inputs[rows]
    return {name: matrix[:, span] for name, span in ours.plan.input_spans.items()}


def trained_member(ours, fitted):
    model, layers = build_member(ours.plan, ours.plan.members[0])
    for name, arrays in fitted.weights[0].items():
        layers[name].set_weights(arrays)
    return model


@pytest.fixture(scope="module")
def first_step():
    """For each hidden kernel: its first value, its gradient by Keras, and its value a step on."""
    frame = numbers(12).eval("y = a * b + c")
    ours = auto(frame, split={"test": 0, "validation": 0}, train={"epochs": 1})
    model, layers = build_member(ours.plan, ours.plan.members[0])
    before, after = weights_of(layers), fit(ours).weights[0]
    names = [node.name for node in ours.plan.networks[0].nodes if node.layer.type == "dense"][
        :HIDDEN
    ]
    inputs, answers = inputs_at(ours, slice(12)), encode_examples(ours)[1].answers[:12]
    with tf.GradientTape() as tape:
        loss = keras.losses.MeanSquaredError()(answers, model(inputs))
    gradients = tape.gradient(loss, [layers[name].kernel for name in names])
    assert len(names) == HIDDEN
    return [
        (before[name][0], gradient.numpy().astype(float), after[name][0])
        for name, gradient in zip(names, gradients, strict=True)
    ]


def test_muon_keeps_the_gradients_singular_vectors_and_evens_out_its_values(first_step):
    for before, gradient, after in first_step:
        left, values, right = np.linalg.svd(gradient, full_matrices=False)
        values /= np.linalg.norm(values)
        for _ in range(3):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        # The rest of the step is the decay, a multiple of the kernel.
        parts = np.c_[((left * values) @ right).ravel(), before.ravel()]
        sizes = np.linalg.lstsq(parts, after.ravel())[0]
        np.testing.assert_allclose(after.ravel(), parts @ sizes, atol=1e-5)
        assert sizes[0] < -0.01


def test_weights_decay_by_the_rate_times_the_decay_where_no_gradient_reaches(first_step):
    # Halfway through its only step, the rate has fallen for 0.4 of the 0.9 after its peak.
    rate = presets.RATE_FOR_NUMBERS * (1 - 0.4 / 0.9)
    for before, gradient, after in first_step:
        unreached = null_space(gradient, rcond=1e-6)
        kept = 1 - rate * presets.DECAY
        assert unreached.size and kept < 0.999
        np.testing.assert_allclose(after @ unreached, kept * before @ unreached, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_get_the_temperature_that_suits_the_validation_rows(classes):
    frame = numbers(800)
    noisy = frame.a + np.random.default_rng(1).normal(size=800)
    frame["y"] = pd.qcut(noisy, classes, labels=list("pqr"[:classes])).astype(str)
    # Keeping the last epoch, not the best, leaves the network too sure of itself.
    last = {"type": "early_stopping", "patience": 999, "restore_best_weights": False}
    ours = auto(
        frame, split={"test": 0, "validation": 0.7}, train={"epochs": 40, "callbacks": [last]}
    )
    epochs = []
    fitted = fit(ours, on_epoch=lambda _, __, outputs: epochs.append(outputs))
    parts = ours.prepared.parts

    def tempered(temperature):
        raw = epochs[-1]
        logits = np.c_[np.zeros(len(raw)), logit(raw)] if classes == 2 else np.log(raw)
        return softmax(logits / temperature, axis=1)

    def best(cost):
        return minimize_scalar(cost, bounds=(0.1, 20)).x

    kept = trained_member(ours, fitted)(inputs_at(ours, parts.folds[0].validation)).numpy()
    wanted = best(lambda t: log_loss(frame.y[parts.validation], tempered(t)))
    applied = best(lambda t: np.square(tempered(t)[:, -kept.shape[1] :] - kept).sum())
    assert wanted > 1.4
    assert applied == pytest.approx(wanted, rel=0.12)
    np.testing.assert_allclose(kept, tempered(applied)[:, -kept.shape[1] :], atol=1e-3)
    np.testing.assert_allclose(fitted.outputs[0], kept, atol=1e-3)


def test_numbers_that_move_together_also_reach_the_network_whitened():
    ours = auto(numbers(400).eval("y = a - b"), train={"epochs": 2})
    model = trained_member(ours, fit(ours))
    layer = model.get_layer("whitened")
    training = np.searchsorted(ours.prepared.parts.fitting, ours.prepared.parts.train)
    given, made = keras.Model(model.input, [layer.input, layer.output])(inputs_at(ours, training))
    given, whitened = given.numpy(), 3 * np.arctanh(made.numpy())
    correlations = np.corrcoef(given.T)
    assert correlations.min() > 0.85
    np.testing.assert_allclose(np.cov(whitened.T, bias=True), np.eye(3), atol=0.02)
    inverse_root = fractional_matrix_power(correlations, -0.5)
    np.testing.assert_allclose(whitened, given / given.std(axis=0) @ inverse_root, atol=0.03)
