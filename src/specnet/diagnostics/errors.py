"""Every error that a stage can raise. Warnings live beside their checks, in `specnet.lint`."""

from specnet.diagnostics.problem import Rule

SYNTAX = Rule(
    "S001",
    "toml-syntax",
    "The spec cannot be read as TOML. A spec is UTF-8 text; strings need straight quotes, and so "
    "do column names with spaces or punctuation.",
)
UNKNOWN_KEY = Rule(
    "S002",
    "unknown-key",
    "The table has no such key. A misspelt setting that was silently dropped would train a "
    "different model from the one you meant, so every unknown key is an error.",
)
BAD_VALUE = Rule(
    "S003",
    "bad-value",
    "The value is of the wrong kind, out of range, or not among the key's choices.",
)
MISSING_KEY = Rule("S004", "missing-key", "A key that has no default was left out.")
BAD_EXTENDS = Rule(
    "S005",
    "bad-extends",
    "`extends` names a file that cannot be read, or a chain of specs that returns to its start.",
)
BAD_OVERRIDE = Rule(
    "S006",
    "bad-override",
    "`--set` takes `KEY=VALUE`, and `[tune.space]` is keyed the same way. The key is a TOML "
    "dotted key in which a list's items go by index, `name` or `type`: `model.layers.0.units`.",
)
UNKNOWN_COLUMN = Rule(
    "S007",
    "unknown-column",
    "No column of the table has this name or matches this pattern. A name that differs only in "
    "case or spacing is accepted when just one column fits.",
)
NO_TARGET = Rule(
    "S008",
    "no-target",
    'A model needs something to predict, a column with `role = "target"`, and at least one '
    "feature to predict it from.",
)
TWO_ROLES = Rule(
    "S009",
    "two-roles",
    "A column has one role. Two entries disagree about this one, or a column that is not a "
    "feature is fed to the network.",
)
UNSUITED_SETTING = Rule(
    "S010",
    "unsuited-setting",
    "The setting does not apply to a column of this type or role, as with `one_hot` on a number "
    "or `threshold` on a feature.",
)
BAD_GRAPH = Rule(
    "S011",
    "bad-graph",
    "Layers must form a path from the inputs to the outputs: every name is defined once, nothing "
    "feeds itself, and every layer and input leads to an output.",
)
UNSUITED_OUTPUT = Rule(
    "S012",
    "unsuited-output",
    "An output's width and activation must suit its targets: one linear unit for each number, "
    "one sigmoid unit for each two-class target, or one softmax unit for each class.",
)
SHAPE_MISMATCH = Rule(
    "S013",
    "shape-mismatch",
    "`add`, `multiply` and `average` take two or more layers of one width, `concatenate` two or "
    "more of any width, and every other layer exactly one.",
)
UNSUITED_LOSS = Rule(
    "S014",
    "unsuited-loss",
    "The loss does not measure this kind of target, is undefined for its values, or is a formula "
    "with no gradient to learn from.",
)
UNSUITED_METRIC = Rule(
    "S015",
    "unsuited-metric",
    "The metric does not measure this kind of target. Accuracy on a number, for one, counts exact "
    "matches and is always near zero.",
)
BAD_CALLBACK = Rule(
    "S016",
    "bad-callback",
    "The callback monitors a score that training does not produce, or sets the learning rate "
    "while a schedule does too.",
)
BAD_SPLIT = Rule(
    "S017",
    "bad-split",
    "The split cannot be made as written, or leaves a part that was asked for with no rows.",
)
TOO_LARGE = Rule(
    "S018",
    "too-large",
    "The spec, table or network is past one of specnet's limits, or would not fit in this "
    "machine's memory.",
)
BAD_SOURCE = Rule(
    "S019",
    "bad-source",
    "`[data]` needs exactly one of `source`, `path` and `files`. A URL needs its `sha256`, and an "
    '`{ env = "NAME" }` needs that variable to be set.',
)
BAD_SEARCH = Rule(
    "S020",
    "bad-search",
    "A search compares trials on the same validation rows, so it needs such rows, and may vary "
    "only the seed, the model, its training and the features' encodings.",
)
BAD_FORMULA = Rule(
    "S021",
    "bad-formula",
    "The formula cannot be read, uses something that formulas do not have, applies an operation "
    "to a column of the wrong type, or reads itself.",
)
LEAKING_FORMULA = Rule(
    "S022",
    "leaking-formula",
    "The formula would give a target away: it reads one, or a column that one is made from, or "
    "it makes a target from features alone. The scores would be superb and the model useless.",
)
BAD_SHARE = Rule(
    "S023",
    "bad-share",
    "`share` names an earlier layer or block that has weights. The two are one layer called "
    "twice, so they have the same type and options, and inputs of the same width.",
)

