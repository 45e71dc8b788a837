"""A member's whole state between two epochs, as one file that is replaced atomically."""

import json
import time
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from specnet.diagnostics import errors
from specnet.files import replacing
from specnet.records.outcome import Epoch, StopReason
from specnet.training import internals
from specnet.training.backend import keras

_LEAST_INTERVAL_SECONDS = 2.0
_INTERVAL_IN_SAVES = 100
"""Waiting this many times as long as the last save took keeps the cost near 1%."""


@dataclass
class Progress:
    history: list[Epoch] = field(default_factory=list)
    stopped_by: StopReason | None = None
    seconds: float = 0.0


class Checkpoint:
    """Without a path, as for a fold or a trial, it keeps nothing."""

    def __init__(
        self,
        path: Path | None,
        variables: Sequence[keras.Variable],
        callbacks: Sequence[keras.callbacks.Callback],
    ) -> None:
        self._path, self._variables, self._callbacks = path, variables, callbacks
        self._due = time.monotonic() + _LEAST_INTERVAL_SECONDS

    def save_if_due(self, progress: Progress) -> None:
        if (start := time.monotonic()) >= self._due:
            self.save(progress)
            took = time.monotonic() - start
            self._due = start + max(_LEAST_INTERVAL_SECONDS, took * _INTERVAL_IN_SAVES)

    def save(self, progress: Progress) -> None:
        if self._path is None:
            return
        arrays = {f"variable_{at}": variable.numpy() for at, variable in enumerate(self._variables)}
        states = [internals.callback_state(callback) for callback in self._callbacks]
        for owner, callback in enumerate(self._callbacks):
            best = internals.snapshot_of(callback)
            arrays |= {f"best_{owner}_{at}": weights for at, weights in enumerate(best)}
        state = json.dumps({"progress": vars(progress), "callbacks": states}).encode()
        with replacing(self._path) as temporary, temporary.open("wb") as file:
            np.savez(file, state=np.frombuffer(state, np.uint8), allow_pickle=False, **arrays)

    def restore(self) -> Progress:
        """Call it after the callbacks' `on_train_begin`, which resets them."""
        if self._path is None or not self._path.exists():
            return Progress()
        try:
            with self._path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                state = json.loads(saved["state"].tobytes())
                for at, variable in enumerate(self._variables):
                    variable.assign(saved[f"variable_{at}"])
                for owner, callback in enumerate(self._callbacks):
                    best = [saved[key] for key in saved if key.startswith(f"best_{owner}_")]
                    internals.restore_callback(callback, state["callbacks"][owner], best)
                return Progress(**state["progress"])
        except (
            zipfile.BadZipFile,
            ValueError,
            LookupError,
            TypeError,
            EOFError,
            OSError,
            NotImplementedError,
        ):
            raise errors.DAMAGED_RUN.error(
                f"the checkpoint {self._path} is damaged", "delete it to train from the start"
            ) from None
