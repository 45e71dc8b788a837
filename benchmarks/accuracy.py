"""`auto` beside CatBoost, LightGBM and RealMLP, each with its defaults, on a folder of tables.

The folder holds NAME.csv files and a tables.toml with a line for each:

    NAME = { target = "y", type = "number", drop = ["id"] }

Split s is numpy.random.RandomState(s).permutation(rows), whose first fifth are the test rows.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import tomllib
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

PRESETS = ["fast", "balanced", "best"]
PEERS = ["catboost", "lightgbm", "realmlp"]
SLOW = ["realmlp", "ludwig"]


def fit_specnet(preset, frame, target, kind, is_test):
    """Gives predictions, the seconds from table to predictor, and 90% intervals for a number."""
    # Importing is not timed, for any model.
    from specnet.observer import Silent
    from specnet.pipeline.compilation import compile_spec
    from specnet.pipeline.model import fit_model
    from specnet.predict.predictor import Options
    from specnet.spec.loading import load_spec
    from specnet.training import loop

    loop._compiled.clear()  # So that every fit pays for its own compiling.
    spec = {
        "columns": {target: {"role": "target", "type": kind}},
        "split": {"method": "column", "by": "(part)"},
        "model": {"preset": preset},
    }
    table = frame.assign(**{"(part)": np.where(is_test, "test", "train")})
    start = time.perf_counter()
    model = fit_model(compile_spec(load_spec(spec), table, Silent()).compiled)
    seconds = time.perf_counter() - start
    options = Options(interval=0.9 if kind == "number" else None)
    answers = model.predictor.answers(model.outputs(np.flatnonzero(is_test)), options)
    if kind == "number":
        return (
            answers[f"{target}_pred"],
            seconds,
            (answers[f"{target}_low"], answers[f"{target}_high"]),
        )
    labels = sorted(frame[target][~is_test].unique())
    return np.column_stack([answers[f"{target}_prob_{label}"] for label in labels]), seconds, None


def fit_peer(name, frame, target, kind, is_test):
    x, y, is_number = frame.drop(columns=target), frame[target], kind == "number"
    text = [column for column in x if not pd.api.types.is_numeric_dtype(x[column])]
    x[text] = x[text].fillna("(gap)").astype(object).astype("category")
    if name == "catboost":
        import catboost

        made = catboost.CatBoostRegressor if is_number else catboost.CatBoostClassifier
        model = made(cat_features=text, verbose=0, allow_writing_files=False)
    elif name == "lightgbm":
        import lightgbm

        model = (lightgbm.LGBMRegressor if is_number else lightgbm.LGBMClassifier)(verbose=-1)
        x.columns = [f"x{at}" for at in range(x.shape[1])]
    else:
        import pytabkit

        # It takes no gaps in numbers. Its label smoothing and stopping on accuracy hurt log loss.
        x = x.fillna(x[~is_test].median(numeric_only=True))
        for_log_loss = {} if is_number else {"use_ls": False, "val_metric_name": "cross_entropy"}
        made = pytabkit.RealMLP_TD_Regressor if is_number else pytabkit.RealMLP_TD_Classifier
        model = made(device="cpu", random_state=0, verbosity=0, **for_log_loss)
    start = time.perf_counter()
    model.fit(
        x[~is_test], y[~is_test] if is_number else np.unique(y[~is_test], return_inverse=True)[1]
    )
    seconds = time.perf_counter() - start
    return (model.predict if is_number else model.predict_proba)(x[is_test]), seconds, None


def fit_ludwig(name, frame, target, kind, is_test):
    from ludwig.api import LudwigModel

    is_number = kind == "number"
    table = frame.assign(**({} if is_number else {target: frame[target].astype(str)}))
    inputs = [
        {
            "name": column,
            "type": "number" if pd.api.types.is_numeric_dtype(table[column]) else "category",
        }
        for column in table.drop(columns=target)
    ]
    output = {"name": target, "type": kind} | (
        {"preprocessing": {"normalization": "zscore"}} if is_number else {}
    )
    split = {"split": {"type": "random", "probabilities": [0.9, 0.1, 0.0]}}
    model = LudwigModel(
        {"input_features": inputs, "output_features": [output], "preprocessing": split}
    )
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        model.train(
            dataset=table[~is_test], output_directory=folder, skip_save_processed_input=True
        )
        seconds = time.perf_counter() - start
        answers, _ = model.predict(dataset=table[is_test], output_directory=folder)
    columns = [f"{target}_probabilities_{label}" for label in np.unique(frame[target][~is_test])]
    return answers[f"{target}_predictions" if is_number else columns].to_numpy(float), seconds, None


def measure(model, folder, tables, splits):
    for split in splits:
        for name, entry in tables.items():
            frame = pd.read_csv(folder / f"{name}.csv", na_values=[" "]).drop(
                columns=entry.get("drop", [])
            )
            target, kind = entry["target"], entry["type"]
            is_test = np.isin(
                frame.index, np.random.RandomState(split).permutation(len(frame))[: len(frame) // 5]
            )
            fit = fit_specnet if model in PRESETS else fit_ludwig if model == "ludwig" else fit_peer
            predicted, seconds, bounds = fit(model, frame, target, kind, is_test)
            true = frame[target][is_test].to_numpy()
            if kind == "number":
                error = np.sqrt(np.mean((predicted - true) ** 2))
            else:
                is_right = true[:, None] == np.unique(frame[target][~is_test])
                error = -np.log(np.maximum((predicted * is_right).sum(axis=1), 1e-15)).mean()
            covered = bounds and float(np.mean((bounds[0] <= true) & (true <= bounds[1])))
            yield {
                "model": model,
                "table": name,
                "split": split,
                "error": float(error),
                "seconds": seconds,
                "covered": covered,
            }


def summarise(results):
    rows = pd.DataFrame(results).set_index(["table", "split"])
    rows["log_ratio"] = np.log(
        rows.error / rows[rows.model == "catboost"].error.reindex(rows.index)
    )
    ratios = np.exp(rows.pivot_table("log_ratio", "table", "model", sort=False))
    totals = {
        "geometric mean": np.exp(np.log(ratios).mean()),
        "tables better": (ratios < 1).sum(),
        "worst table": ratios.max(),
        "seconds a split": rows.groupby(["model", "split"]).seconds.sum().groupby("model").mean(),
        "90% coverage": rows.groupby("model").covered.mean(),
    }
    print(pd.concat([ratios, pd.DataFrame(totals).T.astype(float)]).round(3).to_string())


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--models", nargs="+", choices=[*PEERS, *PRESETS, "ludwig"], default=PEERS + PRESETS
    )
    parser.add_argument("--tables", nargs="+", help="only these tables")
    parser.add_argument(
        "--splits", nargs="+", type=int, default=[0, 1, 2], help="slow peers take the first"
    )
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has the peers")
    parser.add_argument("--ludwig-python", default=sys.executable, help="a Python that has Ludwig")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    tables = tomllib.loads((options.folder / "tables.toml").read_text())
    tables = {name: tables[name] for name in options.tables or tables}
    if options.worker:
        warnings.simplefilter("ignore")
        [model] = options.models
        for result in measure(
            model, options.folder, tables, options.splits[: 1 if model in SLOW else None]
        ):
            print(json.dumps(result), flush=True)
        return
    results = []
    for model in dict.fromkeys(["catboost", *options.models]):
        python = options.peer_python if model in PEERS else sys.executable
        python = options.ludwig_python if model == "ludwig" else python
        command = [python, __file__, *sys.argv[1:], "--worker", "--models", model]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
            for line in filter(lambda line: line.startswith("{"), worker.stdout):
                print(line, end="", file=sys.stderr, flush=True)
                results.append(json.loads(line))
        if worker.returncode:
            sys.exit(f"{model} failed")
    summarise(results)


if __name__ == "__main__":
    main()
