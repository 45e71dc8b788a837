import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from helpers import dense, houses, invoke, invoke_json, price_spec, saved, stack, weights_of

import specnet
from specnet.cli.watching import saves
from specnet.observer import Observer, Silent
from specnet.pipeline.compilation import compile_spec
from specnet.processes.pool import process_pool
from specnet.search.trials import TrialRequest, run_trial
from specnet.search.workers import open_workers
from specnet.spec.loading import load_spec

RATE = "train.optimizer.learning_rate"


def tuned(trials=6, **more):
    space = {
        RATE: {"low": 1e-4, "high": 0.05, "log": True},
        "model.layers.0.units": {"choices": [8]},
    }
    return price_spec(
        train={"epochs": 8}, tune={"trials": trials, "metric": "mae", "space": space} | more
    )


class AfterTrials(Observer):
    def __init__(self, actions):
        self.actions = actions

    def progress(self, task, done=0, total=None, detail=""):
        if task == "Searching" and done in self.actions:
            self.actions[done]()


def test_cv_predicts_each_non_test_row_once_and_its_summary_is_the_arithmetic(tmp_path, run):
    result = invoke_json("cv", saved(tmp_path, price_spec()), "--folds", 4)
    stored = pd.read_csv(result["predictions"])
    test_rows = pd.read_csv(specnet.train(price_spec(), houses()).path / "predictions.csv").row
    assert sorted([*stored.row, *test_rows]) == list(range(200))
    by_fold = (stored.price - stored.price_pred).abs().groupby(stored.fold).mean()
    assert result["metrics"]["price"]["mae"] == pytest.approx(
        {"mean": by_fold.mean(), "std": by_fold.std()}
    )


