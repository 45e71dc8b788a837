"""What a run began with, so that it resumes only with the same spec and data."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from specnet.diagnostics import errors
from specnet.diagnostics.wording import joined, listed, size
from specnet.files import write_whole, writing
from specnet.records import Record
from specnet.runs import layout
from specnet.runs.migration import start_from_1

EPOCHS, MEMORY = "train.epochs", "train.memory"
_FREE_TO_CHANGE = ("name", "report.", "lint.", "tune.", "data.", "train.device", MEMORY)
"""They do not touch the model. A change under `[data]` that matters shows in the columns."""


class Start(Record):
    settings: dict[str, Any]
    epochs: int
    rows: int
    columns: dict[str, str]
    """A hash of each column in use, in the table's order, which the network's inputs follow."""
    has_plain_split: bool = False
    """Whether it was split at random, although its spec gives no method."""
    recipe: int | None = None
    """The version of `auto` that its checkpoints fit; None for a written network."""
    memory: int | None = None
    """What a table that streamed from disk was allowed, which chose its sample."""
    origin: str | None = None
    """The checksum of the model whose weights it started from."""

    @classmethod
    def read(cls, folder: Path) -> Start:
        try:
            document = json.loads((folder / layout.START).read_bytes())
            is_current = "has_plain_split" in document
            return cls.model_validate(document if is_current else start_from_1(document))
        except OSError, ValueError, LookupError, TypeError:
            message = f"{folder / layout.START} is missing or damaged"
            raise errors.DAMAGED_RUN.error(message, "train again, without --resume") from None

    @property
    def data_hash(self) -> str:
        return hashlib.sha256("".join(sorted(self.columns.values())).encode()).hexdigest()

    def save(self, folder: Path) -> None:
        with writing(folder):
            (folder / layout.CHECKPOINTS).mkdir(parents=True, exist_ok=True)
        write_whole(folder / layout.START, self.model_dump_json())

    def require_same_as(self, folder: Path) -> Start:
        """The start that the folder holds, if this one may take it up."""
        began = Start.read(folder)
        changes = [
            change
            for key, change in changed_settings(began.settings, self.settings).items()
            if not key.startswith(_FREE_TO_CHANGE) and (key != EPOCHS or self.epochs < began.epochs)
        ]
        if began.origin != self.origin:
            changes.append("it had another --from" if began.origin else "it had no --from")
        altered = [
            n for n in began.columns | self.columns if began.columns.get(n) != self.columns.get(n)
        ]
        if began.has_plain_split != self.has_plain_split and not changes:
            changes.append("its rows were split in another way")
        if began.memory != self.memory:
            changes.append(f"the table was {_kept(began)} and is now {_kept(self)}")
        if began.rows != self.rows:
            changes.append(f"the data had {began.rows:,} rows and now has {self.rows:,}")
        elif altered and not changes:
            changes.append(f"the data has changed in {listed(altered)}")
        elif list(began.columns) != list(self.columns) and not changes:
            changes.append("the data's columns are now in another order")
        if changes:
            message = f"cannot resume {folder}: {joined(changes)}"
            raise errors.CANNOT_RESUME.error(message, "undo the change, or train without --resume")
        return began


def changed_settings(then: dict[str, Any], now: dict[str, Any]) -> dict[str, str]:
    """A sentence for each key that differs. `then` has been through JSON."""
    now = json.loads(to_json(now, inf_nan_mode="null"))
    return {
        key: f"{key} was {_shown(then, key)} and is now {_shown(now, key)}"
        for key in then | now
        if then.get(key) != now.get(key)
    }


def _kept(start: Start) -> str:
    return f"streamed with {size(start.memory)} of memory" if start.memory else "held in memory"


def _shown(settings: dict[str, Any], key: str) -> str:
    return json.dumps(settings[key], ensure_ascii=False) if key in settings else "left out"
