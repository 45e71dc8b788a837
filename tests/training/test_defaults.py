"""An option left out of a spec means what it means in Keras."""

import inspect

import pytest

from specnet.compiler.network.configs import config_of
from specnet.spec import layers, losses, optimizers, schedules, train, weights
from specnet.training.backend import keras
from specnet.training.network import to_keras

FAMILIES = {
    layers.KerasLayer: keras.layers,
    optimizers.KerasOptimizer: keras.optimizers,
    losses.KerasLoss: keras.losses,
    schedules.KerasSchedule: keras.optimizers.schedules,
    weights.KerasInitializer: keras.initializers,
    weights.KerasRegularizer: keras.regularizers,
    train.Monitor: keras.callbacks,
}
DOCUMENTED = {"EarlyStopping": {"restore_best_weights": (True, False)}}
NOT_IN_KERAS = (losses.Pinball, losses.FormulaLoss)
REQUIRED = inspect.Parameter.empty


def kinds_of(base):
    """The choices that a spec can name."""
    for kind in base.__subclasses__():
        if kind.names() and kind.__module__.startswith("specnet.spec."):
            yield kind
        yield from kinds_of(kind)


@pytest.mark.parametrize("base", FAMILIES, ids=lambda base: base.__name__)
def test_defaults_equal_those_in_kerass_signatures(base):
    kinds = [kind for kind in kinds_of(base) if kind not in NOT_IN_KERAS]
    assert kinds
    for kind in kinds:
        signature = inspect.signature(getattr(FAMILIES[base], kind.__name__).__init__).parameters
        differences = {}
        for name, field in kind.model_fields.items():
            if name in ("type", "name", "sources", "share"):
                continue
            ours = REQUIRED if field.is_required() else field.get_default(call_default_factory=True)
            theirs = signature[name].default
            if name.endswith("_initializer"):
                ours = keras.initializers.serialize(to_keras(config_of(ours), keras.initializers))
                theirs = keras.initializers.serialize(keras.initializers.get(theirs))
            elif name == "activation" and not field.is_required():
                ours, theirs = keras.activations.get(ours), keras.activations.get(theirs)
            if ours != theirs:
                differences[name] = ours, theirs
        assert differences == DOCUMENTED.get(kind.__name__, {}), kind.__name__
