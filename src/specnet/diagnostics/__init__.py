"""One problem type, with a code, a place and a fix, and its renderers."""

from specnet.diagnostics.problem import (
    DataError,
    Diagnostic,
    Key,
    PluginError,
    Problems,
    Rule,
    RunError,
    SpecError,
    SpecnetError,
    SpecnetWarning,
    TrainingError,
)

__all__ = [
    "DataError",
    "Diagnostic",
    "Key",
    "PluginError",
    "Problems",
    "Rule",
    "RunError",
    "SpecError",
    "SpecnetError",
    "SpecnetWarning",
    "TrainingError",
]
