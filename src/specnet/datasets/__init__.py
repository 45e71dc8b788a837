"""The built-in datasets, which work offline. They register as any plugin's do."""

from collections.abc import Callable
from importlib.resources import files
from typing import TYPE_CHECKING

from specnet.extras import require_package
from specnet.hooks import Dataset, hookimpl

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def _packaged(name: str) -> Callable[[None], pa.RecordBatch]:
    def load(_: None) -> pa.RecordBatch:
        import pyarrow.csv

        with (files(__name__) / "files" / f"{name}.csv").open("rb") as file:
            return pyarrow.csv.read_csv(file).combine_chunks().to_batches()[0]

    return load


def _bundled(function: str, target: str, **arguments: bool) -> Callable[[None], pd.DataFrame]:
    def load(_: None) -> pd.DataFrame:
        require_package("pandas", "this table")
        require_package("sklearn", "this table")
        import pandas as pd
        import sklearn.datasets

        bunch = getattr(sklearn.datasets, function)(as_frame=True, **arguments)
        names = bunch.get("target_names")
        labels = bunch.target if names is None else pd.Categorical.from_codes(bunch.target, names)
        frame: pd.DataFrame = bunch.data.assign(**{target: labels})
        return frame

    return load


@hookimpl
def specnet_datasets() -> list[Dataset]:
    return [
        Dataset(
            "wine-quality",
            "6,497 Portuguese wines: their chemistry, `quality`, and `type` (red or white). "
            "Cortez, Cerdeira, Almeida, Matos and Reis (2009), UCI, CC BY 4.0.",
            _packaged("wine-quality"),
        ),
        Dataset(
            "auto-mpg",
            "397 cars of 1970 to 1982 and their fuel economy, `mpg`, with gaps in `horsepower`. "
            "Quinlan (1993), StatLib and UCI, CC BY 4.0, as shipped in ISLP.",
            _packaged("auto-mpg"),
        ),
        Dataset(
            "boston",
            "506 Boston districts and their median house value, `medv`. Column `b` is "
            "race-derived; the table is kept for teaching only. Harrison and Rubinfeld (1978), "
            "StatLib, as shipped in mlxtend.",
            _packaged("boston"),
        ),
        Dataset(
            "iris",
            "150 irises of three `species`. Fisher (1936), from scikit-learn.",
            _bundled("load_iris", "species"),
        ),
        Dataset(
            "diabetes",
            "442 patients and their disease's `progression` after a year, in unscaled units. "
            "Efron, Hastie, Johnstone and Tibshirani (2004), from scikit-learn.",
            _bundled("load_diabetes", "progression", scaled=False),
        ),
        Dataset(
            "breast-cancer",
            "569 tumours and their `diagnosis`. Wolberg, Street and Mangasarian (1995), UCI, "
            "from scikit-learn.",
            _bundled("load_breast_cancer", "diagnosis"),
        ),
        Dataset(
            "digits",
            "1,797 images of a handwritten `digit`, 8 by 8 pixels. Alpaydin and Kaynak (1998), "
            "UCI, from scikit-learn.",
            _bundled("load_digits", "digit"),
        ),
    ]
