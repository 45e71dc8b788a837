"""The hooks through which plugins add datasets, report formats, blocks and writers."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy
from pydantic import BaseModel

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from specnet.records.report import Report

PROJECT = "specnet"
"""The name of the pluggy project and of the entry-point group."""

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@dataclass(frozen=True)
class Dataset:
    """A table that a spec can name as `[data].source`."""

    name: str
    description: str
    load: Callable[[Any], pd.DataFrame | Iterable[pd.DataFrame | pa.RecordBatch]]
    """Gets an instance of `options`, or None if there is no such model.

    It returns the whole table, or yields one or more batches with the same columns.
    """
    options: type[BaseModel] | None = None
    """Checks `[data].options`."""


@dataclass(frozen=True)
class ReportContext:
    """What a report format is given."""

    report: Report
    folder: Path
    """The run's folder."""
    options: Any
    """An instance of the format's `options`, or None if there is no such model."""


@dataclass(frozen=True)
class ReportFormat:
    """A format that a spec can name in `[report].formats`."""

    name: str
    description: str
    write: Callable[[ReportContext], Path | str]
    """Returns the path or URL that it wrote."""
    options: type[BaseModel] | None = None
    """Checks the other keys of the format's table."""


@dataclass(frozen=True)
class Block:
    """A group of stock layers that a spec can name as a layer's `type`."""

    name: str
    description: str
    expand: Callable[[Any, int], list[dict[str, Any]]]
    """Gets the options and its input's width, and returns layers as a functional model writes them.

    They call the block's input "input", and the last is its output.
    """
    options: type[BaseModel] | None = None
    """Checks the layer's keys other than `type`, `name`, `from` and `share`."""


@dataclass(frozen=True)
class WriterContext:
    """What a writer is given."""

    url: str
    """As it was typed, less the keys of `options`."""
    batches: Iterator[pa.RecordBatch]
    """One or more, with the same schema. Taking the next raises an error if a row is refused."""
    options: Any
    """An instance of the writer's `options`, or None if there is no such model."""


@dataclass(frozen=True)
class Writer:
    """A place for predictions, which `-o` names by a URL."""

    name: str
    """The URL's scheme, up to any `+`."""
    description: str
    write: Callable[[WriterContext], None]
    """Stores every batch, or none."""
    options: type[BaseModel] | None = None
    """Checks the keys of the URL's query that it has fields for."""


@hookspec
def specnet_datasets() -> list[Dataset]:
    """Describe the datasets that this plugin adds. Leave heavy imports to `load`."""
    raise NotImplementedError


@hookspec
def specnet_report_formats() -> list[ReportFormat]:
    """Describe the report formats that this plugin adds. Leave heavy imports to `write`."""
    raise NotImplementedError


@hookspec
def specnet_layers() -> list[Block]:
    """Describe the blocks that this plugin adds."""
    raise NotImplementedError


@hookspec
def specnet_writers() -> list[Writer]:
    """Describe the writers that this plugin adds. Leave heavy imports to `write`."""
    raise NotImplementedError
