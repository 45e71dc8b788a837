"""The names in a run folder."""

ROOT = "runs"

MANIFEST = "run.json"
SPEC = "spec.toml"
KERAS_MODEL = "model.keras"
ONNX_MODEL = "model.onnx"
HISTORY = "history.csv"
PREDICTIONS = "predictions.csv"
FINDINGS = "findings.json"
CHECKPOINTS = "checkpoints"
START = "checkpoints/start.json"
SEEN = "checkpoints/seen.npz"
SEARCH = "search"
LOCK = ".lock"

SEALED = (SPEC, KERAS_MODEL, ONNX_MODEL, HISTORY, PREDICTIONS, FINDINGS)
"""The files whose checksums the manifest holds."""
