"""`auto` beside its peers, each with its defaults, on a folder of tables.

The folder holds NAME.csv files and a tables.toml with a line for each; see untuned_tables.py.

    NAME = { target = "y", type = "number", drop = ["id"] }

Split s is numpy.random.RandomState(s).permutation(rows), whose first fifth are the test rows.
A table in time order has this line instead:

    NAME = { target = "y", time = "day", series = ["shop"], horizon = 28, season = 7 }

Its split s is a window of `horizon` times, which ends s windows before the table does. Errors are
then relative to the naive forecast, which repeats each series' last `season` times.

`text = ["review"]` names a table's text columns to the peers. specnet is not told: it takes the
columns of the spec that `init` writes from the training rows, and `init` is not timed.
"""

import argparse
import json
import os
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
PEERS = ["catboost", "lightgbm", "realmlp", "autogluon", "skrub"]
SLOW = ["realmlp", "autogluon", "ludwig"]
AUTOGLUON_SECONDS = 90


def fit_specnet(preset, frame, entry, is_test):
    """Gives predictions, the seconds from table to predictor, and 90% intervals for a number."""
    # Importing is not timed, for any model.
    from specnet.observer import Silent
    from specnet.pipeline.compilation import compile_spec
    from specnet.pipeline.fitting import fit_model
    from specnet.predict.predictor import Options
    from specnet.spec.loading import load_spec
    from specnet.training import compiling

    # Every fit pays for its own compiling.
    compiling._programs.clear()
    cache = tempfile.TemporaryDirectory()
    os.environ["SPECNET_CACHE"] = cache.name
    target, kind = entry["target"], entry["type"]
    spec = {
        "columns": {target: {"role": "target", "type": kind}},
        "split": {"method": "column", "by": "(part)"},
        "model": {"preset": preset},
    }
    table = frame.assign(**{"(part)": np.where(is_test, "test", "train")})
    if "text" in entry:
        spec["columns"] = columns_by_init(frame[~is_test], target)
    if "time" in entry:
        spec["split"] = {"method": "time", "by": entry["time"], "test": float(is_test.mean())}
        spec["columns"] |= {name: {"type": "category"} for name in entry["series"]}
        table = frame
    start = time.perf_counter()
    model = fit_model(compile_spec(load_spec(spec), table, Silent()).compiled)
    seconds = time.perf_counter() - start
    assert not is_test[model.compiled.prepared.parts.fitting].any()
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


def columns_by_init(frame, target):
    import specnet
    from specnet.observer import Silent

    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(table := Path(folder, "table.csv"), index=False)
        spec = specnet.init(table, [target], Path(folder, "spec.toml"), observer=Silent())
        return tomllib.loads(spec.read_text(encoding="utf-8"))["columns"]


def fit_peer(name, frame, entry, is_test):
    target, kind = entry["target"], entry["type"]
    x, y, is_number = frame.drop(columns=target), frame[target], kind == "number"
    text = [column for column in x if not pd.api.types.is_numeric_dtype(x[column])]
    if name != "skrub":
        x[text] = x[text].fillna("(gap)").astype(object).astype("category")
    if name == "catboost":
        import catboost

        prose = entry.get("text", [])
        x[prose] = x[prose].astype(str)
        made = catboost.CatBoostRegressor if is_number else catboost.CatBoostClassifier
        model = made(
            cat_features=[column for column in text if column not in prose],
            text_features=prose or None,
            verbose=0,
            allow_writing_files=False,
        )
    elif name == "skrub":
        import skrub

        # Its trees stop early only on long tables, and overfit the others badly.
        model = skrub.tabular_pipeline("regressor" if is_number else "classifier")
        model[-1].set_params(early_stopping=True, random_state=0)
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


def fit_autogluon(name, frame, entry, is_test):
    from autogluon.tabular import TabularPredictor

    target, is_number = entry["target"], entry["type"] == "number"
    labels = np.unique(frame[target][~is_test])
    task = "regression" if is_number else "binary" if len(labels) == 2 else "multiclass"
    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor(target, task, "rmse" if is_number else "log_loss", folder, 0)
        start = time.perf_counter()
        model.fit(frame[~is_test], time_limit=AUTOGLUON_SECONDS)
        seconds, new = time.perf_counter() - start, frame[is_test].drop(columns=target)
        given = (
            model.predict(new) if is_number else model.predict_proba(new).reindex(columns=labels)
        )
    return given.to_numpy(float), seconds, None


