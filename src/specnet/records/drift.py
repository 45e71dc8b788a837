"""What `drift` finds. It holds shares of rows, and no cell of a new row."""

from specnet.records import Record


class BinShare(Record):
    """The rows in a range, with a level, or with a gap, as a share of all rows."""

    label: str
    training: float
    now: float


class ColumnDrift(Record):
    name: str
    moved: bool
    change: str
    """The clearest difference, in words. It is blank unless the column has moved."""
    p_value: float
    """Of the differences large enough to matter, allowing for how many columns were compared."""
    shares: list[BinShare]
    note: str = ""
    """What was not compared, and why."""


class Drift(Record):
    """What `Run.drift` returns."""

    run: str
    rows: int
    moved: list[str]
    """The names of the columns and predictions that have moved."""
    verdict: str
    columns: list[ColumnDrift]
    predictions: list[ColumnDrift]
    notes: list[str]
