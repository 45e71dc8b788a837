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


def test_no_id_text_or_folder_is_logged_unless_the_spec_asks(store, tmp_path):
    table = tmp_path / "secret_folder" / "t.csv"
    table.parent.mkdir()
    table.write_text(
        "who,mail,x,y\n" + "".join(f"p_{n},m{n}@x.org,{n % 7},{n}\n" for n in range(60))
    )
    spec = {
        "data": {"path": str(table)},
        "columns": {"y": {"role": "target"}, "who": {"role": "id"}},
        "model": {"type": "sequential", "layers": [{"type": "dense", "units": 1}]},
        "train": {"epochs": 1},
    }
    for rows in (False, True):
        run = specnet.train(spec | {"report": {"formats": ["html", "mlflow"], "rows": rows}})
        run_id = run.reports["mlflow"].removeprefix("runs:/")
        copy = Path(store.download_artifacts(run_id, "", str(tmp_path / str(rows))))
        sent = str(store.get_run(run_id).data.params).encode()
        sent += b"".join(path.read_bytes() for path in copy.iterdir())
        assert (copy / "report.html").exists()
        assert [word in sent for word in (b"p_1", b"@x.org", b"secret_folder")] == [rows] * 3


def test_a_deleted_experiment_is_named(store, tmp_path):
    run = specnet.train(EXAMPLE, output=tmp_path, set=["train.epochs=1", "report.formats=[]"])
    store.delete_experiment(store.create_experiment("gone"))
    with pytest.raises(specnet.PluginError, match='"gone" is deleted'):
        run.report("mlflow", experiment="gone")
