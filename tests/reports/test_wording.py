"""Words and figures that could mislead."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT

import specnet
from specnet.diagnostics import Diagnostic, figures
from specnet.evaluation.sentences import comparison
from specnet.records.plan import RowCounts
from specnet.records.report import Baseline
from specnet.reports import prose, tables
from specnet.reports.html import page
from specnet.reports.markdown import document
from specnet.reports.training_story import training_story

STORED = ROOT / "tests/runs/stored"


def changed(record, **fields):
    return record.model_copy(update=fields)


def text_of(html):
    return " ".join(re.sub(r"(?s)<(style|pre)>.*?</\1>|<[^>]*>", " ", html).split())


@pytest.mark.parametrize(
    ("written", "value", "right"),
    [
        (figures.percent, 0.9996, "99.96%"),
        (figures.percent, 0.0003, "0.03%"),
        (figures.percent, 1 - 1e-9, ">99.9999%"),
        (figures.percent, 0.7949, "79.5%"),
        (figures.percent, 1.0, "100%"),
        (figures.score, 0.99996, "0.99996"),
        (figures.score, 1.0, "1"),
        (figures.amount, 2015.0, "2015"),
        (figures.amount, 2_500_000.0, "2,500,000"),
        (figures.in_hundredths, [0.334, 0.333, 0.333], [0.34, 0.33, 0.33]),
        (figures.in_hundredths, [0.336, 0.337, 0.327], [0.33, 0.34, 0.33]),
    ],
)
def test_rounding_claims_no_more_than_is_so(written, value, right):
    assert written(value) == right


@pytest.mark.parametrize("render", [page, document])
def test_a_year_has_no_comma(run, render):
    columns = [changed(one, median=2015.0) for one in run.findings.columns]
    text = render(changed(run.findings, columns=columns))
    assert re.search("[> ]2015[< ]", text)
    assert "2,015" not in text


def test_a_mistake_shows_the_chance_of_the_label_that_it_names(run):
    stored = pd.read_csv(run.path / "predictions.csv").set_index("row")
    verdict = run.findings.verdicts[1]
    chances = stored.sold_prob_yes[[row["row"] for row in verdict.worst]].tolist()
    table = tables.worst(verdict)
    assert {row["sold_pred"] for row in verdict.worst} == {"yes", "no"}
    assert [row["sold_prob_yes"] for row in verdict.worst] == pytest.approx(chances)
    assert table.headings == ["place", "true", "predicted", "chance of yes"]
    assert [float(row[-1][:-1]) / 100 for row in table.rows] == pytest.approx(chances, abs=1e-3)


def baselines(**outcomes):
    scores = {"constant": 9.0, "linear": 5.0, "boosted trees": 4.0}
    return [
        Baseline(name=name, target="price", description="", metrics={"rmse": score}, outcome=one)
        for (name, score), one in zip(scores.items(), outcomes.values(), strict=True)
    ]


@pytest.mark.parametrize(
    ("linear", "trees", "end"),
    [
        ("unclear", "unclear", "On this evidence, a simpler model would do: a linear model."),
        ("worse", "worse", "A simpler model would do better: boosted trees."),
        ("better", "better", "a linear model (5) and boosted trees (4)."),
    ],
)
def test_the_verdict_says_outright_when_a_simpler_model_would_do(linear, trees, end):
    rivals = baselines(constant="better", linear=linear, trees=trees)
    assert comparison(rivals, "rmse").endswith(end)


def test_a_baseline_that_lost_is_called_worse(run):
    rivals = baselines(constant="better", linear="unclear", trees="worse")
    verdict = changed(run.findings.verdicts[0], metrics={"rmse": 4.5})
    text = text_of(page(changed(run.findings, verdicts=[verdict], baselines=rivals)))
    assert "boosted trees better 4 linear within the noise 5 constant worse 9" in text


@pytest.mark.parametrize(
    ("training", "validation", "said"),
    [
        ([0.58, 0.42, 0.40, 0.36], [0.45, 0.42, 0.43, 0.435], "Overfitting: after epoch 2"),
        ([9, 6.2, 6.1, 6.15], [12, 8.4, 8.5, 10.3], "rose from 8.4 to 10.3"),
        ([9, 5, 3, 1], [9, 6, 5.5, 5.4], "apart: validation loss ended at its lowest, but at 5.4"),
        ([9, 5, 5, 4.95], [9, 5, 5.2, 5.14], "No sign of overfitting: .* within 3% of its lowest"),
        ([9, 7, 6, 5], [9, 7, 6, 5.2], "No sign of overfitting: .* at its lowest"),
    ],
)
def test_the_story_agrees_with_the_ends_of_the_curves(run, training, validation, said):
    history = [
        {"epoch": epoch, "loss": loss, "val_loss": other}
        for epoch, (loss, other) in enumerate(zip(training, validation, strict=True), 1)
    ]
    assert re.search(said, training_story(changed(run.findings, history=history))[-1])


def test_counts_and_times_that_differ_between_places_are_explained(run):
    data = changed(
        run.findings.data,
        parts=RowCounts(train=120, validation=40, test=40),
        pooled=RowCounts(train=160, validation=80, test=40),
    )
    judging = changed(run.findings.judging, rows=35, duplicates=5)
    text = text_of(page(changed(run.findings, members=2, data=data, judging=judging)))
    assert "each of 2 networks about 120 training rows" in text
    assert "in all they learned from 160 rows and were validated on 80" in text
    assert "rest on 35 of the test rows" in text
    assert f"Fitting took {run.findings.training.seconds:.1f} s; the time that" in text


@pytest.mark.parametrize("render", [page, document])
def test_a_report_uses_its_readers_words(run, render):
    warning = Diagnostic(
        code="W001", severity="warning", message='"x" has 9 levels', help="fill the gaps"
    )
    data = changed(run.findings.data, left_out={'with a gap in "x"': 3})
    layers = run.findings.layers[:1]  # Another is named "levels", as it is in the saved model.
    text = text_of(render(changed(run.findings, diagnostics=[warning], data=data, layers=layers)))
    assert "has 9 categories. Help: fill the missing values" in text
    assert not re.findall(r"(?i)\b(?:gap|level|twin)s?\b", text)
    assert prose.plain('a gap in "sea level"') == 'a missing value in "sea level"'


@pytest.mark.parametrize("name", ["format-1-auto", "format-1-written", "format-2-auto"])
def test_a_stored_run_renders_in_every_format(name):
    run = specnet.load(shutil.copytree(STORED / name, "copy"))
    html, markdown, json = (Path(run.report(x)).read_text() for x in ("html", "markdown", "json"))
    for verdict in run.findings.verdicts:
        assert f"Errors on {verdict.target}" in html
        assert f"## {verdict.target}" in markdown
        assert f"{verdict.target}_prob" not in html
    assert specnet.Report.model_validate_json(json).metrics == run.metrics
