from pathlib import Path

import pytest
from mlflow import MlflowClient

import specnet

EXAMPLE = Path(__file__).parents[1] / "example.toml"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mlflow")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/store.db")
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        yield MlflowClient()


def test_it_conforms(store):
    specnet.check_plugin("specnet-mlflow")


def test_settings_curves_scores_and_files_are_logged(store, tmp_path):
    run = specnet.train(EXAMPLE, output=tmp_path / "run", set=["train.epochs=7"])
    logged = store.get_run(run.reports["mlflow"].removeprefix("runs:/"))
    run_id = logged.info.run_id
    assert (logged.info.status, store.get_experiment(logged.info.experiment_id).name) == (
        "FINISHED",
        "flowers",
    )
    assert logged.data.params["model.layers.0.units"] == "16"
    assert (
        logged.data.metrics["test.species.accuracy"] == run.metrics["test"]["species"]["accuracy"]
    )
    curve = sorted(
        (point.step, point.value) for point in store.get_metric_history(run_id, "val_loss")
    )
    assert curve == [(record["epoch"], record["val_loss"]) for record in run.history]
    (tmp_path / "copy").mkdir()
    assert (
        specnet.load(store.download_artifacts(run_id, "", str(tmp_path / "copy"))).metrics
        == run.metrics
    )


def test_a_store_that_cannot_be_used_does_not_cost_the_run(store, tmp_path):
    with pytest.warns(specnet.SpecnetWarning, match="specnet-mlflow"):
        specnet.train(
            EXAMPLE,
            output=tmp_path,
            set=["train.epochs=1", "report.formats.mlflow.tracking_uri=nowhere://x"],
        )
    assert specnet.load(tmp_path).metrics["test"]
