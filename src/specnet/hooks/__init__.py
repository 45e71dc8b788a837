"""The hooks through which plugins, and specnet itself, add datasets, report formats and blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy
from pydantic import BaseModel

if TYPE_CHECKING:
    import pandas as pd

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
    load: "Callable[[Any], pd.DataFrame]"
    """Gets an instance of `options`, or None if there is no such model."""
    options: type[BaseModel] | None = None
    """Checks `[data].options`."""


@dataclass(frozen=True)
class ReportContext:
    """What a report format is given."""

    report: "Report"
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
