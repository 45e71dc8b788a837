import json

import numpy as np
import pandas as pd
import pytest
from helpers import houses, invoke, invoke_json
from sklearn import metrics

import specnet

NEW = houses(300, seed=5)


def test_each_segment_is_scored_on_its_own_rows(run):
    rows = NEW.assign(agent=np.resize(["10", " 9", "9", None], len(NEW)))
    rows.loc[0, ["price", "sold"]] = None
    found, both = (
        run.evaluate(rows, by=["town", "agent"]),
        rows.join(run.predict(rows).drop(columns="id")),
    )
    assert found == run.evaluate(rows)
    values = [one.value for one in found.segments]
    assert values == ["Ayr", "Bath", "Cork", "9", "10", None]
    for one in found.segments:
        own = both[1:][both[one.column][1:].fillna("").str.strip() == (one.value or "")]
        assert one.rows == len(own)
        mae = metrics.mean_absolute_error(own.price, own.price_pred)
        auc = metrics.roc_auc_score(own.sold, own.sold_prob_yes)
        assert (one.metrics["price"]["mae"], one.metrics["sold"]["auc"]) == pytest.approx(
            (mae, auc)
        )


def test_many_numbers_are_cut_into_ranges_and_many_names_refused(run):
    found = run.evaluate(NEW.assign(n=np.arange(300)), by="n").segments
    assert [(one.value, one.rows) for one in found] == [
        (f"{start} to {start + 59}", 60) for start in range(0, 300, 60)
    ]
    many = houses(1100)
    with pytest.raises(specnet.RunError, match="1,100 different values"):
        run.evaluate(many.assign(who="n" + many.id), by="who")
    with pytest.raises(specnet.DataError, match='no column "twon"'):
        run.evaluate(NEW, by="twon")


def test_another_threshold_gives_its_precision_and_recall(run):
    truth, chosen = NEW.sold == "yes", run.predict(NEW).sold_prob_yes >= 0.2
    found = run.evaluate(NEW, threshold=0.2)["sold"]
    for name in ("accuracy", "f1", "precision", "recall"):
        assert found[name] == pytest.approx(getattr(metrics, f"{name}_score")(truth, chosen))


def test_requirements_set_the_exit_code(run):
    NEW.to_csv("new.csv", index=False)
    recall = metrics.recall_score(NEW.sold, run.predict(NEW).sold_pred, pos_label="yes")
    met = ["--require", f"recall >= {recall - 0.001}", "--require", "price.rmse<1e3"]
    assert invoke("evaluate", run.path, "new.csv", *met).exit_code == 0
    unmet = f"recall>{recall + 0.001}"
    result = invoke("evaluate", run.path, "new.csv", *met, "--require", unmet, "--json")
    assert result.exit_code == 1
    assert f'[R006]: the requirement "{unmet}" is not met' in result.stderr
    assert [one["met"] for one in json.loads(result.stdout)["requirements"]] == [True, True, False]
    with pytest.raises(specnet.RunError, match="not met"):
        run.evaluate(NEW, require=unmet)


@pytest.mark.parametrize("rows", [NEW[NEW.sold == "yes"], NEW.drop(columns="sold")])
def test_a_score_that_is_undefined_meets_no_requirement(run, rows):
    with pytest.raises(specnet.RunError, match="undefined on these rows"):
        run.evaluate(rows, require="auc>=0")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("loss<1", r'could be about "price" or "sold"[\s\S]*"price.loss<1"'),
        ("auc", "cannot be read"),
        ("auc=0.8", "cannot be read"),
        ("aucc>0.8", 'did you mean "auc"'),
        ("price.auc>0.8", 'no metric of "price"'),
        ("prize.rmse<8", 'did you mean "price"'),
    ],
)
def test_a_wrong_requirement_is_refused_before_any_row_is_read(run, text, said):
    with pytest.raises(specnet.RunError, match=said):
        run.evaluate("absent.csv", require=text)


def test_the_saved_scores_stand_beside_the_new_ones(run):
    NEW.to_csv("new.csv", index=False)
    document = invoke_json("evaluate", run.path, "new.csv", "--by", "town")
    test = pd.read_csv(run.path / "predictions.csv")
    saved = document["saved"]
    rmse = metrics.root_mean_squared_error(test.price, test.price_pred)
    assert saved["test"]["price"]["rmse"] == pytest.approx(rmse)
    assert set(saved) == {"test", *(one.name for one in run.findings.baselines)}
    assert (document["metrics"], document["rows"]) == (run.evaluate("new.csv"), 300)
    shown = invoke("evaluate", run.path, "new.csv", "--by", "town").stdout
    assert all(words in shown for words in ("saved: test", "saved: linear", "town = Bath"))
