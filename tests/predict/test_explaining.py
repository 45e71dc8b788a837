import io
import itertools
import math

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, dense, houses, invoke, invoke_json, modules_loaded_by, stack

import specnet
from specnet.predict import mixing, shapley
from specnet.predict.distributions import distributions_of, synthetic_rows

NEW = houses(6, seed=1)
FEATURES = ["area", "rooms", "town", "listed"]


def fields(rows, seed=0):
    """Eight features, with gaps and a formula; the yield needs three of them at once."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 5)).round(3), columns=[*"abcde"])
    frame["soil"] = random.choice(["clay", "loam", "sand"], rows)
    frame["slope"] = random.choice(["north", "south"], rows)
    frame["crop"] = np.select(
        [frame.a * frame.b * frame.c > 0.1, frame.d > 0], ["oat", "rye"], "pea"
    )
    frame.loc[::7, "e"] = np.nan
    return frame


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    columns = {
        "crop": {"role": "target"},
        "soil": {"encoding": {"type": "target", "with": "slope"}},
        "sum": {"formula": "a + d"},
    }
    train = {"epochs": 30, "optimizer": {"learning_rate": 0.02}, "class_weight": "balanced"}
    spec = {"columns": columns, "model": stack(dense(16, "relu"), dense(3, "softmax"))}
    return specnet.train(spec | {"train": train}, fields(400), output=tmp_path_factory.mktemp("c"))


def values_of(run, frame):
    with run.open_rows(frame, None) as cells:
        return np.vstack([values for _, values in run.scorer.values(cells)])


def brute_force(run, row, head, code):
    """The definition, by the plain predictor."""
    predictor, background = run.scorer.predictor, run.scorer.explainer.shapley.background
    worth = {
        taken: head.estimate(predictor.outputs(np.where(taken, row, background)))[:, code].mean()
        for taken in itertools.product([False, True], repeat=len(row))
    }
    return [
        sum(
            (worth[*taken[:at], True, *taken[at + 1 :]] - worth[taken])
            / (len(row) * math.comb(len(row) - 1, sum(taken)))
            for taken in worth
            if not taken[at]
        )
        for at in range(len(row))
    ]


def test_few_features_get_their_exact_shapley_values(run):
    found = run.explain(NEW)
    for head in run.scorer.predictor.heads:
        code = head.target.positive if head.target.has_classes else 0
        right = [brute_force(run, row, head, code) for row in values_of(run, NEW)]
        ours = found[[f"{head.target.name}_from_{name}" for name in FEATURES]]
        np.testing.assert_allclose(ours, right, atol=1e-9)


def test_more_features_come_within_five_percent_for_the_predicted_label(crops):
    rows, [head] = fields(4, seed=1), crops.scorer.predictor.heads
    found, predicted = crops.explain(rows), crops.predict(rows)
    assert list(found.crop_pred) == list(predicted.crop_pred)
    for at, row in enumerate(values_of(crops, rows)):
        label, ours = found.crop_pred[at], found.filter(like="_from_").iloc[at]
        right = brute_force(crops, row, head, head.target.levels.index(label))
        assert np.abs(ours - right).sum() < 0.05 * np.abs(right).sum()
        chance = predicted[f"crop_prob_{label}"][at]
        assert found.crop_base[at] + ours.sum() == pytest.approx(chance, abs=1e-12)


def test_one_round_adds_up_and_is_exact_for_effects_of_two_features(crops, monkeypatch):
    def forward(encoded):
        wide = encoded.astype(float)
        chance = 0.5 + 0.01 * (wide[:, 0] * wide[:, 1] + np.sin(wide[:, 2:].T).sum(axis=0))
        return np.column_stack([chance, 0 * chance, 0 * chance])

    monkeypatch.setattr(shapley, "_FEW_FEATURES", 0)
    run, rows = specnet.load(crops.path), fields(1, seed=5)
    [head] = run.scorer.predictor.heads
    monkeypatch.setattr(run.scorer.predictor, "forward", forward)
    monkeypatch.setattr(type(head), "estimate", lambda _, outputs: outputs)
    right = brute_force(run, values_of(run, rows)[0], head, 0)
    np.testing.assert_allclose(run.explain(rows).filter(like="_from_").iloc[0], right, atol=1e-12)


def test_a_blend_is_explained_with_its_trees_and_its_linear_part():
    stored = ROOT / "tests/runs/stored"
    run, rows = specnet.load(stored / "format-2-auto"), pd.read_csv(stored / "table.csv")
    predictor, values = run.scorer.predictor, values_of(run, rows)
    found = distributions_of(predictor, values, predictor.outputs(values))
    run.scorer.explainer.distributions, head = found, predictor.heads[0]
    assert predictor.plan.parts
    ours = run.explain(rows[:1]).filter(like=f"{head.target.name}_from_").iloc[0]
    right = brute_force(run, values[0], head, 1 if head.target.is_binary else 0)
    assert np.abs(ours - right).sum() < 0.02 * np.abs(right).sum()


def test_contributions_add_up_for_each_target_even_in_odd_rows(run):
    rows = NEW.assign(town=["Zug", *NEW.town[1:]], area=[*NEW.area[1:], None]).set_axis([*"uvwxyz"])
    found, predicted = run.explain(rows, keep="rooms"), run.predict(rows)
    assert list(found)[:4] == ["id", "rooms", "price_base", "price_from_area"]
    for target, column in {"price": "price_pred", "sold": "sold_prob_yes"}.items():
        total = found.filter(regex=f"^{target}_").sum(axis=1)
        pd.testing.assert_series_equal(total, predicted[column], check_names=False, rtol=1e-12)


def test_a_row_is_explained_alike_alone_in_a_batch_and_after_loading(run, crops, monkeypatch):
    monkeypatch.setattr("specnet.predict.scoring._EXPLAINED_ROWS", 7)
    for one, rows in ((run, houses(30, seed=2)), (crops, fields(30, seed=2))):
        records, together = rows.to_dict("records"), one.explain(rows).to_dict("records")
        again = specnet.load(one.path)
        assert [again.explain(row) for row in records] == together == again.explain(records)


def test_reasons_are_the_largest_contributions_in_words(run, monkeypatch):
    monkeypatch.setattr("specnet.predict.scoring._EXPLAINED_ROWS", 2)
    rows = NEW.assign(town=[*NEW.town[1:], "Zug"], area=[None, *NEW.area[1:]])
    found, given = run.explain(rows), run.predict(rows, reasons=9)
    assert list(given.filter(like="price_reason")) == [f"price_reason_{n}" for n in (1, 2, 3, 4)]
    assert run.predict(rows.to_dict("records"), reasons=9) == given.to_dict("records")
    for at, row in rows.iterrows():
        amounts = {name: found[f"price_from_{name}"][at] for name in FEATURES}
        for rank, name in enumerate(sorted(amounts, key=lambda name: -abs(amounts[name])), 1):
            said, _, amount = given[f"price_reason_{rank}"][at].rpartition(" (")
            cell = f"{row[name]:g}" if name == "area" else row[name]
            assert said == (f"{name} is missing" if pd.isna(row[name]) else f"{name} = {cell}")
            assert amount[0] in "+-"
            assert float(amount[:-1]) == pytest.approx(amounts[name], rel=0.005)


def test_the_command_explains_files_and_single_rows_without_tensorflow(run):
    NEW.to_csv("new.csv", index=False, sep=";")
    result = invoke("explain", run.path, "new.csv", "--separator", ";")
    printed = pd.read_csv(io.StringIO(result.stdout), dtype={"id": str})
    pd.testing.assert_frame_equal(printed, run.explain(NEW), check_dtype=False)
    assert 'the probability that "sold" is "yes"' in result.stderr
    row = NEW[FEATURES].to_dict("records")[0]
    cells = [part for name in row for part in ("--row", f"{name}={row[name]}")]
    assert invoke_json("explain", run.path, *cells)["predictions"] == [run.explain(row)]
    reasons = invoke_json("predict", run.path, *cells, "--reasons", 1)["predictions"]
    assert reasons == [run.predict(row, reasons=1)]
    code, loaded = modules_loaded_by("explain", run.path, "new.csv", "-o", "why.parquet")
    assert (code, loaded & {"tensorflow", "keras", "sklearn"}) == (0, set())
    assert list(pd.read_parquet("why.parquet")) == list(run.explain(NEW[:0])) == list(printed)


def test_a_notice_points_at_the_callers_line(run):
    rows = NEW.assign(town="Zug")
    for verb, given in itertools.product(
        [run.predict, run.explain], [rows, rows.to_dict("records")]
    ):
        with pytest.warns(specnet.SpecnetWarning, match="never saw") as heard:
            verb(given)
        assert {one.filename for one in heard} == {__file__}


def test_what_cannot_be_explained_is_refused(run):
    earlier = ROOT / "tests/runs/stored"
    with pytest.raises(specnet.RunError, match="train it again"):
        specnet.load(earlier / "format-1-written").explain(earlier / "table.csv")
    with pytest.raises(specnet.RunError, match="must be a count"):
        run.predict(NEW, reasons=-1)
    with pytest.raises(specnet.RunError, match="also the name of a prediction"):
        run.explain(NEW.assign(price_base=1), keep="price_base")


def test_the_background_follows_each_column_but_holds_no_one_persons_value(crops):
    plan, predictor, rows = crops.manifest.plan, crops.scorer.predictor, fields(1000, seed=3)
    rows["a"] = np.exp(rows.a * 2)
    rows["b"] = np.where(rows.b > 0.5, rows.b * math.pi, 0)
    rows["soil"] = ["sand"] * 2 + ["clay"] * 748 + ["loam"] * 250
    values = values_of(crops, rows)
    found = distributions_of(predictor, values, predictor.outputs(values))
    names = [feature.name for feature in plan.features]
    made = pd.DataFrame(synthetic_rows(plan, found, 200), columns=names)
    assert not np.isin(found.features["a"].quantiles, rows.a).any()
    assert sorted(found.features["soil"].shares)[-2:] == [0.25, 0.748]
    assert found.features["soil"].rare == 0.002
    quartiles = [0.25, 0.5, 0.75]
    np.testing.assert_allclose(made.a.quantile(quartiles), rows.a.quantile(quartiles), rtol=0.06)
    assert (made.b == 0).mean() == pytest.approx((rows.b == 0).mean(), abs=0.01)
    assert made.e.isna().mean() == pytest.approx(1 / 7, abs=0.005)
    assert list(made.soil.value_counts(normalize=True)) == pytest.approx([0.75, 0.25], abs=0.01)
    shares = crops.predict(rows).crop_pred.value_counts(normalize=True).sort_index()
    assert found.predictions["crop"].shares == pytest.approx(list(shares))


def test_work_is_done_in_pieces_that_change_nothing(crops, monkeypatch):
    rows = fields(3, seed=4)
    whole = crops.explain(rows)
    monkeypatch.setattr(shapley, "_STEPS_AT_ONCE", 1)
    monkeypatch.setattr(mixing, "_CELLS_AT_ONCE", 1)
    pd.testing.assert_frame_equal(crops.explain(rows), whole, check_exact=True)


def test_output_columns_are_renamed_on_every_route(run):
    rename = {"id": "key", "sold_pred": "sold", "price_pred": "sold_pred"}
    wanted = run.predict(NEW).rename(columns=rename)
    pd.testing.assert_frame_equal(run.predict(NEW, rename=rename), wanted)
    assert run.predict(NEW.to_dict("records"), rename=rename) == wanted.to_dict("records")
    NEW.to_csv("new.csv", index=False)
    options = [part for pair in rename.items() for part in ("--rename", "=".join(pair))]
    printed = invoke_json("predict", run.path, "new.csv", *options)["predictions"]
    assert printed == wanted.to_dict("records")


@pytest.mark.parametrize(
    ("rename", "code", "said"),
    [
        ("price_prd=x", 1, 'did you mean "price_pred"'),
        ("price_pred=id", 1, 'more than one column the name "id"'),
        ("price_pred=", 1, "give a name"),
        ("price_pred", 2, "OLD=NEW"),
    ],
)
def test_a_wrong_renaming_writes_nothing(run, tmp_path, rename, code, said):
    NEW.to_csv("new.csv", index=False)
    result = invoke("predict", run.path, "new.csv", "--rename", rename, "-o", "out.csv")
    assert (result.exit_code, (tmp_path / "out.csv").exists()) == (code, False)
    assert said in result.stderr
