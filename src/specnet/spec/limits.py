"""Limits, far above real use, past which input is refused at once."""

SPEC_BYTES = 1_000_000
SPEC_DEPTH = 16
EXTENDS_CHAIN = 16
FORMULA_LENGTH = 2_000
FORMULA_DEPTH = 100
LAYERS = 500
UNITS = 1_000_000
PARAMETERS = 250_000_000
EPOCHS = 1_000_000
MEMBERS = 64
TRIALS = 100_000
CLASSES = 1_000
TARGET_MEANS = 2_000_000
COLUMNS = 20_000
LINE_BYTES = 4_000_000
WORKBOOK_CELLS = 50_000_000
MAGNITUDE = 1e100
"""Of a number in a table, so that squares and sums stay finite."""

EXPANSION = 200
EXPANSION_FREE_BYTES = 100_000_000
"""A compressed file may grow to this size, or to `EXPANSION` times its own if that is more."""
