"""`auto`'s network, which suits the table, after RealMLP (Holzmüller, 2024)."""

import math
from typing import Literal, NamedTuple

import numpy as np

from specnet.compiler.auto import presets
from specnet.compiler.auto.inputs import OWN, RANKS, SCALED, TEXTS, choose_inputs
from specnet.compiler.features import feature_values
from specnet.compiler.network import outputs
from specnet.compiler.network.configs import config_of
from specnet.compiler.network.graph import LayerGraph
from specnet.compiler.network.layers import (
    Cosine,
    EinsumDense,
    Embedding,
    Flatten,
    Projection,
    Rescaling,
)
from specnet.compiler.network.outputs import OutputRequest
from specnet.compiler.network.wiring import FEATURES
from specnet.compiler.prepare.prepared import Prepared
from specnet.diagnostics import errors
from specnet.encoding.features import Encoder
from specnet.encoding.inputs import Encoded, FeatureInput
from specnet.encoding.primitives import step
from specnet.records.arrays import Floats, thinned
from specnet.records.config import Config
from specnet.records.plan import (
    BLEND,
    MUON_ADAM,
    TEMPERED_LOSS,
    Feature,
    Input,
    Network,
    Output,
    Schedule,
    Slot,
    Target,
)
from specnet.spec.layers import Concatenate, Dense, Dropout, KerasLayer
from specnet.spec.losses import Crossentropy, Poisson, Task, takes_logits
from specnet.spec.model import Auto
from specnet.spec.train import EarlyStopping
from specnet.spec.weights import Constant, Ones, RandomNormal, RandomUniform, Zeros

_SAMPLE_CELLS = 4_000_000


class WeightRate(NamedTuple):
    """How one weight moves, as multiples of the learning rate: by Adam's step, or by Muon's."""

    speed: float
    decay: float = 0.0
    rule: Literal["adam", "muon"] = "adam"


_SPREAD_DECAY = 0.1
_BIAS = WeightRate(speed=0.1)
_LOOKUP = WeightRate(speed=0.045, decay=0.7 * presets.DECAY)


