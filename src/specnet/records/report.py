"""The Report: all that a format may show. It is stored, so it renders again without the data."""

from typing import Any, Literal

from specnet.diagnostics import Diagnostic
from specnet.records import Record
from specnet.records.outcome import Epoch, Metrics, Provenance, Scores, Training
from specnet.records.plan import RowCounts

Row = dict[str, bool | int | float | str | None]
Part = Literal["test", "validation", "train"]
Outcome = Literal["better", "unclear", "worse"]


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
    """How the network compares, by a paired bootstrap of the verdict's metric."""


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
