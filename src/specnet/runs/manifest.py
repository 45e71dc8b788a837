"""`run.json`: written last, and checked, with each file that it names, before use."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from specnet.diagnostics import SpecnetError, errors
from specnet.files import checksum, write_whole
from specnet.records import Record
from specnet.records.distributions import Distributions
from specnet.records.outcome import Calibration, Metrics, Provenance, Training
from specnet.records.plan import Plan
from specnet.runs import layout
from specnet.runs.migration import findings_from_1, manifest_from_1

if TYPE_CHECKING:
    from specnet.records.report import Report

FORMAT = 2
"""Raise it with any change to `docs/run-format.schema.json`, and migrate older runs."""


class Manifest(Record):
    format: int = FORMAT
    provenance: Provenance
    metrics: Metrics
    training: Training
    calibration: Calibration
    plan: Plan
    distributions: Distributions | None = None
    """Runs that were trained before explanations lack them."""
    files: dict[str, str] = {}
    """The checksum of each file in `layout.SEALED`."""


def finish(folder: Path, manifest: Manifest, names: Sequence[str] = layout.SEALED) -> None:
    files = {name: checksum(folder / name) for name in names}
    document = manifest.model_copy(update={"files": files}).model_dump(mode="json")
    document = {"format": FORMAT, "checksum": _digest(document)} | document
    entries = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    write_whole(folder / layout.MANIFEST, "{\n" + ",\n".join(entries) + "\n}\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / layout.MANIFEST
    try:
        document = json.loads(path.read_bytes())
        format, stored = document["format"], document.pop("checksum", None)
        is_newer = format > FORMAT
    except OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise _damaged(path, "cannot be read") from None
    if is_newer:
        raise errors.DAMAGED_RUN.error(
            f"the run in {folder} has format {format}, and this specnet reads up to "
            f"format {FORMAT}",
            "upgrade specnet",
        )
    if stored != _digest(document):
        raise _damaged(path, "has changed since it was written")
    try:
        return Manifest.model_validate(manifest_from_1(document) if format == 1 else document)
    except ValueError, LookupError, TypeError:
        raise _damaged(path, "does not describe a run") from None


def read_findings(folder: Path, manifest: Manifest) -> Report:
    from specnet.records.report import Report  # Predicting never needs it.

    path = verified(folder, manifest, layout.FINDINGS)
    try:
        if manifest.format == 1:
            return Report.model_validate(findings_from_1(json.loads(path.read_bytes())))
        return Report.model_validate_json(path.read_bytes())
    except ValueError, LookupError, TypeError:
        raise _damaged(path, "does not describe a report") from None


def verified(folder: Path, manifest: Manifest, name: str) -> Path:
    path = folder / name
    if not path.is_file():
        raise _damaged(path, "is missing")
    if checksum(path) != manifest.files.get(name):
        raise _damaged(path, "has changed since it was written")
    return path


def _digest(document: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _damaged(path: Path, how: str) -> SpecnetError:
    return errors.DAMAGED_RUN.error(f"{path} {how}", "restore the run from a copy, or train again")
