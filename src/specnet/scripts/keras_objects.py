"""The Plan's configs as calls of Keras's classes, without the arguments that are defaults."""

from typing import Any

from specnet.compiler.network import layers as internal
from specnet.diagnostics.wording import quoted
from specnet.records.config import Config
from specnet.scripts.code import call, literal
from specnet.scripts.support import refusal
from specnet.spec import layers, losses, optimizers, schedules, train, weights
from specnet.spec.base import Choice


def _classes(module: Any, names: str) -> dict[str, type[Choice]]:
    kinds = (getattr(module, name) for name in names.split())
    return {kind.model_fields["type"].default: kind for kind in kinds}


CLASSES = {
    "layers": _classes(
        layers,
        "Dense Activation Dropout GaussianNoise BatchNormalization LayerNormalization "
        "Concatenate Add Multiply Average",
    )
    | _classes(internal, "Embedding Flatten Rescaling"),
    "keras.losses": _classes(
        losses,
        "MeanSquaredError MeanAbsoluteError Huber LogCosh MeanAbsolutePercentageError "
        "MeanSquaredLogarithmicError Poisson BinaryCrossentropy BinaryFocalCrossentropy "
        "CategoricalCrossentropy CategoricalFocalCrossentropy KLDivergence",
    ),
    "keras.optimizers": _classes(
        optimizers, "SGD RMSprop Adam AdamW Adamax Nadam Lamb Lion Adagrad Adadelta Adafactor Ftrl"
    ),
    "keras.optimizers.schedules": _classes(
        schedules,
        "ExponentialDecay InverseTimeDecay PolynomialDecay CosineDecay CosineDecayRestarts "
        "PiecewiseConstantDecay",
    ),
    "keras.initializers": _classes(
        weights,
        "GlorotUniform GlorotNormal HeUniform HeNormal LecunUniform LecunNormal RandomUniform "
        "RandomNormal TruncatedNormal Zeros Ones Constant Orthogonal",
    ),
    "keras.regularizers": _classes(weights, "L1 L2 L1L2"),
    "keras.callbacks": _classes(train, "EarlyStopping ReduceLROnPlateau"),
}
"""What a script can write, by Keras's module. Each has the name of its class in the spec."""

_POSITIONAL = ("units", "rate", "stddev")
_ALWAYS_SHOWN = ("learning_rate", "patience", "restore_best_weights")


def keras_object(module: str, config: Config, **codes: str | None) -> str:
    """`codes` take the place of the config's arguments, or add to them."""
    if (kind := CLASSES[module].get(config.type)) is None:
        raise refusal(
            f"{quoted(config.type)}, among the {module.rpartition('.')[2]}", "choose another"
        )
    given = {
        name: keras_object(_module_of(name), Config(**value))
        if type(value) is dict
        else literal(value)
        for name, value in config.arguments.items()
        if name in _ALWAYS_SHOWN or value != _default(kind, name)
    }
    first = [given.pop(name) for name in _POSITIONAL if name in given and module == "layers"]
    return call(f"{module}.{kind.__name__}", *first, **given | codes)


def _default(kind: type[Choice], name: str) -> Any:
    value = kind.model_fields[name].get_default(call_default_factory=True)
    return {"type": value.type} | value.arguments() if isinstance(value, Choice) else value


def _module_of(argument: str) -> str:
    if argument == "learning_rate":
        return "keras.optimizers.schedules"
    return "keras.initializers" if argument.endswith("initializer") else "keras.regularizers"
