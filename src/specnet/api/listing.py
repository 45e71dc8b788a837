"""`runs`: the runs under a folder, with their test scores."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from specnet.diagnostics import RunError, errors
from specnet.records.outcome import Scores
from specnet.runs import layout
from specnet.runs.folders import is_finished, is_started
from specnet.runs.manifest import read_manifest, verified


@dataclass(frozen=True)
class ListedRun:
    path: str
    state: Literal["finished", "unfinished", "damaged"]
    name: str | None = None
    created: str | None = None
    metrics: dict[str, Scores] = field(default_factory=dict)
    """Its test scores, by target and then metric."""
    problem: str | None = None
    """Why a damaged run cannot be used."""


def list_runs(folder: str | os.PathLike[str] | None = None) -> list[ListedRun]:
    """The runs in a folder and below it: the finished ones, newest first, and then the rest.

    Parameters
    ----------
    folder : path, optional
        By default `runs`, where `train` writes.
    """
    if folder is not None and not os.path.isdir(folder):
        raise errors.NO_RUN.error(f"there is no folder {folder}", "give one that holds runs")
    found = list(_runs_in(Path(layout.ROOT if folder is None else folder)))
    return sorted(found, key=lambda run: (run.created or "", run.path), reverse=True)


def _runs_in(root: Path) -> Iterator[ListedRun]:
    for name, children, _ in os.walk(root):
        if is_finished(folder := Path(name)):
            yield _finished(folder)
        elif is_started(folder) or is_started(folder / layout.SEARCH):
            yield ListedRun(name, "unfinished")
        else:
            continue
        children.clear()


def _finished(folder: Path) -> ListedRun:
    try:
        manifest = read_manifest(folder)
        for name in manifest.files:
            verified(folder, manifest, name)
    except RunError as error:
        return ListedRun(str(folder), "damaged", problem=error.diagnostics[0].message)
    except OSError as error:
        return ListedRun(str(folder), "damaged", problem=str(error))
    scores = manifest.metrics.get("test", {})
    return ListedRun(
        str(folder), "finished", manifest.plan.name, manifest.provenance.created, scores
    )
