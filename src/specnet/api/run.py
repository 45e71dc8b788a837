"""`Run`: a finished run, and all that can be done with one. Only `keras_model` needs TensorFlow."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

import numpy as np
import pyarrow as pa

from specnet.api import encoding, predicting, sources
from specnet.api.sources import DataLike
from specnet.diagnostics import RunError
from specnet.displays import Displayed
from specnet.extras import require_full_install, require_package
from specnet.files import require_not_among
from specnet.io import writers
from specnet.io.cells import Cells
from specnet.observer import Observer
from specnet.predict.predictor import USUAL, Options, Predictor
from specnet.predict.scoring import Scorer
from specnet.records.arrays import Matrix
from specnet.records.outcome import Epoch, Metrics
from specnet.runs import folders, layout
from specnet.runs.manifest import read_findings, read_manifest, verified
from specnet.spec.data import Data, Reading
from specnet.spec.loading import is_url
from specnet.spec.tree import Tree

if TYPE_CHECKING:
    import pandas as pd

    from specnet.api.evaluating import Evaluation
    from specnet.displays.elements import Elements
    from specnet.records.drift import Drift
    from specnet.records.report import Report
    from specnet.spec.root import Spec

PathLike = str | os.PathLike[str]
_WARN = Observer()


class _PredictOptions(TypedDict, total=False):
    keep: Sequence[str]
    threshold: float | None
    interval: float | None
    strict: bool
    reasons: int
    rename: Mapping[str, str]


def load(path: PathLike) -> Run:
    """Open a finished run.

    Parameters
    ----------
    path : path
        A run's folder, or `runs/<name>` for the newest finished run in it.
    """
    return Run(folders.find_run(Path(path)))


class Run(Displayed):
    """A finished run. Its methods are safe to call from several threads."""

    def __init__(self, path: Path, reports: Mapping[str, str] | None = None) -> None:
        self.path = path
        self.reports = dict(reports or {})
        """Where training wrote each report, by format. Empty for a run that was loaded."""
        self.folder = path.absolute()
        """`path` in a form that outlasts a change of the working folder."""
        self.manifest = read_manifest(path)
        self.name = self.manifest.plan.name

    @property
    def metrics(self) -> Metrics:
        """Scores by split, then target, then metric."""
        return self.manifest.metrics

    @property
    def history(self) -> list[Epoch]:
        """A record for each epoch."""
        return self.findings.history

    def history_frame(self) -> pd.DataFrame:
        """The history, indexed by epoch."""
        require_package("pandas", "`history_frame`", "read `history`")
        import pandas as pd

        return pd.DataFrame(self.history).set_index("epoch").astype(float)

    @cached_property
    def findings(self) -> Report:
        """Everything that the report shows."""
        return read_findings(self.folder, self.manifest)

    @cached_property
    def scorer(self) -> Scorer:
        model = self.file(layout.ONNX_MODEL).read_bytes()
        predictor = Predictor(self.manifest.plan, model, self.manifest.calibration)
        return Scorer(predictor, self.manifest.distributions)

    def file(self, name: str) -> Path:
        """One of the run's files, once it is known to be unchanged."""
        return verified(self.folder, self.manifest, name)

    def spec_tree(self) -> Tree:
        """The spec that it was trained with, as plain tables."""
        return tomllib.loads(self.file(layout.SPEC).read_text(encoding="utf-8"))

    @overload
    def predict(
        self, data: pd.DataFrame | PathLike | Spec, **options: Unpack[_PredictOptions]
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self, data: Mapping[str, Any], **options: Unpack[_PredictOptions]
    ) -> dict[str, Any]: ...
    @overload
    def predict(
        self, data: Sequence[Mapping[str, Any]], **options: Unpack[_PredictOptions]
    ) -> list[dict[str, Any]]: ...
    def predict(
        self,
        data: DataLike,
        *,
        keep: Sequence[str] = (),
        threshold: float | None = None,
        interval: float | None = None,
        strict: bool = False,
        reasons: int = 0,
        rename: Mapping[str, str] = {},
    ) -> Any:
        """A dict gives a dict, a list of dicts a list, and a DataFrame or a path a DataFrame.

        Parameters
        ----------
        data : path, spec, DataFrame, dict or list of dicts
            Raw rows, with the columns named as in training.
        keep : list of str
            Columns to copy to the answers, beside the ids.
        threshold : float, optional
            For two classes, the probability from which the positive label is predicted.
        interval : float, optional
            For a number, add bounds that cover this share of rows.
        strict : bool
            Refuse what would get a notice, such as an unseen level.
        reasons : int
            Add this many of the features that moved each prediction most, in words.
        rename : dict
            New names for output columns, by their usual ones.
        """
        options = Options(threshold, interval, strict, reasons)
        return predicting.answer(self, data, _several(keep), options, rename, _WARN)

    @overload
    def explain(
        self,
        data: pd.DataFrame | PathLike | Spec,
        *,
        keep: Sequence[str] = ...,
        strict: bool = ...,
    ) -> pd.DataFrame: ...
    @overload
    def explain(
        self, data: Mapping[str, Any], *, keep: Sequence[str] = ..., strict: bool = ...
    ) -> dict[str, Any]: ...
    @overload
    def explain(
        self, data: Sequence[Mapping[str, Any]], *, keep: Sequence[str] = ..., strict: bool = ...
    ) -> list[dict[str, Any]]: ...
    def explain(self, data: DataLike, *, keep: Sequence[str] = (), strict: bool = False) -> Any:
        """`<target>_base` and each `<target>_from_<feature>`, in the same forms as `predict`.

        They are Shapley values, and add up to the predicted number, or to the probability of the
        positive label or, past two classes, of the predicted one.

        Parameters
        ----------
        data : path, spec, DataFrame, dict or list of dicts
            Raw rows, with the columns named as in training.
        keep : list of str
            Columns to copy to the answers, beside the ids.
        strict : bool
            Refuse what would get a notice, such as an unseen level.
        """
        options = Options(strict=strict, explains=True)
        return predicting.answer(self, data, _several(keep), options, {}, _WARN)

    def stream(
        self,
        data: DataLike,
        *,
        keep: Sequence[str] = (),
        options: Options = USUAL,
        rename: Mapping[str, str] = {},
        reading: Reading | None = None,
        cluster: str | None = None,
        observer: Observer = _WARN,
    ) -> Iterator[pa.RecordBatch]:
        """Predictions for a table of any length, as Arrow batches.

        Parameters
        ----------
        data : path, spec, DataFrame, dict or list of dicts
            Raw rows, with the columns named as in training.
        keep : list of str
            Columns to copy to the answers, beside the ids.
        options : Options
            The `threshold`, `interval`, `strict` and `reasons` of `predict`, or `explains`.
        rename : dict
            New names for output columns, by their usual ones.
        reading : Reading, optional
            How to read the file, where detection will not do.
        cluster : str, optional
            A Dask scheduler's address. Its workers score the files of a folder or a glob.
        observer : Observer, optional
            Hears notices, warnings and progress. By default the first two are Python warnings.
        """
        return predicting.stream(
            self, data, _several(keep), options, rename, reading, observer, cluster
        )

    def write(
        self,
        batches: writers.Batches,
        output: PathLike,
        source: PathLike | None = None,
        *,
        observer: Observer = _WARN,
    ) -> None:
        """Write predictions to a file or a plugin's URL, whole or not at all.

        Parameters
        ----------
        batches : iterable of RecordBatch
            What `stream` gives.
        output : path or URL
            A file, whose extension chooses the format, or a URL whose scheme has a writer.
        source : path, optional
            The table being read, which may not be written over.
        observer : Observer, optional
            Hears warnings about plugins. By default they are Python warnings.
        """
        if isinstance(output, str) and is_url(output):
            from specnet.plugins.writers import write_url

            write_url(batches, output, observer.warn)
            return
        self.require_spare(Path(output), *(sources.files_behind(source) if source else []))
        writers.write_file(batches, Path(output))

    def evaluate(
        self,
        data: DataLike,
        *,
        by: Sequence[str] = (),
        threshold: float | None = None,
        require: Sequence[str] = (),
        reading: Reading | None = None,
        observer: Observer = _WARN,
    ) -> Evaluation:
        """Scores on rows whose targets are known, as a dict by target and then metric.

        It also has the attributes `rows`, `segments`, `saved` and `requirements`.

        Parameters
        ----------
        data : path, spec, DataFrame, dict or list of dicts
            Raw rows, with the columns named as in training.
        by : str or list of str
            Columns whose segments are scored too.
        threshold : float, optional
            For two classes, the probability from which the positive label is predicted.
        require : str or list of str
            Conditions such as `"auc>=0.83"` or `"price.rmse<20"`. One that fails is a `RunError`.
        reading : Reading, optional
            How to read the file, where detection will not do.
        observer : Observer, optional
            Hears notices, warnings and progress. By default the first two are Python warnings.
        """
        from specnet.api.evaluating import evaluate

        found = evaluate(self, data, _several(by), threshold, _several(require), reading, observer)
        if found.unmet:
            raise RunError(found.unmet)
        return found

    def drift(
        self,
        data: DataLike,
        *,
        strict: bool = False,
        output: PathLike | None = None,
        reading: Reading | None = None,
        observer: Observer = _WARN,
    ) -> Drift:
        """Which columns, and whether the predictions, have moved since training.

        Parameters
        ----------
        data : path, spec, DataFrame or list of dicts
            Raw rows, with the columns named as in training. The targets are not needed.
        strict : bool
            Raise a `RunError` if anything has moved.
        output : path, optional
            An HTML page to write.
        reading : Reading, optional
            How to read the file, where detection will not do.
        observer : Observer, optional
            Hears notices, warnings and progress. By default the first two are Python warnings.
        """
        from specnet.api.drifting import drift, problems_of

        found = drift(self, data, output, reading, observer)
        if strict and found.moved:
            raise RunError(problems_of(found))
        return found

    def encode(self, data: DataLike) -> Matrix | dict[str, np.ndarray]:
        """Rows as `keras_model()` takes them: one array, or with several inputs a dict of them.

        Parameters
        ----------
        data : path, spec, DataFrame, dict or list of dicts
            Raw rows, with the columns named as in training.
        """
        return encoding.encode(self, data, _WARN)

    def encode_frame(self, data: DataLike) -> pd.DataFrame:
        """What `encode` gives, with a name for each value. Several inputs are an outer level.

        Parameters
        ----------
        data : path, spec, DataFrame, dict or list of dicts
            Raw rows, with the columns named as in training.
        """
        return encoding.encode_frame(self, data, _WARN)

    def keras_model(self) -> Any:
        """The network over encoded inputs, loaded in Keras's safe mode."""
        require_full_install("`keras_model`")
        path = self.file(layout.KERAS_MODEL)
        from specnet.training.network import load_model

        return load_model(path)

    def export(self, path: PathLike, format: str | None = None) -> Path:
        """Write the model as a file or a folder, and give its path.

        Parameters
        ----------
        path : path
            The file to write or, for Docker, a new or empty folder.
        format : "onnx", "keras", "python" or "docker", optional
            ONNX holds the encodings too, and Keras the network alone. `python` is a script that
            trains it, and `docker` builds an image that serves it. By default, as `path` ends.
        """
        from specnet.api.exporting import export

        return export(self, Path(path), format)

    def report(self, format: str = "html", *, observer: Observer = _WARN, **options: Any) -> str:
        """Render a report again, and give its path or URL. Other keywords are the format's options.

        Parameters
        ----------
        format : str
            `html`, `markdown`, `json` or a plugin's.
        observer : Observer, optional
            Hears notices, warnings and progress. By default the first two are Python warnings.
        """
        from specnet.api.reporting import render_report

        return render_report(self, format, options, observer)

    def _title(self) -> str:
        from specnet.displays.scores import leading_scores

        part = next(part for part in ("test", "validation", "train") if part in self.metrics)
        return f"Run {self.path}: {part} {leading_scores(self.metrics[part])}"

    def _elements(self) -> Elements:
        from specnet.displays.runs import run_elements
        from specnet.reports.redaction import redacted

        return run_elements(redacted(self.findings, self.manifest.plan))

    def open_rows(
        self,
        data: DataLike | Data,
        reading: Reading | None,
        *,
        strict: bool = False,
        observer: Observer = _WARN,
    ) -> AbstractContextManager[Cells]:
        """A table's cells, read with what the run knows of its columns."""
        return sources.open_rows(self.manifest.plan, data, reading, observer, strict=strict)

    def require_spare(self, output: Path, *tables: Path) -> None:
        """Refuse to write over one of the run's files, or one of `tables`."""
        own = [self.folder / name for name in (layout.MANIFEST, *layout.SEALED)]
        require_not_among(output, [*tables, *own], "the table or the run")


def _several(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