def fit_naive(name, frame, entry, is_test):
    steps = frame.groupby(entry["series"] or np.zeros(len(frame))).cumcount()
    series = [frame[column] for column in entry["series"]]
    known = frame[entry["target"]].mask(is_test)
    return known.groupby([*series, steps % entry["season"]]).ffill()[is_test].to_numpy(), 0, None


def fit_ludwig(name, frame, entry, is_test):
    from ludwig.api import LudwigModel

    target, kind = entry["target"], entry["type"]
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


FITS = dict.fromkeys(PRESETS, fit_specnet) | {
    "autogluon": fit_autogluon,
    "ludwig": fit_ludwig,
    "naive": fit_naive,
}


def split_table(frame, entry, split):
    """Gives the rows in use, and which of them are for testing."""
    if "time" not in entry:
        order = np.random.RandomState(split).permutation(len(frame))
        return frame, np.isin(frame.index, order[: len(frame) // 5])
    times = pd.to_datetime(frame[entry["time"]], utc=True)
    frame = frame.loc[times.sort_values(kind="stable").index]
    windows = (times.rank(method="dense", ascending=False)[frame.index] - 1) // entry["horizon"]
    return frame[windows >= split], (windows[windows >= split] == split).to_numpy()


def interval_scores(true, predicted, low, high):
    covered = (low <= true) & (true <= high)
    fifths = np.array_split(covered[np.argsort(predicted)], 5)
    scores = {"covered": covered.mean(), "width": np.mean(high - low)}
    return scores | {f"fifth {at}": fifth.mean() for at, fifth in enumerate(fifths, 1)}


def measure(model, folder, tables, splits):
    for split in splits:
        for name, written in tables.items():
            entry = {"type": "number", "drop": []} | written
            frame = pd.read_csv(folder / f"{name}.csv", na_values=[" "]).drop(columns=entry["drop"])
            frame, is_test = split_table(frame, entry, split)
            predicted, seconds, bounds = FITS.get(model, fit_peer)(model, frame, entry, is_test)
            true = frame[entry["target"]][is_test].to_numpy()
            if entry["type"] == "number":
                error = np.sqrt(np.mean((predicted - true) ** 2))
            else:
                is_right = true[:, None] == np.unique(frame[entry["target"]][~is_test])
                error = -np.log(np.maximum((predicted * is_right).sum(axis=1), 1e-15)).mean()
            result = {"model": model, "table": name, "split": split}
            result |= {"error": float(error), "seconds": seconds}
            yield result | (interval_scores(true, predicted, *bounds) if bounds else {})


def summarise(results, reference):
    """On the splits that the reference ran."""
    rows = pd.DataFrame(results).set_index(["table", "split"])
    references = rows[rows.model == reference].error
    rows = rows[rows.index.isin(references.index)]
    rows = rows.assign(log_ratio=np.log(rows.error.to_numpy() / references[rows.index].to_numpy()))
    ratios = np.exp(rows.pivot_table("log_ratio", "table", "model", sort=False))
    coverage = rows.filter(regex="model|covered|fifth").groupby("model").mean()
    totals = {
        "geometric mean": np.exp(np.log(ratios).mean()),
        "tables better": (ratios < 1).sum(),
        "worst table": ratios.max(),
        "seconds a split": rows.groupby(["model", "split"]).seconds.sum().groupby("model").mean(),
    } | {f"90% interval: {name}": shares for name, shares in coverage.items()}
    print(f"Relative to {reference}")
    print(pd.concat([ratios, pd.DataFrame(totals).T.astype(float)]).round(3).to_string())


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--models",
        nargs="+",
        choices=[*PEERS, *PRESETS, "ludwig", "naive"],
        default=[*PEERS[:-1], *PRESETS],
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
    reference = "naive" if any("time" in entry for entry in tables.values()) else "catboost"
    for model in dict.fromkeys([reference, *options.models]):
        python = options.peer_python if model in PEERS else sys.executable
        python = options.ludwig_python if model == "ludwig" else python
        command = [python, __file__, *sys.argv[1:], "--worker", "--models", model]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
            for line in filter(lambda line: line.startswith("{"), worker.stdout):
                print(line, end="", file=sys.stderr, flush=True)
                results.append(json.loads(line))
        if worker.returncode:
            sys.exit(f"{model} failed")
    summarise(results, reference)
    for peer in {"autogluon", "skrub"} & set(options.models):
        summarise(results, peer)


if __name__ == "__main__":
    main()
