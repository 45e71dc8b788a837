"""The Plan: all that is needed to train a model and to use it, with every default resolved.

A run stores it, so it holds none of the spec's classes, and a change here changes the run format.
"""

import base64
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from specnet.records import Record
from specnet.records.config import Config

Cell = str | bool | int | float
Shape = tuple[int, ...]
ArrayType = Literal["<f8", "<f2", "<i8", "|u1"]

UNSEEN = -1.0
"""The code of a level that training rows did not have. A gap is NaN in every type of column."""

TEMPERED_LOSS = "val_tempered_loss"
BLEND = "blend"
MUON_ADAM = "muon_adam"
"""`auto`'s optimiser, which has a rate for each weight, by the weight's name."""


class Step(Record):
    """One primitive of an encoding. `specnet.encoding.primitives` gives each its meaning."""

    kind: Literal[
        "fill",
        "is_gap",
        "equals",
        "between",
        "has_level",
        "affine",
        "log",
        "exp",
        "soft_clip",
        "floor",
        "clip",
        "wave",
        "interpolate",
    ]
    args: tuple[float, ...] = ()


class Slot(Record):
    """One value that the network receives, made from one column by a few steps."""

    column: str
    label: str
    steps: tuple[Step, ...]
    component: int = 0
    """Which of the feature's `value_columns` the steps start from."""


class Array(Record):
    """A NumPy array in a form that JSON can hold: its little-endian bytes, in base 64."""

    dtype: ArrayType
    shape: Shape
    data: str

    @classmethod
    def of(cls, values: np.ndarray, dtype: ArrayType = "<f8") -> Array:
        data = base64.b64encode(values.astype(dtype).tobytes()).decode()
        return cls(dtype=dtype, shape=values.shape, data=data)

    def values(self) -> np.ndarray:
        return np.frombuffer(base64.b64decode(self.data), self.dtype).reshape(self.shape)


class Transform(Record):
    """Makes a vector from one or more features. `specnet.encoding.transforms` has each kind."""

    kind: Literal["lookup", "onnx"]
    sources: tuple[str, ...]
    arrays: dict[str, Array] = {}
    """Empty until it has been fitted, which happens just before training."""


class Input(Record):
    """Some columns of the encoded matrix."""

    name: str
    slots: tuple[Slot, ...]
    is_index: bool = False
    """Whether its slots pick rows of an embedding."""
    transform: Transform | None = None
    """What fills the slots, in place of their steps."""


class FileReading(Record):
    """How the training file was read, for later files that cannot be read on their own evidence."""

    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    text_encoding: str | None = None
    skip_rows: int | None = None
    names: list[str] | None = None
    sheet: str | int | None = None


class ColumnPlan(Record):
    """How a column's cells become values: numbers, seconds since 1970, or codes of `levels`."""

    name: str
    type: str
    encoding: str
    levels: tuple[str, ...] = ()
    format: str | None = None
    unit: str | None = None
    missing_values: tuple[Cell, ...] = ()


class Vocabulary(Record):
    """Makes a vector of a cell's text. `specnet.encoding.text` gives the arrays their meaning."""

    scores: int
    """The vector has this many that were fitted on the targets, then a length, then `topics`."""
    topics: int
    min_count: int
    max_terms: int
    arrays: dict[str, Array] = {}
    """Empty until it has been fitted, which happens just before training."""

    @property
    def width(self) -> int:
        return self.scores + 1 + self.topics


class Feature(ColumnPlan):
    """A category's levels are in order of frequency, so that the rare ones form one range."""

    missing: str
    had_gaps: bool
    low: float = 0.0
    typical: float = 0.0
    high: float = 0.0
    vocabulary: Vocabulary | None = None


class Source(Feature):
    """A raw column that formulas read, whatever its role."""

    is_compared: bool = False
    """Whether a formula quotes one of its levels."""


class Derivation(Record):
    """A column that a formula makes. `specnet.formulas` gives the text its meaning."""

    name: str
    formula: str
    reads: dict[str, str]
    """The column that each name in the formula means."""


class ErrorCosts(Record):
    false_positive: float
    false_negative: float


class LeastRecall(Record):
    recall: float