UNREADABLE = Rule(
    "D001",
    "unreadable-file",
    "The file is missing, damaged, not in the format or text encoding that it seems to be, or "
    "changed while it was read.",
)
RAGGED_ROW = Rule(
    "D002",
    "ragged-row",
    "A row has more or fewer fields than the header, or a quote that never closes. Its cells "
    "would land in the wrong columns, so the file is refused.",
)
BAD_CELL = Rule(
    "D003",
    "bad-cell",
    "A cell does not fit its column: a word among numbers, an impossible date, infinity, a "
    'negative weight, or a gap where `missing = "error"`.',
)
AMBIGUOUS = Rule(
    "D004",
    "ambiguous-reading",
    "The cells can be read in two ways, as with the date 01/02/2024 or the number 1,234. "
    "`format` settles a date, and `decimal` a number.",
)
NOTHING_TO_LEARN = Rule(
    "D005", "nothing-to-learn", "The table has no usable rows, or the target has only one value."
)
COLUMN_MISMATCH = Rule(
    "D006",
    "column-mismatch",
    "A column that is needed is absent or appears twice, or files to be joined have different "
    "columns.",
)
BAD_DOWNLOAD = Rule(
    "D007",
    "bad-download",
    "The download failed or does not match its `sha256`. Nothing is kept from it.",
)
UNFAMILIAR_ROWS = Rule(
    "D008",
    "unfamiliar-rows",
    "Under `--strict`, rows to predict may not hold unseen or respelt levels, new gaps or values "
    "far outside the training range; and their file may not have a row of units or totals, or "
    "columns known only by position. Values so large that the network overflows are always "
    "refused.",
)

DIVERGED = Rule(
    "T001",
    "diverged",
    "The loss stopped being a finite number. The usual causes are a learning rate that is too "
    "high and inputs or targets that are not scaled.",
)
WORKERS_FAILED = Rule(
    "T002", "workers-failed", "The cluster cannot be reached, or its workers cannot do the job."
)

NO_RUN = Rule(
    "R001",
    "no-run",
    "The folder holds no finished run. A run is finished once it has a `run.json`.",
)
DAMAGED_RUN = Rule(
    "R002",
    "damaged-run",
    "A file of the run is missing or has changed since it was written, or the run was written "
    "by a newer specnet.",
)
CANNOT_WRITE = Rule(
    "R003",
    "cannot-write",
    "The output cannot be written: the place is taken or read-only, or the disk is full.",
)
CANNOT_RESUME = Rule(
    "R004",
    "cannot-resume",
    "A run resumes only with the spec and data that it began with. Only `train.epochs` may grow. "
    "`--from` needs the run's checkpoints, and a spec with the same columns and network.",
)
UNSUITED_REQUEST = Rule(
    "R005",
    "unsuited-request",
    "The run cannot do what was asked, such as an interval for a category or from too few "
    "validation rows.",
)
UNMET_REQUIREMENT = Rule(
    "R006",
    "unmet-requirement",
    "A score on these rows does not meet a condition that `evaluate --require` set, or is "
    "undefined on them.",
)
DRIFTED = Rule(
    "R007",
    "drifted",
    "Under `drift --strict`, a column or the predictions have moved since training, by more than "
    "chance explains.",
)

BROKEN_PLUGIN = Rule(
    "P001",
    "broken-plugin",
    "A plugin failed to load, broke the hooks' contract, or raised an error at its work. This is "
    "a warning unless the command needs that plugin.",
)
NOT_INSTALLED = Rule(
    "P002",
    "not-installed",
    "No installed package provides this dataset, report format or writer, or the feature needs "
    "one of specnet's extras, or the full install.",
)
