"""`use_ema`: the weights' moving average is what gets validated and kept."""

import numpy as np
import pytest
from helpers import compiled, dense, fit, houses, price_spec, stack

from specnet.pipeline.examples import encode_examples
from specnet.training.backend import keras
from specnet.training.network import build_member, weights_of

# A large epsilon, or Adam blows up the rounding errors in gradients that should be zero.
ADAM = {"learning_rate": 0.05, "epsilon": 1e-3, "use_ema": True, "ema_momentum": 0.7}
STOPPING = {"patience": 3, "restore_best_weights": True}
# Each epoch is one batch, so that the rows' order does not matter.
TRAIN = {"epochs": 40, "batch_size": 64, "optimizer": ADAM}
WRITTEN = price_spec(
    model=stack(dense(16, "tanh"), "batch_normalization", dense(1)),
    train=TRAIN | {"callbacks": [{"type": "early_stopping", **STOPPING}]},
)
AUTO = price_spec(model={"members": 1, "units": 8, "depth": 1}, train=TRAIN | {"epochs": 12})


@pytest.mark.parametrize(
    ("spec", "patience"), [(WRITTEN, 3), (AUTO, 99)], ids=["early_stopping", "auto"]
)
def test_the_average_is_validated_and_kept_as_by_keras(spec, patience):
    ours = compiled(spec, houses(60))
    network, [fold] = ours.plan, ours.prepared.parts.folds
    fitted, examples = fit(ours), encode_examples(ours)[1]

    def rows(positions):
        matrix = examples.inputs[positions]
        x = {name: matrix[:, span] for name, span in network.input_spans.items()}
        return x if len(x) > 1 else matrix, examples.answers[positions, :1]

    model, layers = build_member(ours.plan, ours.plan.members[0], with_spreads=False)
    model.compile(keras.optimizers.Adam(**ADAM), "mse", jit_compile=False)
    stopping = keras.callbacks.EarlyStopping(**STOPPING | {"patience": patience})
    logs = model.fit(
        *rows(fold.train),
        batch_size=64,
        epochs=spec["train"]["epochs"],
        validation_data=rows(fold.validation),
        callbacks=[keras.callbacks.SwapEMAWeights(swap_on_epoch=True), stopping],
        verbose=0,
    ).history
    for name in ("loss", "val_loss"):
        assert [record[name] for record in fitted.history] == pytest.approx(logs[name], rel=2e-3)
    assert fitted.training.best_epoch == stopping.best_epoch + 1 > 1
    for name, arrays in weights_of(
        {one.name: one for one in model.layers if one.name in layers}
    ).items():
        for theirs, own in zip(arrays, fitted.weights[0][name], strict=True):
            np.testing.assert_allclose(own, theirs, atol=1e-3)


def test_without_early_stopping_the_last_average_is_kept():
    def kernel_after(epochs, optimizer):
        train = TRAIN | {"epochs": epochs, "optimizer": optimizer}
        spec = price_spec(model=stack(dense(1, name="only")), train=train)
        return fit(compiled(spec, houses(60))).weights[0]["only"][0]

    first, second = (kernel_after(epochs, ADAM | {"use_ema": False}) for epochs in (1, 2))
    np.testing.assert_allclose(kernel_after(2, ADAM), 0.7 * first + 0.3 * second, atol=1e-6)


@pytest.mark.parametrize("spec", [WRITTEN, AUTO], ids=["early_stopping", "auto"])
def test_resuming_gives_exactly_the_unbroken_average(spec, tmp_path):
    (tmp_path / "checkpoints").mkdir()
    short = fit(compiled(spec | {"train": spec["train"] | {"epochs": 4}}, houses(60)), tmp_path)
    whole, epochs = compiled(spec, houses(60)), []
    resumed = fit(whole, tmp_path, lambda _, record, __: epochs.append(record["epoch"]))
    unbroken = fit(whole)
    assert epochs[0] == len(short.history) + 1
    assert resumed.history == unbroken.history
    np.testing.assert_equal(resumed.weights, unbroken.weights)