class Target(ColumnPlan):
    """A category's levels are its labels, in sorted order."""

    steps: tuple[Step, ...] = ()
    positive: int = 1
    """Which of two labels is the positive one."""
    threshold: float | str | ErrorCosts | LeastRecall = 0.5
    """A probability, or the metric or goal by which validation rows choose one."""
    class_weights: tuple[float, ...] = ()
    """What training weighed each label by. Probabilities are corrected for it, decisions not."""
    min: float | None = None
    max: float | None = None
    """With `min`, the bounds of a number's predictions."""
    quantiles: tuple[float, ...] = ()
    aims_at: float = 0.5
    """The quantile that `pinball` takes the prediction itself for."""
    metrics: tuple[str, ...]
    followed: dict[str, str]
    """The metrics that are also computed at each epoch, by their names in the history."""

    @property
    def has_classes(self) -> bool:
        return bool(self.levels)

    @property
    def is_binary(self) -> bool:
        return len(self.levels) == 2

    @property
    def score_count(self) -> int:
        """How many numbers a model must give for a row. Two classes need only one."""
        return len(self.levels) if len(self.levels) > 2 else 1

    @property
    def tunes_threshold(self) -> bool:
        return not isinstance(self.threshold, float)

    @property
    def error_metric(self) -> Literal["rmse", "log_loss"]:
        """The metric that verdicts, comparisons and importance rest on."""
        return "log_loss" if self.has_classes else "rmse"

    @property
    def prediction_column(self) -> str:
        return f"{self.name}_pred"

    @property
    def quantile_columns(self) -> list[str]:
        return [f"{self.name}_q{quantile * 100:g}" for quantile in self.quantiles]

    @property
    def probability_columns(self) -> list[str]:
        return [f"{self.name}_prob_{label}" for label in self.levels]


class Node(Record):
    name: str
    layer: Config
    sources: tuple[str, ...]
    shape: Shape
    parameters: int
    is_detached: bool = False
    """Whether training keeps this layer's gradients from the layers that feed it."""
    shares: str | None = None
    """An earlier node whose weights it uses."""

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    @property
    def activation(self) -> str:
        return str(self.layer.get("activation", "linear"))


class Output(Record):
    node: str
    targets: tuple[str, ...]
    task: Literal["regression", "binary", "multiclass"]
    loss: Config
    loss_weight: float = 1.0

    @property
    def gives_logits(self) -> bool:
        return bool(self.loss.get("from_logits"))


class Network(Record):
    """A graph of layers. Nodes come after the nodes that feed them."""

    design: str = ""
    """Under `auto`, what sets it apart from the others."""
    inputs: tuple[str, ...]
    """The names of some of the Plan's inputs."""
    nodes: tuple[Node, ...]
    outputs: tuple[Output, ...]
    spreads: dict[str, str] = {}
    """By target, a node whose two units learn how far the truth may lie below and above."""
    stack: tuple[str, ...] = ()
    """The last nodes, if they are to be saved as a `keras.Sequential`."""

    @property
    def parameters(self) -> int:
        return sum(node.parameters for node in self.nodes)

    @property
    def output_spans(self) -> dict[str, slice]:
        """Where each output lies when all are set side by side, and then each spread."""
        widths = {node.name: node.width for node in self.nodes}
        names = [*(output.node for output in self.outputs), *self.spreads.values()]
        return _spans({name: widths[name] for name in names})

    @property
    def output_width(self) -> int:
        return int(max(span.stop for span in self.output_spans.values()))


class Schedule(Record):
    optimizer: Config
    epochs: int
    batch_size: int
    callbacks: tuple[Config, ...]


class Member(Record):
    """One of the networks whose outputs are averaged."""

    network: int
    """A position in `Plan.networks`. Members of one design share it, which keeps a run small."""
    schedule: Schedule
    weights: dict[str, float] = {}
    """Its share of each output, by the output's node; else an equal one."""
    own_inputs: dict[str, str] = {}
    """For each input that was fitted on the target, the copy that never saw its validation rows."""
    seed: int
    train_rows: int
    validation_rows: int


class BlendPart(Record):
    """A model that is no network. Its prediction is an encoded input, which joins the average."""

    kind: Literal["linear", "trees", "trend"]
    output: str
    weight: float
    """Its share of that output. A trend continues the others, so it is added whole."""


class RowCounts(Record):
    train: int
    validation: int
    test: int


