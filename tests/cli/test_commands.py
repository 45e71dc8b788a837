import json
import os
import pty
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    ROOT,
    SPECS,
    command_line,
    houses,
    invoke,
    invoke_json,
    modules_loaded_by,
    price_spec,
    saved,
)

import specnet


def test_train_plan_and_inspect_print_the_promised_keys(tmp_path):
    spec = saved(tmp_path, price_spec())
    planned, trained = invoke_json("plan", spec), invoke_json("train", spec, "-o", "out")
    assert planned["rows"] == trained["rows"] == {"train": 128, "validation": 32, "test": 40}
    assert (trained["parameters"], trained["epochs"], trained["run"]) == (10 * 8 + 8 + 9, 3, "out")
    assert list(trained["metrics"]["test"]["price"]) == ["loss", "rmse", "mae", "r2"]
    assert 0 < trained["seconds"]["fit"] < trained["seconds"]["total"]
    columns = {one["name"]: one for one in invoke_json("inspect", "table.csv")["columns"]}
    assert (columns["area"]["mean"], columns["listed"]["min"]) == (
        pytest.approx(houses().area.mean()),
        houses().listed.min(),
    )
    assert columns["town"]["levels"] == houses().town.value_counts().to_dict()


def test_several_specs_train_as_they_would_alone_and_a_bad_one_stops_no_other(tmp_path):
    first, last = (saved(tmp_path, price_spec(seed=at), name=f"seed{at}") for at in (0, 1))
    bad = saved(tmp_path, price_spec({"nowhere": {"role": "id"}}), name="bad")
    result = invoke("train", first, bad, last, "-o", "all", "--json")
    assert result.exit_code == 1 and f"1 of 3 specs failed: {bad}" in result.stderr
    runs = json.loads(result.stdout)["runs"]
    assert [one.get("run") for one in runs] == [
        str(Path("all/seed0")),
        None,
        str(Path("all/seed1")),
    ]
    assert "nowhere" in runs[1]["diagnostics"][0]["message"]
    assert runs[0]["metrics"] != runs[2]["metrics"] == invoke_json("train", last)["metrics"]
    assert invoke("train", first, last).stdout.count("Report: ") == 2


@pytest.mark.parametrize(
    "rest", [["--watch"], ["--resume", "run"], ["--from", "run"], ["other/a.toml", "-o", "all"]]
)
def test_several_specs_are_refused_where_they_could_be_confused(rest):
    assert invoke("train", "a.toml", "b.toml", *rest).exit_code == 2


def test_the_terminal_says_when_a_baseline_wins_and_where_the_report_is(tmp_path):
    output = invoke("train", saved(tmp_path, price_spec()), "-o", "out").stdout
    assert re.search("It does not beat .*a linear model .*which did better", output)
    assert f"Report: {Path('out/report.html')}" in output


@pytest.mark.parametrize(
    "arguments",
    [
        ["plan", SPECS / "diabetes_auto.toml"],
        ["inspect", SPECS / "wine.toml"],
        ["datasets"],
        ["plugins"],
        ["rule"],
        ["rule", "target-leak"],
    ],
    ids=str,
)
def test_look_ups_print_for_people_and_for_programs(arguments):
    assert len(invoke(*arguments).stdout.splitlines()) > 3
    assert invoke_json(*arguments)


def test_a_terminal_gets_a_progress_bar(run):
    houses().to_csv("new.csv", index=False)
    screen, terminal = pty.openpty()
    subprocess.run(
        command_line("predict", run.path, "new.csv", "-o", "out.csv"),
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    assert b"Predicting" in os.read(screen, 10_000)


def test_cells_cannot_steer_the_terminal():
    pd.DataFrame({"[red]a\x1b[2J": ["\x1b]0;x\x07", "b"], "n": [1, 2]}).to_csv("t.csv", index=False)
    output = invoke("inspect", "t.csv").stdout
    assert r"[red]a\x1b[2J" in output
    assert "\x1b" not in output


def test_validate_has_four_formats_and_strict_fails_on_warnings(tmp_path):
    spec = saved(tmp_path, price_spec(split={"test": 0})).name
    assert (invoke("validate", spec).exit_code, invoke("validate", "--strict", spec).exit_code) == (
        0,
        1,
    )
    [found] = json.loads(invoke("validate", spec, "--format", "json").stdout)["diagnostics"]
    assert list(found) == ["code", "severity", "message", "help", "file", "line", "column"]
    assert invoke("validate", spec, "--format", "concise").stdout.startswith(
        f"{spec}:{found['line']}:8: warning[W015]"
    )
    assert invoke("validate", spec, "--format", "github").stdout.startswith(
        f"::warning title=W015,file={spec},line={found['line']},col=8::"
    )
    assert "warning[W015]" in invoke("train", spec).stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["train", "absent.toml"], 1),
        (["predict", "absent", "x.csv"], 1),
        (["train"], 2),
        (["predict", "run"], 2),
        (["rule", "X1"], 2),
    ],
)
def test_exit_codes(arguments, status):
    result = invoke(*arguments)
    assert (result.exit_code, result.stdout, "Traceback" in result.stderr) == (status, "", False)


@pytest.mark.parametrize(
    "arguments", [["--help"], ["validate", "--no-data", SPECS]], ids=["help", "no data"]
)
def test_quick_commands_import_nothing_heavy(arguments):
    status, modules = modules_loaded_by(*arguments)
    assert (status, "click" in modules, modules & {"pandas", "numpy", "pyarrow", "tensorflow"}) == (
        0,
        True,
        set(),
    )