class AutoBuilder:
    def __init__(self, prepared: Prepared, model: Auto, design: presets.Design) -> None:
        self._prepared, self._model, self._design = prepared, model, design
        self.graph = LayerGraph([RANKS, SCALED, FEATURES, TEXTS, OWN, BLEND])
        self._rates: dict[str, WeightRate] = {}
        """By the weight's name, such as `dense_1/kernel`."""
        has_category = prepared.has_classes
        self._peak_rate = presets.RATE_FOR_CATEGORIES if has_category else presets.RATE_FOR_NUMBERS
        validates = bool(prepared.parts.validation.size)
        self.tempers = validates and has_category and prepared.spec.train.loss is None

    def feature_inputs(self) -> dict[str, list[FeatureInput]]:
        return choose_inputs(self._prepared)

    def requests(self) -> list[OutputRequest]:
        """An output for each target. `train.loss` applies to the targets of its kind."""
        loss, targets = self._prepared.spec.train.loss, self._prepared.columns("target")
        suited = [
            c.name for c in targets if loss and (loss.task == "regression") == (c.type.is_amount)
        ]
        return [
            OutputRequest(
                self.graph.namer("output"),
                (c.name,),
                loss if c.name in suited or not suited else None,
            )
            for c in targets
        ]

    def network(
        self,
        features: tuple[Feature, ...],
        encoded: list[Encoded],
        requests: list[OutputRequest],
        targets: dict[str, Target],
    ) -> Network:
        graph, design = self.graph, self._design
        pieces = self._plain_pieces(
            features,
            [one for one in encoded if one.input not in (OWN, TEXTS) and not one.embedding],
        )
        pieces += graph.add_features(TEXTS, [one for one in encoded if one.input == TEXTS])
        pieces += self._embedded([one for one in encoded if one.input != OWN and one.embedding])
        before = len(graph.nodes)
        pieces += graph.add_features(OWN, [one for one in encoded if one.input == OWN])
        tables = (node.name for node in graph.nodes[before:] if node.parameters)
        self._rates |= {f"{name}/embeddings": _LOOKUP for name in tables}
        if not pieces:
            raise errors.NO_TARGET.error(
                "no feature has any values", "check the table", ("columns",)
            )
        last = graph.joined(pieces)
        scales = EinsumDense(
            equation="rc,c->rc", output_shape=list(graph.shapes[last]), kernel_initializer=Ones()
        )
        last = scaled = self._add("scales", scales, last, kernel=WeightRate(speed=6))
        units = presets.units(self._model, design, len(self._prepared.parts.folds))
        # A rate is an input of the compiled loop, so with a rate of 0 a design can share one.
        designs = presets.designs(self._model, has_category=self._prepared.has_classes)
        drops = any(one.dropout for one in designs if one.shape == design.shape)
        for _ in range(self._model.depth or design.depth):
            last = self._hidden(last, units)
            last = graph.add(Dropout(rate=design.dropout), last) if drops else last
        ends = [self._output(request, targets[request.targets[0]], last) for request in requests]
        numbers = [name for name, target in targets.items() if not target.has_classes]
        spreads = (
            self._spreads(numbers, [scaled, last]) if self._prepared.parts.validation.size else {}
        )
        return graph.network(ends).model_copy(update={"design": design.name, "spreads": spreads})

    def _hidden(self, source: str, units: int) -> str:
        fan_in = self.graph.shapes[source][0]
        layer = Dense(
            units=units,
            activation=self._design.activation,
            kernel_initializer=_bell(1.4, fan_in),
            bias_initializer=_bell(0.14),
        )
        rate = WeightRate(0.4 * math.sqrt(max(fan_in, units) / fan_in), presets.DECAY, "muon")
        return self._add("dense", layer, source, kernel=rate, bias=_BIAS)

    def _spreads(self, targets: list[str], sources: list[str]) -> dict[str, str]:
        """A small network beside the main one, which it reads but cannot disturb."""
        if not targets:
            return {}
        both = self.graph.add(Concatenate(), *sources, is_detached=True)
        fan_in, units = self.graph.shapes[both][0], presets.SPREAD_UNITS
        hidden = Dense(units=units, activation="tanh", kernel_initializer=_bell(0.3, fan_in))
        rate = WeightRate(0.3 * fan_in**-0.5, _SPREAD_DECAY)
        shared = self._add("uncertainty", hidden, both, kernel=rate, bias=_BIAS)
        ends = Dense(
            units=2,
            activation="exponential",
            kernel_initializer=Zeros(),
            bias_initializer=Constant(value=-0.5),
        )
        rates = {"kernel": WeightRate(0.5 * units**-0.5, _SPREAD_DECAY), "bias": WeightRate(0.5)}
        return {name: self._add("spread", ends, shared, **rates) for name in targets}

    def schedule(self, written: Schedule) -> Schedule:
        train, parts = self._prepared.spec.train, self._prepared.parts
        rows = max(self._prepared.fold_size(fold.train) for fold in parts.folds)
        batch_size = train.batch_size if train.says("batch_size") else presets.batch_size(rows)
        epochs = (
            train.epochs
            if train.says("epochs")
            else presets.epochs(self._model.preset, self._prepared.count(parts.fitting), batch_size)
        )
        optimizer = written.optimizer
        if not train.says("optimizer"):
            optimizer = Config.model_validate(
                {
                    "type": MUON_ADAM,
                    "learning_rate": self._peak_rate,
                    "steps": epochs * math.ceil(rows / batch_size),
                    "rates": {name: rate._asdict() for name, rate in self._rates.items()},
                }
            )
        callbacks = written.callbacks
        if parts.validation.size and all(one.type != "early_stopping" for one in callbacks):
            # This keeps the best epoch. It never stops early, since the last epochs gain most.
            monitor = TEMPERED_LOSS if self.tempers else "val_loss"
            keep_best = EarlyStopping(monitor=monitor, mode="min", patience=2**31 - 1)
            callbacks += (config_of(keep_best),)
        return Schedule(
            optimizer=optimizer, epochs=epochs, batch_size=batch_size, callbacks=callbacks
        )

    def _add(self, stem: str, layer: KerasLayer, source: str, **rates: WeightRate) -> str:
        """`rates` are by Keras's name for each of the layer's weights."""
        name = self.graph.add(layer, source, name=self.graph.namer(stem))
        self._rates |= {f"{name}/{weight}": rate for weight, rate in rates.items()}
        return name

    def _plain_pieces(self, features: tuple[Feature, ...], encoded: list[Encoded]) -> list[str]:
        """Every slot, centred; and for many-valued numbers, waves and a decorrelated copy."""
        by_input: dict[str, list[Slot]] = {RANKS: [], SCALED: [], FEATURES: []}
        for one in encoded:
            for slot in one.slots:
                by_input[FEATURES if slot.steps[0].kind == "is_gap" else one.input].append(slot)
        pieces, numbers = [], len(by_input[RANKS])
        for name, slots in by_input.items():
            if not slots:
                continue
            rows = thinned(
                self._prepared.parts.train,
                max(500, _SAMPLE_CELLS // max(len(slots), len(features))),
            )
            sample = Encoder(features, [Input(name=name, slots=tuple(slots))])(
                feature_values(self._prepared, features, rows)
            ).astype(float)
            means = sample.mean(axis=0)
            centred = [
                slot.model_copy(update={"steps": (*slot.steps, step("affine", mean, 1))})
                for slot, mean in zip(slots, means, strict=True)
            ]
            pieces.append(self.graph.add_input(name, centred))
            if name == RANKS and numbers <= presets.MOST_WAVED_COLUMNS:
                pieces.append(self._waves(numbers))
            if name == SCALED and 1 < numbers <= presets.MOST_WHITENED_COLUMNS:
                pieces.append(self._whitened(sample - means))
        return pieces

    def _waves(self, numbers: int) -> str:
        """Learned cosines of each number, which let the network draw sharp, local shapes."""
        low, high = map(math.log, self._design.frequencies)
        angles = EinsumDense(
            equation="rc,cw->rcw",
            output_shape=[numbers, presets.WAVES],
            bias_axes="cw",
            kernel_initializer=RandomUniform(minval=low, maxval=high),
            bias_initializer=RandomUniform(minval=-math.pi, maxval=math.pi),
            log_kernel=True,
        )
        waves = self._add(
            "waves", Cosine(), self._add("angles", angles, RANKS, kernel=_BIAS, bias=_BIAS)
        )
        mix = EinsumDense(
            equation="rcw,cwm->rcm",
            output_shape=[numbers, presets.WAVE_OUTPUTS],
            kernel_initializer=_bell(0.3, presets.WAVES),
        )
        mixed = self._add(
            "mixed", mix, waves, kernel=WeightRate(speed=presets.WAVES**-0.5, decay=_LOOKUP.decay)
        )
        return self.graph.add(Flatten(), mixed)

    def _whitened(self, centred: Floats) -> str:
        """Where numbers move together, this brings out the small differences between them."""
        spread = np.maximum(centred.std(axis=0), 1e-3)
        standard = centred / spread
        variances, axes = np.linalg.eigh(standard.T @ standard / len(standard))
        kernel = (axes / np.sqrt(np.abs(variances) + 1e-3)) @ axes.T / spread[:, None]
        projection = Projection(
            units=len(kernel), activation="tanh", kernel=(kernel / 3).round(6).tolist()
        )
        return self.graph.add(Rescaling(scale=3.0), self._add("whitened", projection, SCALED))

    def _embedded(self, encoded: list[Encoded]) -> list[str]:
        """One table, with a stretch of rows for each column, so that one lookup serves all."""
        slots, rows = [], 0
        for one in encoded:
            [slot] = one.slots
            slots.append(slot.model_copy(update={"steps": (*slot.steps, step("affine", -rows, 1))}))
            rows += one.embedding[0] if one.embedding else 0
        if not slots:
            return []
        levels = self.graph.add_input(self.graph.namer("levels"), slots, is_index=True)
        table = Embedding(
            input_dim=rows, output_dim=presets.EMBEDDING_SIZE, embeddings_initializer=Zeros()
        )
        return [
            self.graph.add(
                Flatten(),
                self._add("embedding", table, levels, embeddings=_LOOKUP),
            )
        ]

    def _output(self, request: OutputRequest, target: Target, source: str) -> Output:
        task: Task = "multiclass" if target.has_classes else "regression"
        if target.is_binary and not (request.loss and request.loss.task == "multiclass"):
            task = "binary"
        loss = outputs.settled_loss(self._prepared, request, task, [target])
        if request.loss is None and isinstance(loss, Crossentropy):
            loss = loss.model_copy(update={"label_smoothing": presets.LABEL_SMOOTHING})
        activation = "exponential" if isinstance(loss, Poisson) else outputs.ACTIVATIONS[task]
        fan_in = self.graph.shapes[source][0]
        layer = Dense(
            units=len(target.levels) if task == "multiclass" else 1,
            activation="linear" if takes_logits(loss) else activation,
            kernel_initializer=_bell(0.1, fan_in),
        )
        self.graph.add(layer, source, name=request.node)
        self._rates[f"{request.node}/kernel"] = WeightRate(speed=fan_in**-0.5)
        self._rates[f"{request.node}/bias"] = _BIAS
        return request.output(task, loss)


def _bell(gain: float, fan_in: int = 1) -> RandomNormal:
    return RandomNormal(stddev=gain / math.sqrt(fan_in))
