"""`run.json`: written last, and checked, with each file that it names, before use."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from specnet.diagnostics import SpecnetError, errors
from specnet.files import checksum, write_whole
from specnet.records import Record
from specnet.records.outcome import Calibration, Metrics, Provenance, Training
from specnet.records.plan import Plan
from specnet.runs import layout

FORMAT = 1
"""Raise it with any change that an older specnet would misread, and migrate in `read_manifest`."""


class Manifest(Record):
    format: int = FORMAT
    provenance: Provenance
    metrics: Metrics
    training: Training
    calibration: Calibration
    plan: Plan
    files: dict[str, str] = {}
    """The checksum of each file in `layout.SEALED`."""


def finish(folder: Path, manifest: Manifest) -> None:
    files = {name: checksum(folder / name) for name in layout.SEALED}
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
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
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
        return Manifest.model_validate(document)
    except ValidationError:
        raise _damaged(path, "does not describe a run") from None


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
