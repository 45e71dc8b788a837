"""specnet's networks as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from specnet.columns.level_codes import label_code
from specnet.diagnostics.wording import listed, quoted
from specnet.io.reader import open_table
from specnet.observer import Observer, Silent
from specnet.parsing.levels import level_of, text_of
from specnet.parsing.names import Names
from specnet.pipeline.compilation import compile_spec
from specnet.pipeline.fitting import fit_model
from specnet.predict.familiarity import Tally, notices_of
from specnet.predict.scoring import Scorer
from specnet.spec.loading import SpecLike, load_spec
from specnet.spec.model import Preset

_TARGET = "(target)"


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """A network that is fitted in memory, on all the rows that it is given.

    Parameters
    ----------
    preset : "fast", "balanced" or "best"
        For the `auto` model. By default, "balanced".
    hidden_layers : sequence of int
        The widths of a plain ReLU network, in place of `auto`.
    epochs, batch_size, learning_rate
        As under `[train]`.
    spec : path, dict or Spec
        Anything else that a spec can say. Its `[data]`, targets and test rows are set aside, and
        the parameters above override it.
    random_state : int, RandomState or None
        Seeds the weights. By default, the spec's seed, which is 0.
    """

    def __init__(
        self,
        *,
        preset: Preset | None = None,
        hidden_layers: Sequence[int] | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        spec: SpecLike | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.preset = preset
        self.hidden_layers = hidden_layers
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.spec = spec
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, y: np.ndarray, labels: Sequence[str] = ()) -> Self:
        """With `labels`, `y` holds positions in them."""
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        compilation = compile_spec(
            load_spec(self._base(Names(list(frame.columns)), labels), self._settings(labels)),
            frame.assign(**{_TARGET: y}),
            Silent(),
        )
        model = fit_model(compilation.compiled)
        self.scorer_ = Scorer(model.predictor)
        self.history_, self.diagnostics_ = model.fitted.history, compilation.warnings
        return self

    def _base(self, names: Names, labels: Sequence[str]) -> dict[str, Any]:
        loaded = load_spec({} if self.spec is None else self.spec)
        tree = {k: v for k, v in loaded.tree.items() if k not in ("data", "report", "tune")}
        columns = dict(tree.get("columns", {}))
        for key, entry in loaded.spec.columns.items():
            if entry.role == "target":  # It may well be in X, and must not become a feature.
                del columns[key]
                if present := [n for one in entry.match or [key] for n in names.matching(one)]:
                    columns[key] = {"match": present, "role": "ignore"}
        columns[_TARGET] = {"role": "target", "type": "category" if labels else "number"}
        if labels and isinstance(weights := loaded.spec.train.class_weight, dict):
            by_code = {_code_of(label, labels): weight for label, weight in weights.items()}
            tree["train"] = tree["train"] | {"class_weight": by_code}
        if loaded.spec.split.method is None:
            # scikit-learn's splitters deal with groups and time, and every column stays a feature.
            plain = {"method": "stratified" if labels else "random", "group_duplicates": True}
            tree["split"] = plain | tree.get("split", {})
        quiet = {"ignore": [*loaded.spec.lint.ignore, "no-test-rows"]}
        return tree | {"columns": columns, "lint": quiet}

    def _settings(self, labels: Sequence[str]) -> dict[str, Any]:
        seed = self.random_state
        settings = {
            "split.test": 0,
            "model.preset": self.preset,
            "train.epochs": self.epochs,
            "train.batch_size": self.batch_size,
            "train.optimizer.learning_rate": self.learning_rate,
            "seed": None if seed is None else check_random_state(seed).randint(2**31 - 1),
        }
        if self.hidden_layers is not None:
            hidden = [
                {"type": "dense", "units": units, "activation": "relu"}
                for units in np.ravel(self.hidden_layers).tolist()
            ]
            last_layer = {"units": len(labels), "activation": "softmax"} if labels else {"units": 1}
            settings["model"] = {
                "type": "sequential",
                "layers": [*hidden, {"type": "dense"} | last_layer],
            }
        return {key: value for key, value in settings.items() if value is not None}

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = check_array(
                X,
                dtype=None,
                ensure_all_finite="allow-nan",
                ensure_min_samples=1 + reset,
                estimator=self,
            )
            if X.dtype == object and not any(isinstance(cell, str) for cell in X.flat):
                X = X.astype(float)
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return pd.DataFrame(X).set_axis(list(names), axis=1)

    def _estimates(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        tally = Tally()
        with open_table(self._frame(X, reset=False)) as cells:
            outputs = [batch_outputs for _, batch_outputs in self.scorer_.outputs(cells, tally)]
        for notice in notices_of(tally):
            Observer().notice(notice)
        return np.asarray(self.scorer_.predictor.heads[0].estimate(np.concatenate(outputs)))

    def _target(self, y: Any, dtype: Any) -> np.ndarray:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return np.asarray(
            column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)
        )


def _code_of(label: str, labels: Sequence[str]) -> str:
    if (code := label_code(tuple(labels), label)) is None:
        raise ValueError(f"class_weight names {quoted(label)}, but y has {listed(labels)}")
    return str(code)


class SpecnetRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    __doc__ = _Estimator.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(X, self._target(y, float))

    def predict(self, X: Any) -> np.ndarray:
        return self._estimates(X)[:, 0]


class SpecnetClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    __doc__ = _Estimator.__doc__

    def fit(self, X: Any, y: Any) -> Self:
        labels = self._target(y, None)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("a classifier needs two or more classes, but y has only one class")
        self._fit(X, codes, [level_of(text_of(label)) for label in classes])
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        probabilities = self._estimates(X)
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        codes = (probabilities * (self.scorer_.plan.targets[0].class_weights or 1)).argmax(axis=1)
        return np.asarray(self.classes_[codes])
