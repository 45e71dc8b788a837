"""Finding a spec's dataset and report formats, and calling them."""

from pathlib import Path
from typing import TYPE_CHECKING

from specnet.diagnostics import Key
from specnet.hooks import Dataset, ReportContext, ReportFormat
from specnet.hooks.finding import Found, Warn, find
from specnet.spec.data import Data
from specnet.spec.root import Format

if TYPE_CHECKING:
    import pandas as pd

    from specnet.records.report import Report


def find_dataset(data: Data, warn: Warn) -> Found[Dataset]:
    return find(
        Dataset, data.source or "", data.options, ("data", "source"), ("data", "options"), warn
    )


def find_format(format: Format, at: Key, warn: Warn) -> Found[ReportFormat]:
    return find(ReportFormat, format.type, format.model_extra or {}, at, at, warn)


def load_dataset(found: Found[Dataset]) -> pd.DataFrame:
    from specnet.plugins.datasets import whole_dataset  # Checking a spec needs no Arrow.

    return whole_dataset(found)


def write_report(found: Found[ReportFormat], report: Report, folder: Path) -> str:
    with found.calling():
        written = found.addition.write(ReportContext(report, folder, found.options))
    if not isinstance(written, str | Path):
        raise found.failure(
            f"returned a {type(written).__name__}, not the path or URL that it wrote"
        )
    return str(written)
