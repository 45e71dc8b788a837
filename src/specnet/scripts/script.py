"""A script in the making. The steps before the network are also run, on the real table.

That shows whether pandas reads what specnet read, and whether scikit-learn accepts it.
"""

import ast
import sys
import warnings
from pathlib import Path
from typing import Any

from specnet.scripts.code import WIDTH, laid_out
from specnet.scripts.support import refusal

_MODULES = {
    "os": "os",
    "time": "time",
    "keras": "keras",
    "plt": "matplotlib.pyplot as plt",
    "np": "numpy as np",
    "pd": "pandas as pd",
}
_MEMBERS = {
    "pathlib": "Path",
    "keras": "layers ops",
    "sklearn": "metrics",
    "sklearn.compose": "make_column_transformer",
    "sklearn.impute": "MissingIndicator SimpleImputer",
    "sklearn.model_selection": "train_test_split",
    "sklearn.pipeline": "make_pipeline",
    "sklearn.preprocessing": "FunctionTransformer MinMaxScaler OneHotEncoder OrdinalEncoder "
    "QuantileTransformer RobustScaler StandardScaler",
}
_HELPERS = {
    "seconds": '''def seconds(dates, **how):
    """Dates as seconds since 1970, which can be compared and scaled."""
    elapsed = pd.to_datetime(dates, utc=True, **how) - pd.Timestamp(0, tz="UTC")
    return elapsed / pd.Timedelta(seconds=1)''',
    "finite": '''def finite(values):
    """An infinite result, as from a division by zero, counts as missing."""
    return values.where(np.isfinite(values))''',
    "signed_log": '''def signed_log(values):
    """A logarithm that also takes zero and negative numbers. It shortens long tails."""
    return np.sign(values) * np.log1p(np.abs(values))''',
    "signed_exp": '''def signed_exp(values):
    """Undoes signed_log."""
    return np.sign(values) * np.expm1(np.abs(values))''',
    "with_finite_slope": '''@ops.custom_gradient
def with_finite_slope(values):
    """The values themselves. A gradient that is not finite would spoil every weight."""

    def gradient(upstream):
        return ops.where(ops.isfinite(upstream), upstream, 0.0)

    return ops.convert_to_tensor(values), gradient''',
    "waves": '''def waves(values, periods):
    """A sine and a cosine for each period, so that a cycle ends where it starts."""
    angles = 2 * np.pi * np.asarray(values, dtype=float) / periods
    return np.hstack([np.sin(angles), np.cos(angles)])''',
}


class Script:
    """Paragraphs of code, a statement or a comment to a line. Imports follow from their names."""

    def __init__(self, folder: Path) -> None:
        self.paragraphs: list[str] = []
        self.packages = ["tensorflow", "pandas", "scikit-learn", "matplotlib"]
        self.variables: dict[str, Any] = {"HERE": folder}
        self._steps = 0

    def heading(self, text: str) -> str:
        self._steps += 1
        return f"# {self._steps}. {text}"

    def add(self, *lines: str) -> None:
        if text := "\n".join(filter(None, lines)):
            self.paragraphs.append(text)

    def add_and_run(self, *lines: str, part: str) -> None:
        """`part` is what a refusal names if the lines fail."""
        self.add(*lines)
        try:
            self._run("\n".join(lines))
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise refusal(f"{part}, which fails there: {reason}", "change it") from None

    def value_of(self, expression: str, *before: str) -> Any:
        """What it would give here, after the lines `before`, or None if any would fail."""
        try:
            self._run("\n".join([*before, f"_ = {expression}"]))
        except Exception:
            return None
        return self.variables.pop("_")

    def text(self) -> str:
        helpers = _helpers("\n".join(self.paragraphs))
        paragraphs = [self.paragraphs[0], *helpers, *self.paragraphs[1:]]
        text = (
            '"""Train a Keras network on a table, test it, and predict for a new row.\n\n'
            f'It needs: pip install {" ".join(self.packages)}"""\n\n'
        ) + _imports("\n".join(paragraphs))
        follows_function = False
        for paragraph in paragraphs:
            lines = paragraph.split("\n")
            is_function = any(line.startswith("def ") for line in lines)
            text += "\n" * (3 if is_function or follows_function else 2)
            text += "\n".join(map(laid_out, lines))
            follows_function = is_function
        return text + "\n"

    def _run(self, code: str) -> None:
        """The code is this package's own. What users wrote is in it only as literals."""
        code = "\n".join([*_helpers(code), code])
        with warnings.catch_warnings(action="ignore"):
            exec(f"{_imports(code)}\n{code}", self.variables)


def _names(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def _helpers(code: str) -> list[str]:
    used = _names(code)
    return [definition for name, definition in _HELPERS.items() if name in used]


def _imports(code: str) -> str:
    used = _names(code)
    lines = [f"import {module}" for name, module in _MODULES.items() if name in used]
    for module, members in _MEMBERS.items():
        if names := [name for name in members.split() if name in used]:
            line = f"from {module} import {', '.join(names)}"
            tall = "".join(f"    {name},\n" for name in names)
            lines.append(line if len(line) <= WIDTH else f"from {module} import (\n{tall})")
    standard = [line for line in lines if line.split()[1] in sys.stdlib_module_names]
    return "\n".join([*standard, "", *(line for line in lines if line not in standard)])
