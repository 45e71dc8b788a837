"""Whether new rows have moved from those of training."""

import json
import runpy
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import scipy.stats
from browsers import DESKTOP, PHONE, overflow, serious_faults, wrapped_numbers
from helpers import ROOT, dense, houses, invoke, modules_loaded_by, price_spec, stack

import specnet
from specnet.predict.drift import two_samples
from specnet.predict.drift.groups import GroupSizes, intraclass_correlation

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks/drifting.py"))
orders = BENCHMARK["orders"]
FRESH = houses(200, seed=7)
LATER = orders(200, seed=9, size=5, first_day=2000)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Every type of column, customers with five rows each, and a split by time."""
    spec = {
        "columns": {
            "spent": {"role": "target"},
            "customer": {"role": "id"},
            "month": {"formula": "month(day)"},
            "age": {"missing": "drop"},
        },
        "model": stack(dense(8, "relu"), dense(1)),
        "split": {"method": "time", "by": "day"},
        "train": {"epochs": 20},
    }
    return specnet.train(spec, orders(1500, 0, 5), output=tmp_path_factory.mktemp("shop"))


def test_fresh_rows_pass_and_a_rise_of_sixty_percent_does_not(run):
    assert run.drift(FRESH, strict=True).moved == []
    raised = FRESH.assign(area=FRESH.area * 1.6)
    found = run.drift(raised)
    assert found.moved == ["area", "price_pred", "sold_pred"]
    highest = found.columns[0].shares[-1]
    assert highest.now == pytest.approx(
        (raised.area > float(highest.label.split()[1])).mean(), 0.02
    )
    with pytest.raises(specnet.RunError, match=r'R007.*"area" has moved'):
        run.drift(raised, strict=True)


def test_later_dates_new_customers_and_gaps_that_training_dropped_are_no_drift(shop):
    assert LATER.age.isna().any()
    assert shop.drift(LATER).moved == []
    assert shop.drift(LATER.assign(day="2031-03-04")).columns[3].moved is False
    assert "groups of about 5" in shop.drift(LATER.drop(columns="customer")).notes[-1]


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("price", [None] * 60 + [*LATER.price[60:]], "missing in 30% of rows, against 0%"),
        ("region", ["mars"] * 100 + [*LATER.region[100:]], "never saw in 50%"),
        ("region", "W", '"W" in 100%'),
        ("day", "1970-01-01", "below 2022-01"),
        ("hour", "23:30", "above 19:"),
        ("remark", "ceci ne ressemble à rien", "texts differ"),
        ("remark", LATER.remark.str.replace("good", "poor"), "texts differ"),
    ],
)
def test_a_change_in_any_type_of_column_is_caught_and_put_in_words(shop, name, cells, words):
    moved = [one for one in shop.drift(LATER.assign(**{name: cells})).columns if one.moved]
    assert [one.name for one in moved] == [name]
    assert words in moved[0].change


@pytest.mark.parametrize("options", [{"refit": True}, {"set": ["split.test=0"]}])
def test_a_model_without_test_rows_of_its_own_is_watched_too(options):
    made = specnet.train(price_spec(), houses(), output="run", **options)
    found = made.drift(FRESH)
    assert found.moved == []
    assert "only large moves" in found.predictions[0].note
    assert "area" in made.drift(FRESH.assign(area=FRESH.area * 1.6)).moved


@pytest.mark.parametrize("size", [1, 10])
def test_simulated_alarms_are_rare(size):
    found = BENCHMARK["simulated"](300, 8, size, trials=60)
    assert max(found[200], found[1_000_000]) <= 0.05
    assert size > 1 or found["prices up 60%"] == 1


def test_the_tests_agree_with_scipy():
    expected = scipy.stats.chi2_contingency([[30, 270], [45, 155]], lambda_="log-likelihood")
    assert two_samples.of_shares(0.1, 0.1, 300, 0.225, 200).p_value == pytest.approx(
        expected.pvalue
    )
    before, now = np.array([100, 120, 80]), np.array([50, 70, 80])
    expected = scipy.stats.mannwhitneyu(np.repeat(range(3), before), np.repeat(range(3), now))
    found = two_samples.of_ranks(before / 300, 300, now / 200, 200)
    assert found.p_value == pytest.approx(expected.pvalue, rel=0.03)


def test_groups_are_measured():
    members, sizes = np.arange(50_000) // 10, GroupSizes()
    trait = BENCHMARK["latent"](np.random.default_rng(0), members, 0.3)
    assert intraclass_correlation(members, [trait]) == pytest.approx(0.3, abs=0.02)
    for piece in np.array_split(np.random.default_rng(0).permutation(members), 7):
        sizes.add(pa.array(piece))
    assert sizes.size == pytest.approx(10, abs=0.1)


def test_memory_does_not_grow_with_the_rows(run, monkeypatch):
    monkeypatch.setattr("specnet.io.formats.columnar.rows_per_batch", lambda width: 5000)

    def peak(rows):
        frame = FRESH.sample(rows, replace=True, random_state=0)
        tracemalloc.start()
        try:
            return run.drift(frame) and tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(100_000) < peak(10_000) + 500_000


def test_the_command_fails_only_when_strict_and_loads_no_heavy_package(run):
    FRESH.assign(rooms=9).to_csv("new.csv", index=False)
    Path("new.toml").write_text('data.path = "new.csv"')
    status, modules = modules_loaded_by("drift", run.path, "new.toml", "-o", "page.html")
    assert status == 0
    assert not modules & {"tensorflow", "keras", "sklearn", "scipy", "lightgbm", "onnx"}
    result = invoke("drift", run.path, "new.csv", "--strict", "--json")
    assert (result.exit_code, json.loads(result.stdout)["diagnostics"][0]["code"]) == (1, "R007")
    assert "error[R003]" in invoke("drift", run.path, "new.csv", "-o", "new.csv").stderr


def test_an_older_run_and_an_empty_table_are_refused(run):
    with pytest.raises(specnet.RunError, match="train it again"):
        specnet.load(ROOT / "tests/runs/stored/format-1-auto").drift(FRESH)
    with pytest.raises(specnet.DataError, match="no rows"):
        run.drift(FRESH[:0])


@pytest.mark.parametrize(("width", "media"), [(PHONE, "dark"), (DESKTOP, "light")])
def test_the_page_can_be_read_and_shows_no_new_cell(show, shop, width, media):
    shop.drift(LATER.assign(price=LATER.price * 1.6, region="Ann Example"), output="page.html")
    assert "Ann" not in Path("page.html").read_text()
    shown = show(Path("page.html").absolute().as_uri(), width, media)
    assert (overflow(shown), wrapped_numbers(shown), serious_faults(shown)) == (0, [], [])


def test_runs_are_listed_whatever_their_state(run):
    assert specnet.list_runs() == []
    for name in ("a/good", "a/torn", "b/edited"):
        shutil.copytree(run.path, f"runs/{name}")
    shutil.copytree(run.path / "checkpoints", "runs/b/begun/checkpoints")
    shutil.copytree(run.path / "checkpoints", "runs/b/tuning/search/checkpoints")
    Path("runs/a/torn/run.json").write_text("{")
    Path("runs/b/edited/model.onnx").write_text("")
    found = json.loads(invoke("runs", "--json").stdout)["runs"]
    states = {Path(one["path"]).name: one["state"] for one in found}
    unfinished = dict.fromkeys(["begun", "tuning"], "unfinished")
    assert states == {"good": "finished", "torn": "damaged", "edited": "damaged"} | unfinished
    assert found[0]["metrics"] == run.metrics["test"]
    assert "unfinished" in invoke("runs").stdout
    assert "error[R001]" in invoke("runs", "absent").stderr


def test_a_score_just_short_of_one_is_not_shown_as_one(capsys):
    from specnet.cli.terminal import show_scores

    show_scores({"test": {"sold": {"auc": 0.99998}}})
    assert "0.99998" in capsys.readouterr().out
