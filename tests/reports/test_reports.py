import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import dense, houses, price_spec, sold_spec, stack
from markdown_it import MarkdownIt
from sklearn.linear_model import LinearRegression

import specnet

MARKUP = '<img src=x onerror="alert(1)"> **$a$** | [x](y)'


def hostile():
    frame = houses().assign(
        sold=lambda f: f.sold.map({"yes": f"</svg>{MARKUP}", "no": "아니요" * 40})
    )
    frame = frame.rename(columns={"sold": MARKUP, "area": "면적 <script>alert(2)</script>"})
    return {
        "columns": {MARKUP: {"role": "target"}},
        "model": stack(dense(1, "sigmoid")),
        "train": {"epochs": 2},
    }, frame


def huge():
    random = np.random.default_rng(0)
    frame = (
        pd.DataFrame(random.normal(size=(500, 500)))
        .add_prefix("measurement_")
        .mask(lambda f: f > 2.5)
    )
    frame = pd.concat(
        [frame, pd.DataFrame({"y": [f"class {n % 100}" for n in range(500)]})], axis=1
    )
    return {
        "columns": {"y": {"role": "target"}},
        "model": stack(dense(100, "softmax")),
        "train": {"epochs": 2},
    }, frame


def untested():
    return price_spec(split={"test": 0, "validation": 0}), houses()


@pytest.fixture(
    scope="module",
    params=[None, hostile, huge, untested],
    ids=["two targets", "hostile", "huge", "no test rows"],
)
def report(request, run, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("specnet.evaluation.baselines._FEWEST_ROUNDS", 1)
        made = (
            specnet.train(*request.param(), output=tmp_path_factory.mktemp("run"))
            if request.param
            else run
        )
    return made.path / "report.html"


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_is_small_offline_error_free_and_fits_its_screen(browser, report, width):
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(happened))
    page.on("request", lambda request: events.append(request.url))
    page.goto(report.as_uri())
    assert events == [report.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("script, img").count() == 0
    assert page.locator("figure svg").count() >= 5
    assert report.stat().st_size < 2_000_000


def test_markup_and_other_scripts_show_as_text_in_every_format(browser):
    run, page = specnet.train(*hostile()), browser.new_page()
    page.goto(Path(run.reports["html"]).absolute().as_uri())
    assert f"Errors on {MARKUP}" in page.inner_text("body")
    assert "면적 <script>" in page.inner_text("body")
    for html in (
        MarkdownIt("commonmark").enable("table").render(Path(run.report("markdown")).read_text()),
        run._repr_html_(),
    ):
        page.set_content(html)
        assert page.locator("script, img:not([src^=data]), a").count() == 0
        assert MARKUP in page.inner_text("body")
    assert specnet.Report.model_validate_json(Path(run.report("json")).read_text()) == run.findings


def test_the_verdict_brackets_the_score_and_the_baselines_match_scikit_learn():
    frame = houses(1000)[["area", "rooms", "price"]].assign(part=["train"] * 800 + ["test"] * 200)
    spec = {
        "columns": {"price": {"role": "target"}},
        "split": {"method": "column", "by": "part"},
        "model": stack(dense(1)),
        "train": {"epochs": 1},
    }
    run, train, test = specnet.train(spec, frame), frame[:800], frame[800:]
    [verdict], rivals = run.findings.verdicts, {one.name: one for one in run.findings.baselines}
    linear = (
        LinearRegression()
        .fit(train[["area", "rooms"]], train.price)
        .predict(test[["area", "rooms"]])
    )
    assert verdict.low < verdict.score == run.metrics["test"]["price"]["rmse"] < verdict.high
    assert rivals["linear"].metrics["mae"] == pytest.approx(
        np.abs(linear - test.price).mean(), rel=1e-3
    )
    assert rivals["constant"].metrics["mae"] == pytest.approx(
        np.abs(train.price.mean() - test.price).mean()
    )
    assert (rivals["linear"].outcome, verdict.beats_baselines) == ("worse", False)
    assert "does not beat a linear model" in verdict.comparison


def test_importance_ranks_the_column_that_matters_first(run):
    ranked = [one.column for one in run.findings.importance if one.target == "price"]
    assert (ranked[0], ranked[-1]) == ("area", "listed")


def test_the_confusion_matrix_counts_the_stored_predictions(run):
    stored = pd.read_csv(run.path / "predictions.csv")
    assert (
        run.findings.verdicts[1].category.confusion
        == pd.crosstab(stored.sold, stored.sold_pred).values.tolist()
    )


def test_overfitting_is_named():
    spec = price_spec(
        model=stack(dense(64, "relu"), dense(1)),
        train={"epochs": 300, "optimizer": {"learning_rate": 0.01}},
    )
    run = specnet.train(spec, houses(60).assign(price=np.random.default_rng(0).normal(size=60)))
    assert "Overfitting: after epoch" in Path(run.reports["html"]).read_text()
    assert json.loads(Path(run.report("json")).read_text())["training"]["epochs"] == 300


@pytest.mark.parametrize(("threshold", "recall"), [(0.01, 1), ("f1", None)])
def test_baselines_share_a_given_threshold_but_not_a_tuned_one(threshold, recall):
    columns = {"sold": {"role": "target", "threshold": threshold}}
    run = specnet.train(sold_spec(columns, train={"epochs": 1, "metrics": ["recall"]}), houses())
    scores = {one.name: one.metrics for one in run.findings.baselines}
    assert (scores["constant"]["recall"], scores["linear"]["recall"]) == (recall, recall)
    assert scores["linear"]["auc"] > 0.8


def test_losses_that_both_rise_are_called_unstable():
    train = {"epochs": 4, "optimizer": {"type": "sgd", "learning_rate": 0.9}}
    run = specnet.train(price_spec(model=stack(dense(1)), train=train), houses())
    assert "Unstable: after epoch 1" in Path(run.reports["html"]).read_text()


def test_the_formula_can_be_copied_with_signed_logarithms_and_ordinals():
    columns = {"area": {"encoding": "log"}, "town": {"encoding": "ordinal"}}
    columns |= {name: {"role": "ignore"} for name in ("rooms", "listed")}
    frame = houses().eval("area = area - 99")
    run = specnet.train(price_spec(columns, model=stack(dense(1))), frame)
    formula = run.findings.verdicts[0].formula
    values = {"sign(area) × log1p(|area|)": -np.log1p(5), "town (position in its order, from 0)": 2}
    by_hand = formula.intercept + sum(formula.terms[name] * values[name] for name in formula.terms)
    answer = run.predict({"area": -5, "town": "Cork"})["price_pred"]
    assert answer == pytest.approx(by_hand, rel=1e-4)
