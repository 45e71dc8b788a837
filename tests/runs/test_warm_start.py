"""`train --from`: an earlier run's encodings and weights, on new rows."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import both_spec, houses, invoke, price_spec, saved, sold_spec, weights_of

import specnet

RANDOM = {"method": "random"}
FROZEN = {"train.optimizer.learning_rate": 1e-9, "train.epochs": 1}


def held_out_rows(run):
    return set(pd.read_csv(run.path / "predictions.csv").row)


def grown(rows=200):
    return pd.concat([houses(), houses(rows, seed=1)], ignore_index=True).assign(id=None)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    spec = price_spec(split=RANDOM)
    return specnet.train(spec, houses(), output=tmp_path_factory.mktemp("first"))


@pytest.mark.parametrize("spec", [price_spec({"town": {"encoding": "target"}}), both_spec()])
def test_it_begins_with_the_runs_encodings_and_weights(spec):
    earlier = specnet.train(spec, houses())
    new = houses(seed=1).assign(area=lambda frame: frame.area * 2, town="Cork")
    later = specnet.train(spec, new, start_from=earlier.path, set=FROZEN)
    np.testing.assert_allclose(later.predict(new).price_pred, earlier.predict(new).price_pred, 1e-4)


def test_no_row_that_any_earlier_run_learned_from_is_tested_or_validated_on(first):
    spec, table = price_spec(split=RANDOM), grown()
    second = specnet.train(spec, table, start_from=first.path)
    unseen = held_out_rows(first) | set(range(200, 400))
    assert len(held_out_rows(second)) == 48 and held_out_rows(second) <= unseen
    assert second.manifest.plan.rows.validation < 0.25 * len(unseen)
    assert sum(dict(second.manifest.plan.rows).values()) == 400
    # The third never gets the first table's rows from the second's own table.
    second = specnet.train(spec, table[200:], start_from=first.path)
    third = specnet.train(spec, table[::-1], start_from=second.path)
    allowed = held_out_rows(first) | {200 + row for row in held_out_rows(second)}
    assert {399 - row for row in held_out_rows(third)} <= allowed


def test_a_group_that_was_learned_from_only_trains_even_if_the_new_rows_have_it_once():
    spec = price_spec()
    earlier = specnet.train(spec, houses().assign(id=np.arange(200) // 4))
    held_out = {row // 4 for row in held_out_rows(earlier)}
    later = specnet.train(spec, houses(100, seed=1).assign(id=range(100)), start_from=earlier.path)
    assert held_out_rows(later) and all(
        row >= 50 or row in held_out for row in held_out_rows(later)
    )


def test_by_time_only_later_rows_test_and_a_refit_has_seen_them_all():
    spec = price_spec(split={"method": "time", "by": "listed"})
    earlier = specnet.train(spec, houses(), refit=True)
    with pytest.raises(specnet.SpecnetError, match="none is left to test on"):
        specnet.train(spec, houses(seed=1).query("listed < '2022'"), start_from=earlier.path)


def test_auto_with_text_does_better_on_few_new_rows_than_afresh():
    def table(rows, seed):
        frame = houses(rows, seed).drop(columns=["sold", "id"])
        words = np.random.default_rng(seed).integers(40, size=(rows, 3))
        note = [" ".join(f"w{chr(97 + x % 26)}{chr(97 + x // 26)}" for x in row) for row in words]
        return frame.assign(note=note, price=frame.price + 40 * np.sin(words).sum(axis=1))

    spec = {"columns": {"price": {"role": "target"}}, "model": {"preset": "fast"}, "split": RANDOM}
    earlier, new, unseen = specnet.train(spec, table(1500, 0)), table(100, 1), table(500, 2)
    later = specnet.train(spec, new, start_from=earlier.path, refit=True)
    before, after = (run.evaluate(unseen)["price"]["rmse"] for run in (earlier, later))
    assert after < 1.5 * before < 40  # Without the words, the error is 50.


@pytest.mark.parametrize(
    ("table", "changes", "said"),
    [
        (houses(seed=1), {"model.layers.0.units": 9}, "model.layers.0.units was 8 and is now 9"),
        (houses(seed=1).drop(columns="rooms"), {}, 'has no column "rooms"'),
        (houses(seed=1).assign(rooms="a few"), {}, '"rooms" is a category here'),
        (houses(30_000), {"train.memory": "1MB"}, "--from needs the whole table"),
    ],
)
def test_what_the_run_cannot_take_is_refused(first, table, changes, said):
    with pytest.raises(specnet.SpecnetError, match=said):
        specnet.train(price_spec(split=RANDOM), table, start_from=first.path, set=changes)


def test_a_new_label_is_refused():
    earlier, table = specnet.train(sold_spec(), houses()), houses(seed=1)
    table.loc[:30, "sold"] = "let"
    with pytest.raises(specnet.SpecnetError, match='no output for "let"'):
        specnet.train(sold_spec(), table, start_from=earlier.path)


def test_it_resumes_only_from_the_same_run_and_needs_that_runs_checkpoints(first, tmp_path):
    spec = saved(tmp_path, price_spec(split=RANDOM), grown())
    start, longer = ["--from", first.path], ["--set", "train.epochs=5"]
    assert invoke("train", spec, *start, "-o", "short").exit_code == 0
    assert "another --from" in invoke("train", spec, *longer, "--resume", "short").stderr
    invoke("train", spec, *start, *longer, "--resume", "short", "-o", "resumed")
    invoke("train", spec, *start, *longer, "-o", "whole")
    assert weights_of(specnet.load("resumed")) == weights_of(specnet.load("whole"))
    shutil.rmtree("whole/checkpoints")
    assert "could become test rows" in invoke("train", spec, "--from", "whole").stderr