def test_a_folds_own_rows_shape_neither_its_encodings_nor_its_weights():
    spec = price_spec(split={"method": "group", "by": "batch"})
    frame = houses().assign(batch=np.arange(200) // 10)
    before = pd.read_csv(specnet.cross_validate(spec, frame).predictions)
    first = before[before.fold == 1]
    assert (before.groupby(before.row // 10).fold.nunique() == 1).all()
    frame.loc[first.row, "price"] *= 100
    frame.loc[first.row.iloc[0], "area"] = 1e6
    after = pd.read_csv(specnet.cross_validate(spec, frame).predictions)
    assert list(after[after.fold == 1].price_pred[1:]) == list(first.price_pred[1:])


def test_local_processes_give_the_same_folds():
    here, apart = (
        specnet.cross_validate(price_spec(), houses(), folds=2, jobs=jobs) for jobs in (1, 2)
    )
    assert here.folds == apart.folds


def test_the_winner_is_the_best_trial_and_its_spec_trains_the_same_model(tmp_path):
    result = invoke_json("tune", saved(tmp_path, tuned()))
    run = specnet.load(result["run"])
    assert result["best"]["value"] == min(trial["value"] for trial in result["trials"])
    assert run.metrics["validation"]["price"]["mae"] == result["best"]["value"]
    assert weights_of(specnet.train(result["spec"])) == weights_of(run)
    assert max(result["importance"], key=result["importance"].get) == RATE
    assert "Which settings mattered" in (run.path / "report.html").read_text()


def test_weak_trials_are_pruned_and_diverging_ones_fail_alone():
    spec = tuned(
        14, space={RATE: {"choices": [1e-5, 1e-3, 0.05, 1e6]}, "seed": {"low": 0, "high": 99}}
    )
    spec |= {"model": stack(dense(8), dense(1)), "train": {"epochs": 8, "optimizer": "sgd"}}
    trials = specnet.tune(spec, houses()).findings.search.trials
    assert {trial.state for trial in trials} == {"complete", "pruned", "failed"}
    assert all((trial.state == "failed") == (trial.settings[RATE] == 1e6) for trial in trials)


def test_a_spec_without_a_space_gets_one():
    search = specnet.tune(price_spec(tune={"trials": 1}), houses()).findings.search
    assert list(search.trials[0].settings) == [RATE, "model.layers.0.units"]


def test_an_interrupted_search_goes_on_as_if_unbroken():
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        specnet.tune(tuned(), houses(), observer=AfterTrials({3: interrupt}))
    with pytest.warns(specnet.SpecnetWarning, match="going on from 3 finished trials"):
        resumed = specnet.tune(tuned(), houses())
    assert len(list(Path("runs/model").iterdir())) == 1
    assert resumed.findings.search.trials == specnet.tune(tuned(), houses()).findings.search.trials


def test_an_interrupt_stops_a_trial_that_is_still_training():
    compilation = compile_spec(load_spec(price_spec()), houses(), Silent())
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt), open_workers(run_trial, compilation, 1, None) as workers:
        workers.start(0, TrialRequest({"train.epochs": 1}, []))
        workers.start(1, TrialRequest({"train.epochs": 1_000_000}, []))
        workers.next_result()
        raise KeyboardInterrupt
    assert set(threading.enumerate()) <= threads


def test_a_cluster_loses_no_trial_when_its_workers_are_killed_in_turn(cluster):
    address, workers, start_worker, _ = cluster
    faults = AfterTrials({3: workers[0].kill, 6: lambda: (workers[1].kill(), start_worker())})
    run = specnet.tune(tuned(10, prune=False), houses(), cluster=address, observer=faults)
    assert [worker.wait(5) for worker in workers] == [-9, -9]
    assert [(trial.number, trial.state) for trial in run.findings.search.trials] == [
        (n, "complete") for n in range(10)
    ]
    assert (
        specnet.cross_validate(price_spec(), houses(), cluster=address).folds
        == specnet.cross_validate(price_spec(), houses()).folds
    )


def front():
    return compile_spec(load_spec(price_spec()), houses(), Silent())


def test_a_worker_with_other_source_is_refused_whenever_it_joins(cluster, tmp_path):
    address, workers, start_worker, _ = cluster
    other = shutil.copytree(specnet.__path__[0], tmp_path / "other/specnet")
    (other / "addition.py").write_text("ADDED = 1")
    both = rf"has specnet {specnet.__version__} \(source (\w+)\), and .* \(source (?!\1)"
    with open_workers(lambda shared, n: n, front(), 1, address) as running:
        for worker in workers:
            worker.kill()
        start_worker(env=os.environ | {"PYTHONPATH": str(other.parent)})
        running.start(0, 0)
        with pytest.raises(specnet.SpecnetError, match=both):
            running.next_result()
    with pytest.raises(specnet.SpecnetError, match=both):
        specnet.tune(tuned(), houses(), cluster=address)


def test_a_lost_scheduler_is_named_as_the_cause(cluster):
    address, _, _, scheduler = cluster
    with (
        pytest.raises(specnet.SpecnetError, match=f"scheduler at {address} was lost"),
        open_workers(lambda shared, n: time.sleep(n), front(), 1, address) as running,
    ):
        running.start(0, 60)
        scheduler.kill()
        running.next_result()


def test_more_jobs_than_memory_holds_are_refused(monkeypatch):
    monkeypatch.setattr("specnet.io.memory.available_bytes", lambda: 2 * 10**9)
    with pytest.raises(specnet.SpecnetError, match="5 jobs, each with its own TensorFlow"):
        specnet.cross_validate(price_spec(), houses(), jobs=5)


def test_compare_shows_what_differs_and_whether_it_is_more_than_noise():
    def trained(*overrides):
        return specnet.train(
            price_spec(train={"epochs": 60, "optimizer": {"learning_rate": 0.02}}),
            houses(),
            set=overrides,
        ).path

    usual, poor, moved = trained(), trained("train.epochs=1"), trained("split.seed=1")
    found = invoke_json("compare", usual, poor, usual)
    assert found["settings"] == {"train.epochs": [60, 1, 60]}
    assert [one["outcome"] for one in found["differences"]] == ["worse", "unclear"]
    assert "The test rows differ" in invoke("compare", usual, moved).stdout


def test_watch_survives_a_broken_spec_and_shows_how_scores_moved(tmp_path):
    spec, log = saved(tmp_path, price_spec()), tmp_path / "log" / "out.txt"
    log.parent.mkdir()
    good = spec.read_text()
    edits = [
        lambda: spec.write_text(good + "oops"),
        lambda: spec.write_text(good.replace("epochs = 3", "epochs = 4")),
        lambda: houses(seed=1).to_csv("table.csv", index=False),
        lambda: None,
    ]
    with (
        log.open("w") as file,
        subprocess.Popen(
            [sys.executable, "-m", "specnet", "train", spec, "--watch"], stdout=file, stderr=file
        ) as process,
    ):
        try:
            for count, edit in enumerate(edits, 1):
                deadline = time.monotonic() + 60
                while log.read_text().count("watching") < count:
                    assert process.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(0.02)
                edit()
        finally:
            process.terminate()
    first, broken, moved, _, _ = log.read_text().split("watching")
    assert ("(-" in first.partition("It does")[0], "error[S001]" in broken, "(-" in moved) == (
        False,
        True,
        True,
    )
    assert [
        json.loads(path.read_text())["training"]["epochs"]
        for path in sorted(Path("runs").glob("*/*/run.json"))
    ] == [3, 4, 4]


def test_trials_are_scored_with_row_weights_and_without_penalties():
    frame = houses().assign(w=np.arange(200) % 3)
    spec = price_spec({"w": {"role": "weight"}}, model=stack(dense(1, kernel_regularizer="l2")))
    spec |= {"tune": {"trials": 1, "space": {"train.epochs": {"choices": [1]}}}}
    run = specnet.tune(spec, frame)
    penalty = 0.01 * np.sum(run.keras_model().get_weights()[0] ** 2)
    [trial] = run.findings.search.trials
    assert trial.value == pytest.approx(run.history[-1]["val_loss"] - penalty, rel=1e-5)


@pytest.mark.parametrize(
    ("key", "choices", "said"),
    [
        ("train.loss", ["mse", "mae"], "the loss or its units change"),
        ("columns.price.encoding", ["standard", "minmax"], "the loss or its units change"),
        ("model.preset", ["fast", "best"], "the validation rows change"),
    ],
)
def test_a_space_whose_trials_would_not_be_comparable_is_refused(key, choices, said):
    spec = price_spec(model={}, tune={"metric": "price_loss", "space": {key: {"choices": choices}}})
    [problem] = specnet.validate(spec, houses())
    assert said in problem.message


def test_repeated_settings_are_not_trained_again(monkeypatch):
    started = []
    monkeypatch.setattr(
        "specnet.search.tuning.run_trial", lambda *job: started.append(job) or run_trial(*job)
    )
    trials = specnet.tune(
        tuned(9, space={RATE: {"choices": [0.01]}}), houses()
    ).findings.search.trials
    assert (len(trials), len({trial.value for trial in trials}), len(started)) == (9, 1, 2)


def test_a_pool_ends_only_its_own_processes():
    with process_pool(1, int):
        other = multiprocessing.get_context("spawn").Process(target=time.sleep, args=(30,))
        other.start()
    assert multiprocessing.active_children() == [other]
    other.kill()


def test_compare_redraws_whole_groups():
    copied = houses(50).assign(batch=range(50)).loc[lambda frame: frame.index.repeat(25)]
    spec = price_spec(split={"method": "group", "by": "batch"})
    runs = [specnet.train(spec, copied, set=[f"seed={seed}"]) for seed in (0, 1)]
    [found] = specnet.compare(*runs).differences
    tables = [pd.read_csv(run.path / "predictions.csv").groupby("group").first() for run in runs]
    expected = scipy.stats.bootstrap(
        [(table.price - table.price_pred) ** 2 for table in tables],
        lambda first, second: second.mean() ** 0.5 - first.mean() ** 0.5,
        paired=True,
        method="percentile",
        n_resamples=2000,
        random_state=np.random.default_rng(0),  # SciPy has `rng` only from 1.15.
    ).confidence_interval
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=0.15)


def test_watch_wakes_for_a_new_file_that_matches_the_glob(tmp_path):
    watching = saves(saved(tmp_path, price_spec(data={"path": "t*.csv"})), ())
    next(watching)
    waiter = threading.Thread(target=next, args=(watching,), daemon=True)
    waiter.start()
    waiter.join(0.2)
    assert waiter.is_alive()
    houses().to_csv("two.csv", index=False)
    waiter.join(20)
    assert not waiter.is_alive()


@pytest.mark.parametrize("folds", [0, 1])
def test_cv_needs_two_folds(folds):
    with pytest.raises(specnet.SpecError, match="2 or more"):
        specnet.cross_validate(price_spec(), houses(), folds=folds)
