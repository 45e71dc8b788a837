"""The Plan: all that is needed to train a model and to use it, with every default resolved."""

import math
from typing import Annotated, Literal

from pydantic import Field

from specnet.records import Record
from specnet.records.layers import CompiledLayer, MuonAdam
from specnet.spec.base import ByType, Cell, ColumnType
from specnet.spec.data import Reading
from specnet.spec.layers import Shape, WrittenLayer
from specnet.spec.losses import Loss, Task
from specnet.spec.metrics import ThresholdMetric
from specnet.spec.optimizers import AnyOptimizer
from specnet.spec.train import Callback

UNSEEN = -1.0
"""The code of a level that training rows did not have. A gap is NaN in every type of column."""

TEMPERED_LOSS = "val_tempered_loss"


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
        "wave",
        "interpolate",
    ]
    args: tuple[float, ...] = ()


class Slot(Record):
    """One value that the network receives, made from one column by a few steps."""

    column: str
    label: str
    steps: tuple[Step, ...]


class Input(Record):
    name: str
    slots: tuple[Slot, ...]
    is_index: bool = False
    """Whether its slots pick rows of an embedding."""

    @property
    def shape(self) -> Shape:
        return (len(self.slots),)


class ColumnPlan(Record):
    """How a column's cells become values: numbers, seconds since 1970, or codes of `levels`."""

    name: str
    type: ColumnType
    encoding: str
    levels: tuple[str, ...] = ()
    format: str | None = None
    missing_values: tuple[Cell, ...] = ()


class Feature(ColumnPlan):
    """A category's levels are in order of frequency, so that the rare ones form one range."""

    missing: str
    had_gaps: bool
    low: float = 0.0
    typical: float = 0.0
    high: float = 0.0


class Target(ColumnPlan):
    """A category's levels are its labels, in sorted order."""

    steps: tuple[Step, ...] = ()
    positive: int = 1
    """Which of two labels is the positive one."""
    threshold: float | ThresholdMetric = 0.5
    class_weights: tuple[float, ...] = ()
    """What training weighed each label by. Probabilities are corrected for it, decisions not."""
    metrics: tuple[str, ...]
    followed: dict[str, str]
    """The metrics that are also computed at each epoch, by their names in the history."""

    @property
    def is_binary(self) -> bool:
        return len(self.levels) == 2

    @property
    def error_metric(self) -> Literal["rmse", "log_loss"]:
        """The metric that verdicts, comparisons and importance rest on."""
        return "log_loss" if self.levels else "rmse"

    @property
    def prediction_column(self) -> str:
        return f"{self.name}_pred"

    @property
    def probability_columns(self) -> list[str]:
        return [f"{self.name}_prob_{label}" for label in self.levels]


class Node(Record):
    name: str
    layer: Annotated[WrittenLayer | CompiledLayer, ByType()]
    sources: tuple[str, ...]
    shape: Shape
    parameters: int

    @property
    def width(self) -> int:
        return math.prod(self.shape)


class Output(Record):
    node: str
    targets: tuple[str, ...]
    task: Task
    loss: Loss
    loss_weight: float = 1.0


class Network(Record):
    """The graph that each member has a copy of. Nodes come after the nodes that feed them."""

    inputs: tuple[Input, ...]
    nodes: tuple[Node, ...]
    outputs: tuple[Output, ...]
    stack: tuple[str, ...] = ()
    """The last nodes, if they are to be saved as a `keras.Sequential`."""

    @property
    def slots(self) -> list[Slot]:
        """The columns of the encoded matrix: every input's slots, side by side."""
        return [slot for entry in self.inputs for slot in entry.slots]

    @property
    def input_spans(self) -> dict[str, slice]:
        return _spans({entry.name: len(entry.slots) for entry in self.inputs})

    @property
    def output_spans(self) -> dict[str, slice]:
        """Where each output lies when all are set side by side."""
        widths = {node.name: node.width for node in self.nodes}
        return _spans({output.node: widths[output.node] for output in self.outputs})

    @property
    def output_width(self) -> int:
        return int(max(span.stop for span in self.output_spans.values()))


class Schedule(Record):
    optimizer: Annotated[AnyOptimizer | MuonAdam, ByType()]
    epochs: int
    batch_size: int
    callbacks: tuple[Callback, ...]
    class_weights: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """For each target that has them, in the order of its labels."""
    tempers: bool = False
    """Whether validation rows then set each category's temperature."""


class Member(Record):
    seed: int
    train_rows: int
    validation_rows: int


class RowCounts(Record):
    train: int
    validation: int
    test: int


class Plan(Record):
    """What `specnet.plan` returns. Only `parameters` and `rows` are public."""

    name: str
    features: tuple[Feature, ...]
    targets: tuple[Target, ...]
    ids: tuple[str, ...]
    weight: str | None
    reading: Reading
    """How the training file was read, for later files that cannot be read on their own evidence."""
    replaced_header: tuple[str, ...] = ()
    """The training file's own column names, where `reading.names` replaced them."""
    network: Network
    schedule: Schedule
    members: tuple[Member, ...]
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
        return sum(node.parameters for node in self.network.nodes) * len(self.members)

    def target(self, name: str) -> Target:
        return next(target for target in self.targets if target.name == name)


def _spans(widths: dict[str, int]) -> dict[str, slice]:
    spans, start = {}, 0
    for name, width in widths.items():
        spans[name] = slice(start, start + width)
        start += width
    return spans