@pytest.mark.parametrize("command", ["validate", "inspect", "train", "predict"])
def test_a_csv_file_loads_nothing_for_other_formats_or_downloads(run, tmp_path, command):
    spec = saved(tmp_path, price_spec())
    arguments = [run.path, "table.csv", "-o", "out.csv"] if command == "predict" else [spec]
    status, modules = modules_loaded_by(command, *arguments)
    unneeded = {"python_calamine", "xlsxwriter", "pyreadstat", "arff"}
    if command != "train":  # TensorFlow imports these itself.
        unneeded |= {"requests", "urllib3"}
    assert (status, modules & unneeded, "tensorflow" in modules) == (0, set(), command == "train")


def test_a_bad_table_is_refused_before_tensorflow_loads(tmp_path):
    status, modules = modules_loaded_by(
        "train", saved(tmp_path, price_spec(), houses().assign(price=1))
    )
    assert (status, "tensorflow" in modules, Path("runs").exists()) == (1, False, False)


def test_importing_specnet_loads_nothing_and_every_public_name_exists():
    code = (
        "import sys; before = set(sys.modules); import specnet; print(*set(sys.modules) - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["specnet"]
    assert all(getattr(specnet, name) for name in specnet.__all__)


def test_a_missing_extra_names_the_command_that_installs_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert 'pip install ".[serve]"' in invoke("serve", run.path).stderr


def test_the_shell_completes_commands():
    variables = {
        "_SPECNET_COMPLETE": "bash_complete",
        "COMP_WORDS": "specnet va",
        "COMP_CWORD": "1",
    }
    assert (
        subprocess.check_output(command_line(), env=os.environ | variables, text=True).strip()
        == "plain,validate"
    )


def test_the_pre_commit_hooks_command_checks_the_files_it_is_given():
    hook = dict(
        line.strip(" -").split(": ", 1)
        for line in (ROOT / ".pre-commit-hooks.yaml").read_text().splitlines()
    )
    Path("bad.toml").write_text("[trian]")
    assert [
        invoke(*hook["entry"].split()[1:], path).exit_code
        for path in (SPECS / "wine.toml", "bad.toml")
    ] == [0, 1]


@pytest.mark.parametrize("model", ["auto", "sequential"])
def test_init_writes_a_spec_for_a_messy_table_that_validates_cleanly(model):
    frame = houses().assign(
        listed=pd.date_range("2001-01-01", periods=200, freq="MS").strftime("%d/%m/%Y"),
        taxed=lambda f: f.price * 1.2,
        notes=[f"a long remark on house number {n}" for n in range(200)],
        area=lambda f: f.area.mask(f.index % 20 == 0, -999),
        rooms=lambda f: f.rooms.astype(object).mask(f.index == 5, "many"),
        town=lambda f: f.town.replace("Ayr", "Köln Süd"),
    )
    Path("homes.csv").write_text(
        "Homes for sale\n\n" + frame.to_csv(index=False, sep=";", decimal=","), "cp1252"
    )
    result = invoke("init", "homes.csv", "--target", "PRICE", "--target", "sold", "--model", model)
    text = Path("homes.toml").read_text()
    written = tomllib.loads(text)
    assert written["data"] == {
        "path": "homes.csv",
        "text_encoding": "windows-1252",
        "separator": ";",
        "skip_rows": 2,
        "decimal": ",",
    }
    assert written["columns"] == {
        "price": {"role": "target"},
        "sold": {"role": "target"},
        "id": {"role": "id"},
        "taxed": {"role": "ignore"},
        "notes": {"role": "ignore"},
        "area": {"missing_values": [-999]},
        "rooms": {"missing_values": ["many"]},
        "listed": {"format": "%d/%m/%Y"},
    }
    assert "# Suspected leak" in text
    assert "ambiguous" in result.stderr
    assert json.loads(Path(text.split()[1]).read_text())["title"] == "specnet spec"
    assert specnet.validate("homes.toml") == []
    assert invoke("init", "homes.csv", "--target", "area").exit_code == 1
    assert Path("homes.toml").read_text() == text


def test_init_then_train_works_on_six_rows():
    Path("lemonade.csv").write_text(
        "온도,판매량\n" + "".join(f"{n}, {2 * n}\n" for n in range(20, 26))
    )
    invoke("init", "lemonade.csv", "-t", "판매량")
    assert np.isfinite(specnet.train("lemonade.toml").predict({"온도": 22})["판매량_pred"])


def test_export_goes_by_the_extension_and_compare_takes_a_list(run):
    refused = invoke("export", run.path, "-o", "m.txt")
    assert (refused.exit_code, Path("m.txt").exists()) == (1, False)
    assert run.export("m.keras").read_bytes() == run.file("model.keras").read_bytes()
    assert specnet.compare([run, run.path]) == specnet.compare(run, run)


def test_names_say_which_column_is_which_under_a_foreign_header(run):
    rows = houses(5)[["town", "area", "rooms", "listed"]]
    rows.to_csv("own.csv", index=False)
    rows.set_axis(["Ort", "Fläche", "Zimmer", "Datum"], axis=1).to_csv("foreign.csv", index=False)
    named = invoke_json("predict", run.path, "foreign.csv", "--names", 'town, area,"rooms",listed')
    assert named == invoke_json("predict", run.path, "own.csv")


def test_a_reading_option_is_not_silently_ignored_for_one_row(run):
    cells = ("town=Ayr", "area=1,500", "rooms=2", "listed=2021-01-01")
    arguments = ["predict", run.path, *(f"--row={cell}" for cell in cells)]
    assert "are for a file" in invoke(*arguments, "--decimal", ",").stderr
    assert "are for a file" not in invoke(*arguments).stderr
