"""Which rows a run has learned from, as short hashes, so that a later run never tests on them."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from specnet.diagnostics import errors
from specnet.files import replacing
from specnet.runs import layout

Hashes = NDArray[np.uint32]


@dataclass(frozen=True)
class SeenRows:
    columns: list[str]
    """Enough of them to tell rows apart."""
    rows: Hashes
    by: str | None
    """The column of the groups, or of the times."""
    groups: Hashes
    latest: float | None

    def save(self, folder: Path) -> None:
        keys = {"columns": self.columns, "by": self.by, "latest": self.latest}
        text = np.frombuffer(json.dumps(keys).encode(), np.uint8)
        with replacing(folder / layout.SEEN) as temporary, temporary.open("wb") as file:
            np.savez(file, keys=text, rows=self.rows, groups=self.groups)

    @classmethod
    def read(cls, folder: Path) -> SeenRows:
        try:
            with np.load(folder / layout.SEEN, allow_pickle=False) as saved:
                keys = json.loads(saved["keys"].tobytes())
                return cls(rows=saved["rows"], groups=saved["groups"], **keys)
        except OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile:
            raise errors.CANNOT_RESUME.error(
                f"cannot start from {folder}: without {layout.SEEN}, the rows that it learned "
                "from could become test rows",
                "train that run again, and keep its checkpoints",
            ) from None
