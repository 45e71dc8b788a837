"""The folder that `export --format docker` writes. `.ci/installs.py` runs its commands."""

import shutil
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from helpers import ROOT, houses, invoke, price_spec

import specnet
from specnet.serve.form.accuracy import accuracy_of

STORED = ROOT / "tests/runs/stored"


def test_the_copy_answers_as_the_run_does(run):
    assert invoke("export", run.path, "--format", "docker", "-o", "image").exit_code == 0
    copy, rows = specnet.load("image/run"), houses(30, seed=3)
    options = {"interval": 0.8, "reasons": 2}
    assert copy.predict(rows, **options).equals(run.predict(rows, **options))
    assert copy.evaluate(rows).saved == run.evaluate(rows).saved
    assert copy.drift(rows) == run.drift(rows)
    for target in run.manifest.plan.targets:
        assert accuracy_of(copy, target) == accuracy_of(run, target)


def test_a_run_of_an_older_format_is_exported():
    older = specnet.load(STORED / "format-1-written")
    copy = specnet.load(older.export("image", "docker") / "run")
    assert copy.predict(STORED / "table.csv").equals(older.predict(STORED / "table.csv"))
    assert copy.findings.judging == older.findings.judging


def test_no_row_travels_even_if_the_report_shows_rows():
    rows = houses().assign(id=lambda frame: "house-" + frame.id)
    rows["price"] += 0.000123
    run = specnet.train(price_spec(report={"rows": True}), rows, output="run")
    folder = run.export("image", "docker")
    names = {path.name for path in (folder / "run").iterdir()}
    assert names == {"run.json", "model.onnx", "findings.json"}

    def cells_in(folder):
        text = "".join((folder / name).read_text() for name in ("run.json", "findings.json"))
        return {cell for cell in [*rows.id, *map(str, rows.price)] if cell in text}

    assert len(cells_in(run.path)) > 40
    assert cells_in(folder / "run") == set()
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        assert [name for name in wheel.namelist() if name.endswith(".csv")] == []


def test_it_pins_what_is_installed_and_drops_root(run):
    folder = run.export("image", "docker")
    pins = (folder / "requirements.txt").read_text().splitlines()
    for name in ("onnxruntime", "starlette"):  # The second comes with fastapi.
        assert f"{name}=={metadata.version(name)}" in pins
    assert not any(pin.startswith(("tensorflow", "scipy")) for pin in pins)
    assert "\nUSER 65534" in (folder / "Dockerfile").read_text()


@pytest.mark.parametrize("output", ["mine", "mine/Dockerfile"])
def test_it_never_writes_over_a_users_files(run, output):
    Path("mine").mkdir()
    Path("mine/Dockerfile").write_text("my own")
    with pytest.raises(specnet.RunError, match="already exists"):
        run.export(output, "docker")
    assert [path.read_text() for path in Path("mine").iterdir()] == ["my own"]


def test_it_fills_an_empty_working_folder(run):
    run.export(".", "docker")
    names = {path.name for path in Path().iterdir() if path.suffix != ".whl"}
    assert names == {"Dockerfile", "README.md", "requirements.txt", "run"}


def test_a_damaged_run_leaves_nothing_behind(run):
    shutil.copytree(run.path, "damaged")
    Path("damaged/findings.json").write_text("{}")
    with pytest.raises(specnet.RunError, match="has changed"):
        specnet.load("damaged").export("image", "docker")
    assert [path.name for path in Path().iterdir()] == ["damaged"]
