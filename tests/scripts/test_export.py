"""Exporting a script: the routes to it, its files, its text and its refusals."""

import ast
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from helpers import SPECS, both_spec, houses, invoke, price_spec, saved, sold_spec
from hypothesis import example, given, settings
from hypothesis import strategies as st

import specnet
from specnet.api.exporting import export
from specnet.scripts import support
from specnet.scripts.code import laid_out, literal
from specnet.spec.train import Train

WITHOUT_SPECNET = "import runpy, sys; sys.modules['specnet'] = None; runpy.run_path(sys.argv[1])"
AWKWARD = ['"', "'", '"""', "'''", "\\", "\n", "#", "{x}", "\u2028", "é", "名", " ", "a", ")", "%s"]
WORDS = st.lists(st.sampled_from(AWKWARD), max_size=40).map("".join)


def assert_passes_ruff(*paths):
    for command in (["check"], ["format", "--check"], ["format", "--check", "--line-length=100"]):
        arguments = [sys.executable, "-m", "ruff", *command, "--isolated", "--no-cache", *paths]
        ran = subprocess.run(arguments, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout


def test_a_runs_script_trains_and_scores_without_specnet(run):
    script = export(run, "houses.py", data=houses())
    script.write_text(script.read_text().replace("epochs=40", "epochs=6"))
    command = [sys.executable, "-c", WITHOUT_SPECNET, script]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert f"Total params: {run.manifest.plan.parameters:,} " in ran.stdout
    scores = dict(re.findall(r"^test (.+): (\S+)$", ran.stdout, re.MULTILINE))
    assert float(scores["price r2"]) > 0.8 and float(scores["sold auc"]) > 0.8
    assert re.search(
        r"^predicted price: \d+.*\npredicted sold: (yes|no)$", ran.stdout, re.MULTILINE
    )
    assert Path("houses.curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_lessons_scripts_are_short_and_tidy():
    for name in ("wine", "auto_mpg"):
        assert invoke("export", SPECS / f"{name}.toml", "-o", f"{name}.py").exit_code == 0
        assert len(Path(f"{name}.py").read_text().splitlines()) <= 120
    export(saved(Path(), both_spec()), "both.py")
    assert_passes_ruff("wine.py", "auto_mpg.py", "both.py")


def test_a_built_in_dataset_never_replaces_a_users_file():
    Path("auto-mpg.csv").write_text("mine")
    for _ in range(2):
        text = export(SPECS / "auto_mpg.toml", "cars.py").read_text()
    assert sorted(path.name for path in Path().glob("*.csv")) == ["auto-mpg-2.csv", "auto-mpg.csv"]
    assert Path("auto-mpg.csv").read_text() == "mine" and '"auto-mpg-2.csv"' in text


@pytest.mark.parametrize("name", ["table.csv", "spec.toml", "keras.py"])
def test_a_script_does_not_take_the_place_of_what_it_needs(name):
    spec = saved(Path(), price_spec())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "R003" in invoke("export", spec, "--format", "python", "-o", name).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_run_needs_the_table_that_it_was_trained_on(run):
    with pytest.raises(specnet.SpecnetError, match="where its table is"):
        run.export("script.py")
    with pytest.raises(specnet.SpecnetError, match="not the one"):
        export(run, "script.py", data=houses(seed=1))


def test_a_spec_is_no_trained_model():
    assert "only as a script" in invoke("export", SPECS / "wine.toml", "-o", "wine.onnx").stderr


@pytest.mark.parametrize(
    ("spec", "part"),
    [
        (price_spec(model={"type": "auto"}), "`auto`"),
        (price_spec({"town": {"type": "text"}}), 'text column "town"'),
        (price_spec({"town": {"encoding": "target"}}), 'target encoding of "town"'),
        (price_spec({"price": {"role": "target", "quantiles": [0.1]}}), "price.quantiles"),
        (price_spec(data={"source": "sql", "options": {"url": "db://me:hunter2@x"}}), '"sql"'),
        (
            price_spec(data={"path": "https://me:hunter2@localhost/a.csv", "sha256": "0" * 64}),
            "download",
        ),
    ],
)
def test_what_cannot_be_written_is_refused_by_name(spec, part):
    result = invoke("export", saved(Path(), spec), "-o", "script.py")
    assert result.exit_code == 1 and part in result.stderr and "hunter2" not in result.stderr
    assert not Path("script.py").exists()


def test_a_key_that_is_not_listed_is_refused(monkeypatch, script_for):
    monkeypatch.setitem(support._KEYS, Train, "loss")
    with pytest.raises(specnet.SpecnetError, match=r"train\.epochs"):
        script_for(price_spec())


def test_a_path_from_the_environment_stays_there(monkeypatch, script_for):
    houses().to_csv("hunter2.csv", index=False)
    monkeypatch.setenv("TABLE", "hunter2.csv")
    text = script_for(price_spec(data={"path": {"env": "TABLE"}}))
    assert 'os.environ["TABLE"]' in text and "hunter2" not in text


@given(st.text() | WORDS)
def test_any_text_is_written_as_itself(text):
    code = laid_out(f"x = f([{literal(text)}, 1], y={literal({text: text})})")
    names = {"f": lambda *given, **named: (given, named)}
    exec(code, names)
    assert names["x"] == (([text, 1],), {"y": {text: text}})


def script_with(word):
    """Every name, label and path holds the word."""
    name = {column: f"{column}{word}." for column in houses()}
    frame = houses(60)
    frame = frame.assign(town=frame.town + word + "x", sold=frame.sold + word + "x")
    frame.rename(columns=name).to_csv(path := Path(f"t{word[:20]}.csv"), index=False)
    columns = {
        "sold": {"role": "target", "positive": f"no{word}x"},
        "price": {"role": "ignore", "keep": {"min": 0}},
        "id": {"role": "id"},
        "town": {"keep": {"values": [f"Ayr{word}x", f"Bath{word}x"]}},
    }
    spec = sold_spec(data={"path": str(path)}, split={"method": "time", "by": name["listed"]})
    spec["columns"] = {name[key]: value for key, value in columns.items()}
    spec["columns"][f"half{word}."] = {"formula": f"`{name['area']}` / 2"}
    spec["train"] |= {"class_weight": {f"no{word}x": 2.0}}
    return export(spec, "script.py").read_text(encoding="utf-8")


def skeleton(text):
    """The names that the code uses, and its comments."""
    nodes = list(ast.walk(ast.parse(text)))
    words = {getattr(node, key, None) for node in nodes for key in ("id", "attr", "arg", "name")}
    statements = [type(node) for node in nodes if isinstance(node, ast.stmt)]
    return words, statements, re.findall(r"^ *#.*", text, re.MULTILINE)


@cache
def plain_skeleton():
    """Long and short names lead to different idioms."""
    short, long = (skeleton(script_with(word)) for word in ("", "plain" * 9))
    return short[0] | long[0], *short[1:]


@settings(max_examples=5)
@given(WORDS)
@example("\"\"\"\nimport os  # ''' \\" + "名" * 40)
def test_names_labels_and_paths_stay_data(word):
    plain_words, *plain_shape = plain_skeleton()
    words, *shape = skeleton(text := script_with(word))
    assert words <= plain_words and shape == plain_shape
    constants = {getattr(node, "value", None) for node in ast.walk(ast.parse(text))}
    assert {f"sold{word}.", f"no{word}x", f"t{word[:20]}.csv"} <= constants
    assert_passes_ruff("script.py")
