"""How the training rows' values and predictions were spread, without any one row's value."""

from specnet.records import Record


class Distribution(Record):
    """One column's values: `quantiles` if they have an order, and `shares` if they are levels."""

    gaps: float = 0.0
    """The share of rows with no value."""
    quantiles: tuple[float, ...] = ()
    """The middles of equally large groups of the values, in rising order."""
    shares: tuple[float, ...] = ()
    """The share of all rows that each level has, by its code. It is 0 for a rare level."""
    rare: float = 0.0
    """The share of all rows that the rare levels have together."""
    means: tuple[float, ...] = ()
    """Of a feature's further columns in `Plan.value_columns`."""
    components: tuple[Distribution, ...] = ()
    """Of the first of those columns, on the test rows. They fit the training rows too well."""
    novel: float = 1.0
    """The most that the share of new rows with an unseen level should be."""
    correlation: float = 0.0
    """How alike the rows of one group are, from 0 to 1."""
    group_size: float = 1.0
    """That of the average row's group, among the rows described."""


class Distributions(Record):
    rows: int
    """How many rows `features` describes: a sample of those that the model was fitted on."""
    features: dict[str, Distribution]
    predicted_rows: int
    """How many rows `predictions` describes: test rows, or without those validation rows."""
    predictions: dict[str, Distribution]
    """By target: `quantiles` of a number or of the positive label's probability, and the
    `shares` of the predicted labels. Every row's dates are held at the latest of training."""
    is_tested: bool = False
    """Whether `predictions` are the stored model's own, for rows that it never saw."""
    own_predictions: dict[str, Distribution] = {}
    """If they are not, the stored model's own for the same rows, which it has learnt."""
    group_column: str | None = None
    """The id that a group's rows share."""
    group_size: float = 1.0
    """That of the average row's group, in the whole table."""
    time_column: str | None = None
    """What a split by time went by."""
