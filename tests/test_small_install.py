"""specnet-predict, in a process that sees only its dependencies. `.ci/installs.py` installs it."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from email import message_from_bytes
from importlib import metadata
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from helpers import ROOT, SPECS, houses
from packaging.requirements import Requirement

from specnet.docker.wheel import pinned_requirements, wheel

_SMALL = """
import json, sys
from importlib.machinery import PathFinder

allowed, commands, calls = json.load(sys.stdin)

class OnlyAllowed(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        found = super().find_spec(name, path, target)
        is_hidden = not path and "site-packages" in str(found) and name not in allowed
        return None if is_hidden else found

sys.meta_path[sys.meta_path.index(PathFinder)] = OnlyAllowed

from click.testing import CliRunner
from specnet import *
import specnet, specnet.cli, specnet.serve.app

results = {}
for command in commands:
    result = CliRunner().invoke(specnet.cli.specnet, command.split())
    results[command] = [result.exit_code, result.output]
for call in calls:
    try:
        results[call] = [0, str(eval(call))]
    except specnet.SpecnetError as error:
        results[call] = [1, str(error)]
print(json.dumps(results))
"""
ENDINGS = ["csv", "csv.gz", "parquet", "feather", "json", "xlsx", "ods", "sav", "dta", "arff"]
WORKING = [
    *(f"predict run rows.{ending}" for ending in ENDINGS),
    *(f"predict run rows.csv --reasons 2 -o out.{ending}" for ending in ("parquet", "xlsx")),
    "predict run zoned.parquet --keep listed",
    "explain run rows.csv",
    "evaluate run rows.csv --by town",
    "drift run rows.csv -o drift.html",
    "validate --no-data specs",
    "compare run run",
    "report run --format markdown",
    "export run --format docker -o image",
    "export run -o model.keras",
    *("runs", "datasets", "plugins", "rule", "schema"),
]
WORKING_CALLS = [
    "load('run').predict({'area': 80, 'rooms': 3, 'town': 'Ayr', 'listed': '2021-01-01'})",
    "load('run').evaluate('rows.csv')",
    "specnet.serve.app.create_app(load('run'))",
]
# No such files exist, so a refusal that came after any work would be another one.
REFUSED = [
    *(f"{command} absent.toml" for command in ("train", "cv", "tune", "plan", "inspect")),
    "validate absent.toml",
    "init absent.csv --target price",
    "export absent.toml -o script.py",
    "export run -o model.onnx",
]
REFUSED_CALLS = [
    *(f"{name}('absent.toml')" for name in ("train", "cross_validate", "tune", "plan", "inspect")),
    "init('absent.csv', 'price')",
    "check_plugin('absent')",
    "SpecnetRegressor()",
    "SpecnetClassifier()",
    "load('run').keras_model()",
]
NEED_PANDAS = ["predict run periods.parquet", "predict run specs/diabetes_auto.toml"]
NEED_PANDAS_CALLS = ["load('run').predict('rows.csv')"]


@pytest.fixture(scope="module")
def small(run, tmp_path_factory):
    """The exit code and the output of each command and call."""
    folder = tmp_path_factory.mktemp("small")
    shutil.copytree(run.path, folder / "run")
    shutil.copytree(SPECS, folder / "specs")
    _write_tables(folder)
    packages = (metadata.distribution(pin.split("==")[0]) for pin in pinned_requirements())
    allowed = {file.parts[0].split(".")[0] for package in packages for file in package.files}
    work = [
        ["specnet", *allowed],
        [*WORKING, *REFUSED, *NEED_PANDAS],
        [*WORKING_CALLS, *REFUSED_CALLS, *NEED_PANDAS_CALLS],
    ]
    command = [sys.executable, "-c", _SMALL]
    return json.loads(subprocess.check_output(command, input=json.dumps(work).encode(), cwd=folder))


def _write_tables(folder):
    rows = houses(40, seed=1).drop(columns="id")
    dates = pd.to_datetime(rows.listed).dt.as_unit("ns")
    for ending in ("csv", "csv.gz"):
        rows.to_csv(folder / f"rows.{ending}", index=False)
    for ending in ("xlsx", "ods"):
        rows.to_excel(folder / f"rows.{ending}", index=False)
    rows.to_json(folder / "rows.json", orient="records")
    rows.assign(listed=dates).to_parquet(folder / "rows.parquet")
    rows.assign(listed=dates.dt.tz_localize("UTC")).to_parquet(folder / "zoned.parquet")
    rows.assign(listed=dates.dt.to_period("D")).to_parquet(folder / "periods.parquet")
    rows.to_feather(folder / "rows.feather")
    pyreadstat.write_sav(rows, folder / "rows.sav")
    pyreadstat.write_dta(rows, folder / "rows.dta")
    kinds = ("string" if name in ("town", "listed", "sold") else "numeric" for name in rows)
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(rows, kinds, strict=True))
    data = rows.to_csv(index=False, header=False)
    (folder / "rows.arff").write_text(f"@relation rows\n{header}@data\n{data}")


@pytest.mark.parametrize("route", [*WORKING, *WORKING_CALLS])
def test_using_a_run_needs_only_the_small_installs_packages(small, route):
    assert small[route][0] == 0, small[route][1]


@pytest.mark.parametrize("route", [*REFUSED, *REFUSED_CALLS])
def test_the_rest_says_what_to_install_before_any_work(small, route):
    code, output = small[route]
    assert code == 1 and "pip install /path/to/specnet" in " ".join(output.split())


@pytest.mark.parametrize("route", [*NEED_PANDAS, *NEED_PANDAS_CALLS])
def test_what_lacks_only_pandas_asks_for_it(small, route):
    code, output = small[route]
    assert code == 1 and "pip install pandas" in " ".join(output.split()) and "P001" not in output


def test_the_hook_builds_the_small_wheel_and_the_export_makes_the_same_one():
    hook = (ROOT / ".pre-commit-hooks.yaml").read_text()
    [setting] = re.findall(r"--config-settings=[^,]+", hook)
    options = ["--quiet", "--no-deps", "--no-build-isolation", setting]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *options, ROOT], check=True)
    [path] = Path().glob("specnet_predict-*.whl")
    Path("made.zip").write_bytes(wheel())
    (built_code, built_needs), (made_code, made_needs) = _contents(path), _contents("made.zip")
    assert made_code == {name for name in built_code if "datasets/files/" not in name}
    assert {"onnxruntime", "fastapi"} <= made_needs <= built_needs
    assert not {"tensorflow", "scipy", "pandas"} & built_needs


def _contents(path):
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        fields = message_from_bytes(archive.read(next(x for x in names if x.endswith("/METADATA"))))
    needs = {Requirement(one).name for one in fields.get_all("Requires-Dist")}
    return {name for name in names if name.startswith("specnet/")}, needs


def test_no_plugin_brings_the_full_install():
    projects = [tomllib.loads(path.read_text()) for path in ROOT.glob("plugins/*/pyproject.toml")]
    needs = {Requirement(x).name for one in projects for x in one["project"]["dependencies"]}
    assert "sqlalchemy" in needs and "specnet" not in needs
