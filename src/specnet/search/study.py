"""An Optuna study in a folder, which an interrupted search takes up again."""

import json
import logging
import statistics
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna import distributions
from optuna.storages import journal
from optuna.study import StudyDirection
from optuna.trial import TrialState

from specnet.files import writing
from specnet.records.report import Search, Trial
from specnet.search.trials import TrialRequest, TrialResult
from specnet.spec.root import Dimension

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}
_TRIALS_BEFORE_PRUNING = 5
_RESULT, _MEDIANS = "result", "bars"
"""Keys in the journal, which an interrupted search reads again."""


class _AlreadyLocked(journal.JournalFileOpenLock):
    """The folder's lock covers the journal. Optuna's own would outlive a killed process."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


class Study:
    def __init__(
        self, path: Path, space: dict[str, Dimension], mode: str, seed: int, prune: bool
    ) -> None:
        self._space, self._seed, self._prune = space, seed, prune
        self._distributions = {key: _distribution(dimension) for key, dimension in space.items()}
        with writing(path), path.open("ab+") as file:  # A full disk can leave half a line.
            file.truncate(path.read_bytes().rfind(b"\n") + 1)
        storage = optuna.storages.JournalStorage(
            journal.JournalFileBackend(str(path), _AlreadyLocked(str(path)))
        )
        direction = StudyDirection.MINIMIZE if mode == "min" else StudyDirection.MAXIMIZE
        self._study = optuna.create_study(
            storage=storage, study_name="search", direction=direction, load_if_exists=True
        )
        self._interrupted = self._study.get_trials(deepcopy=False, states=[TrialState.RUNNING])

    @property
    def finished(self) -> list[optuna.trial.FrozenTrial]:
        return self._study.get_trials(deepcopy=False, states=list(_STATES.values()))

    def ask(self) -> tuple[int, TrialRequest]:
        """The next trial: first any that an interruption cut short, then new ones."""
        while self._interrupted:
            trial = self._interrupted.pop(0)
            if _MEDIANS in trial.user_attrs:
                return trial.number, TrialRequest(
                    self._settings(trial.params), trial.user_attrs[_MEDIANS]
                )
        # Seeded by the trial's number, so a search goes on just as it would have without a break.
        count = len(self._study.get_trials(deepcopy=False))
        self._study.sampler = optuna.samplers.TPESampler(
            seed=(self._seed * 1_000_003 + count) % 2**32
        )
        fresh = self._study.ask(self._distributions)
        fresh.set_user_attr(_MEDIANS, medians := self._medians())
        return fresh.number, TrialRequest(self._settings(fresh.params), medians)

    def tell(self, number: int, result: TrialResult) -> None:
        self._study.set_user_attr(f"{_RESULT} {number}", vars(result))
        self._study.tell(
            number, result.value if result.state == "complete" else None, _STATES[result.state]
        )

    def known_result(self, request: TrialRequest) -> TrialResult | None:
        """The same settings train the same model, so a repeat needs no training."""
        complete = self._study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        same = next((t for t in complete if self._settings(t.params) == request.settings), None)
        return TrialResult(**self._study.user_attrs[f"{_RESULT} {same.number}"]) if same else None

    def results(self) -> list[TrialResult]:
        """One for each of the `finished`."""
        stored = self._study.user_attrs
        return [TrialResult(**stored[f"{_RESULT} {trial.number}"]) for trial in self.finished]

    def summary(self, metric: str) -> Search:
        scored = {trial.value for trial in self.finished if trial.state == TrialState.COMPLETE}
        shares = optuna.importance.get_param_importances(self._study) if len(scored) > 2 else {}
        trials = [
            Trial(number=t.number, state=r.state, value=r.value, settings=self._settings(t.params))
            for t, r in zip(self.finished, self.results(), strict=True)
        ]
        return Search(
            metric=metric,
            best=self._study.best_trial.number,
            trials=trials,
            importance={k: float(v) for k, v in shares.items()},
        )

    def _settings(self, params: dict[str, Any]) -> dict[str, Any]:
        return {
            key: params[key] if one.choices is None else json.loads(params[key])
            for key, one in self._space.items()
        }

    def _medians(self) -> list[float]:
        """The median rule, worked out here because a worker cannot reach the study."""
        curves = [r.errors for r in self.results() if r.state == "complete"] if self._prune else []
        return (
            list(map(statistics.median, zip(*curves, strict=True)))
            if len(curves) >= _TRIALS_BEFORE_PRUNING
            else []
        )


@contextmanager
def quietly() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(logging.ERROR)
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            yield
    finally:
        optuna.logging.set_verbosity(level)


def _distribution(dimension: Dimension) -> distributions.BaseDistribution:
    low, high = dimension.low, dimension.high
    if dimension.choices is not None:  # As JSON, since a choice may be a table or a list.
        return distributions.CategoricalDistribution(
            [json.dumps(choice) for choice in dimension.choices]
        )
    if isinstance(low, int) and isinstance(high, int):
        return distributions.IntDistribution(low, high, log=dimension.log)
    return distributions.FloatDistribution(low or 0, high or 0, log=dimension.log)
