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


class Distributions(Record):
    rows: int
    """How many rows `features` describes: a sample of those that the model was fitted on."""
    features: dict[str, Distribution]
    predicted_rows: int
    """How many rows `predictions` describes: validation rows, if the run had any."""
    predictions: dict[str, Distribution]
    """By target: `quantiles` of a number or of the positive label's probability, and the
    `shares` of the predicted labels."""
