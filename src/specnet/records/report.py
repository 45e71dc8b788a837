"""The Report: all that a format may show. It is stored, so it renders again without the data."""

from typing import Any, Literal

from specnet.diagnostics import Diagnostic
from specnet.records import Record
from specnet.records.outcome import Epoch, Metrics, Provenance, Scores, Training
from specnet.records.plan import RowCounts

Row = dict[str, bool | int | float | str | None]
Part = Literal["test", "validation", "train"]
Outcome = Literal["better", "unclear", "worse"]

MOST_TARGETS = 8
"""Targets beyond these get a verdict and scores, but no figures."""


class Histogram(Record):
    """Counts in equal bins from `low` to `high`."""

    low: float
    high: float
    counts: list[int]


class ColumnSummary(Record):
    """A column's values. Dates are ISO 8601 text; a category has `levels` instead of statistics."""

    name: str
    type: str
    count: int
    missing: int
    unit: str | None = None
    role: str | None = None
    encoding: str | None = None
    mean: float | str | None = None
    std: float | None = None
    min: float | str | None = None
    q1: float | str | None = None
    median: float | str | None = None
    q3: float | str | None = None
    max: float | str | None = None
    histogram: Histogram | None = None
    distinct: int | None = None
    levels: dict[str, int] | None = None
    """Level to count, commonest first. A report keeps the first few."""
    gaps: list[float] = []
    """The share of gaps in each equal stretch of the rows, if there are any."""
    is_private: bool = False
    """Whether its values were withheld, since they could name someone."""


class Layer(Record):
    name: str
    type: str
    detail: str
    sources: list[str]
    shape: list[int]
    parameters: int


class Baseline(Record):
    name: str
    target: str
    description: str
    handicap: str = ""
    """Any corner that it cut to save time."""
    metrics: Scores
    outcome: Outcome
    """How the model compares, by a paired bootstrap of the verdict's metric."""


class Share(Record):
    """What one design of network, the linear part or the trees contribute to a target."""

    name: str
    target: str
    share: float


class Importance(Record):
    """How much a target's error grows when one column is shuffled."""

    column: str
    target: str
    increase: float


class EffectPoint(Record):
    name: str
    """The column's value, as people write it."""
    at: float | None
    """Its place on an axis. A category and a missing value have none."""
    share: float
    """Of the training rows, those that have this value or are nearest to it."""
    predictions: list[float]
    """The mean prediction or, for each of the effect's `labels`, the mean probability."""


class Effect(Record):
    """What the model predicts as one column takes each value, and the others stay as they are."""

    column: str
    target: str
    labels: list[str]
    is_amount: bool
    """Whether the points' places are the column's own numbers, as a date's are not."""
    points: list[EffectPoint]
    spread: Histogram | None
    """The training rows between the first point and the last, unless it is a category."""


class Segment(Record):
    """The judged rows that share a value, or a range of them. Too few get no score."""

    column: str
    name: str
    rows: int
    score: float | None = None
    low: float | None = None
    high: float | None = None
    """The verdict's metric, and its 95% interval."""
    accuracy: float | None = None
    bias: float | None = None
    """The mean of predicted minus true."""
    is_weak: bool = False
    """Whether its error exceeds that of the other rows, beyond the noise."""


class Words(Record):
    """The words of a text column that weigh most for a target, or for one of its labels."""

    column: str
    target: str
    label: str | None = None
    raising: list[tuple[str, float]]
    lowering: list[tuple[str, float]]
    """Each word with its weight, the heaviest first."""


class Curve(Record):
    label: str
    x: list[float]
    y: list[float]


class Coverage(Record):
    level: float
    covered: float
    width: float


class NumberFindings(Record):
    true: list[float]
    predicted: list[float]
    """With `true`, a sample of the judged rows in the table's order."""
    errors: Histogram
    coverage: list[Coverage]


class ClassScores(Record):
    label: str
    trained: int
    judged: int
    precision: float | None
    recall: float | None
    f1: float | None


class Cutoff(Record):
    """Counts of validation rows, if the positive label is predicted from this probability."""

    threshold: float
    caught: int
    missed: int
    false_alarms: int


class ConfusedPair(Record):
    """How many rows of each class were taken for the other."""

    first: str
    second: str
    first_as_second: int
    second_as_first: int


class CategoryFindings(Record):
    classes: list[ClassScores]
    confusion_labels: list[str]
    confusion: list[list[int]]
    """True labels by predicted ones, for the commonest labels and then all others as one."""
    roc: list[Curve]
    precision_recall: list[Curve]
    reliability: Curve
    positive: str | None
    threshold: float | None
    cutoffs: list[Cutoff] = []
    confused: list[ConfusedPair] = []


class Formula(Record):
    """A linear network in the columns' own units: `subject = intercept + Σ weight × term`."""

    subject: str
    intercept: float
    terms: dict[str, float]


class Verdict(Record):
    """Whether the model is any good at one target, and the evidence."""

    target: str
    metric: Literal["rmse", "log_loss"]
    score: float | None
    low: float | None
    high: float | None
    """With `low`, a 95% bootstrap interval."""
    metrics: Scores
    beats_baselines: bool
    headline: str
    comparison: str
    worst: list[Row]
    number: NumberFindings | None
    category: CategoryFindings | None
    formula: Formula | None
    segments: list[Segment] = []


class EvaluatedRows(Record):
    """The rows that verdicts rest on: test rows or, failing those, validation or training rows."""

    part: Part
    rows: int
    duplicates: int
    """How many more were left out, as duplicates of rows that the model learned from."""
    sampled_from: int | None = None


class Pairs(Record):
    """A sample of the leading number columns, for a pair plot."""

    columns: dict[str, list[float | None]]
    classes: list[int] | None
    labels: list[str]


class DataSummary(Record):
    source: str
    rows: int
    split_method: str
    split_reason: str = ""
    parts: RowCounts
    pooled: RowCounts | None = None
    """The rows that any member used, where `parts` counts one member's."""
    left_out: dict[str, int]
    unused: list[str]
    first_rows: list[Row]
    pairs: Pairs


class Trial(Record):
    number: int
    state: Literal["complete", "pruned", "failed"]
    value: float | None
    settings: dict[str, Any]


class Search(Record):
    metric: str
    best: int
    trials: list[Trial]
    importance: dict[str, float]


class Report(Record):
    """What a report format is given. `docs/plugins.md` describes each field."""

    name: str
    spec: str
    settings: dict[str, Any]
    metrics: Metrics
    history: list[Epoch]
    training: Training
    judging: EvaluatedRows
    verdicts: list[Verdict]
    baselines: list[Baseline]
    importance: list[Importance]
    effects: list[Effect] = []
    words: list[Words] = []
    predictions: list[Row]
    columns: list[ColumnSummary]
    data: DataSummary
    layers: list[Layer]
    members: int
    blend: list[Share] = []
    parameters: int
    diagnostics: list[Diagnostic]
    notices: list[str]
    provenance: Provenance
    search: Search | None = None
    shows_rows: bool = True
    """False once ids, raw rows, text and folders have been taken out."""


def model_noun(blend: list[Share], members: int) -> str:
    return "blend" if blend else "ensemble" if members > 1 else "network"