class Plan(Record):
    """What `specnet.plan` returns. Only `parameters` and `rows` are public."""

    name: str
    features: tuple[Feature, ...]
    targets: tuple[Target, ...]
    formulas: tuple[Derivation, ...] = ()
    """Each comes after those that it reads."""
    sources: tuple[Source, ...] = ()
    ids: tuple[str, ...]
    weight: str | None
    reading: FileReading
    replaced_header: tuple[str, ...] = ()
    """The training file's own column names, where `reading.names` replaced them."""
    inputs: tuple[Input, ...]
    """Side by side, they are the encoded matrix. Those with a transform come last."""
    networks: tuple[Network, ...]
    """All have the same outputs."""
    members: tuple[Member, ...]
    parts: tuple[BlendPart, ...] = ()
    """Once fitted, their predictions lie side by side in the input `BLEND`."""
    class_weights: dict[str, tuple[float, ...]] = {}
    """For each target that has them, in the order of its labels."""
    tempers: bool = False
    """Whether validation rows set each category's temperature after training."""
    split_method: str
    split_reason: str = ""
    """Why specnet chose the method. It is blank if the spec gave one."""
    is_grouped: bool = False
    """Whether the split kept groups of rows together."""
    rows: RowCounts
    left_out: dict[str, int]
    """How many rows were not used, by reason."""

    @property
    def parameters(self) -> int:
        return sum(self.network_of(member).parameters for member in self.members)

    @property
    def epochs(self) -> int:
        """Those of the member that has most."""
        return max(member.schedule.epochs for member in self.members)

    @property
    def value_columns(self) -> dict[str, list[int]]:
        return value_columns(self.features)

    @property
    def value_count(self) -> int:
        return sum(map(len, self.value_columns.values()))

    @property
    def slots(self) -> list[Slot]:
        return [slot for entry in self.inputs for slot in entry.slots]

    @property
    def input_spans(self) -> dict[str, slice]:
        return _spans({entry.name: len(entry.slots) for entry in self.inputs})

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self.networks[0].outputs

    @property
    def output_width(self) -> int:
        return self.networks[0].output_width

    def shares(self, node: str) -> list[float]:
        """Each member's share of an output or a spread."""
        return [member.weights.get(node, 1 / len(self.members)) for member in self.members]

    def mixing(self) -> np.ndarray:
        """The matrix from the input `BLEND` to what it adds to the outputs."""
        spans, identity = self.networks[0].output_spans, np.eye(self.output_width, dtype=np.float32)
        return np.vstack([identity[spans[part.output]] * part.weight for part in self.parts])

    @property
    def raw_features(self) -> Sequence[Feature]:
        """The columns that a new row must have."""
        return self.raw_columns(self.features)

    def raw_columns[Kind: ColumnPlan](self, columns: Sequence[Kind]) -> list[Kind | Source]:
        """What is read to get these columns: those without a formula, and the others' sources."""
        formulas = self.formulas_for(columns)
        read = {name for one in formulas for name in one.reads.values()}
        raw: dict[str, Kind | Source] = {column.name: column for column in columns}
        raw |= {source.name: source for source in self.sources if source.name in read}
        derived = {one.name for one in formulas}
        return [column for name, column in raw.items() if name not in derived]

    def formulas_for(self, columns: Sequence[ColumnPlan]) -> list[Derivation]:
        needed = {column.name for column in columns}
        for one in reversed(self.formulas):
            needed.update(one.reads.values() if one.name in needed else ())
        return [one for one in self.formulas if one.name in needed]

    def network_of(self, member: Member) -> Network:
        return self.networks[member.network]

    def inputs_of(self, member: Member) -> dict[str, Input]:
        """What feeds each input of the member's network."""
        by_name = {entry.name: entry for entry in self.inputs}
        names = self.network_of(member).inputs
        return {name: by_name[member.own_inputs.get(name, name)] for name in names}

    def target(self, name: str) -> Target:
        return next(target for target in self.targets if target.name == name)


def value_columns(features: Sequence[Feature]) -> dict[str, list[int]]:
    """Each feature's columns in a matrix of values: its own, and then any that its text gives."""
    columns, end = {}, len(features)
    for at, feature in enumerate(features):
        start, end = end, end + (feature.vocabulary.width if feature.vocabulary else 0)
        columns[feature.name] = [at, *range(start, end)]
    return columns


def _spans(widths: dict[str, int]) -> dict[str, slice]:
    spans, start = {}, 0
    for name, width in widths.items():
        spans[name] = slice(start, start + width)
        start += width
    return spans
