"""The verdict claims nothing that the rows do not show, and reports are safe to send."""

import re
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from helpers import ROOT, dense, houses, invoke, price_spec, saved, stack

import specnet

RANDOM = np.random.default_rng(0)
FORMATS = ("html", "markdown", "json")


def rendered(run):
    return "".join(Path(run.report(format)).read_text() for format in FORMATS)


def test_the_verdict_and_the_baselines_leave_out_duplicates_of_learned_rows(tmp_path):
    fresh = houses(25, seed=1)
    frame = pd.concat([houses(), houses()[:15], fresh]).assign(part=["train"] * 200 + ["test"] * 40)
    spec = saved(tmp_path, price_spec(split={"method": "column", "by": "part"}), frame)
    shown, run = invoke("train", spec, "-o", "run").stdout, specnet.load("run")
    assert run.findings.verdicts[0].score == pytest.approx(run.evaluate(fresh)["price"]["rmse"])
    assert run.findings.baselines[0].metrics["mae"] == pytest.approx(
        (fresh.price - houses().price.mean()).abs().mean()
    )
    for text in (shown, *(Path(run.report(format)).read_text() for format in FORMATS)):
        assert "On 25 test rows" in text
        assert "leaves out 15 test rows with a duplicate" in text


def test_without_test_rows_there_is_one_validation_figure():
    run = specnet.train(price_spec(model={"preset": "fast"}, split={"test": 0}), houses())
    [verdict] = run.findings.verdicts
    assert verdict.score == pytest.approx(run.metrics["validation"]["price"]["rmse"])
    assert 8 < run.findings.baselines[1].metrics["rmse"] < 13  # The noise is 10.
    assert "the blend predicts" in verdict.headline
    assert sum(round(100 * one.share) for one in run.findings.blend) == 100


def test_training_rows_give_no_claim():
    run = specnet.train(price_spec(split={"test": 0, "validation": 0}), houses())
    [verdict] = run.findings.verdicts
    assert (run.findings.baselines, verdict.beats_baselines, verdict.low) == ([], False, None)
    assert "says nothing about new ones" in verdict.headline
    assert "beat" not in verdict.comparison


def lopsided(shares, rows=3000):
    """`x` is a noisy copy of the class."""
    y = RANDOM.choice(len(shares), rows, p=shares)
    return pd.DataFrame({"x": y + RANDOM.normal(size=rows), "y": np.array(list("abc"))[y]})


@pytest.mark.parametrize(
    ("shares", "model"),
    [
        ([0.8, 0.2], stack(dense(1, "sigmoid"))),
        ([0.7, 0.2, 0.1], stack(dense(3, "softmax"))),
        ([0.8, 0.2], {"preset": "fast"}),
    ],
    ids=["two classes", "three classes", "auto"],
)
def test_class_weights_move_the_decisions_and_not_the_probabilities(shares, model):
    frame, train = lopsided(shares), {"class_weight": "balanced", "epochs": 20}
    train |= {"optimizer": {"learning_rate": 0.02}} if "layers" in model else {}
    spec = {"columns": {"y": {"role": "target"}}, "model": model, "train": train}
    run = specnet.train(spec, frame)
    answers = run.predict(frame)
    assert answers.filter(like="prob").mean().tolist() == pytest.approx(shares, abs=0.025)
    raw = np.asarray(run.keras_model()(run.encode(frame)))
    asked = raw.argmax(axis=1) if len(shares) > 2 else 1 * (raw[:, 0] >= 0.5)
    assert (answers.y_pred == np.array(list("abc"))[asked]).mean() > 0.999
    session = onnxruntime.InferenceSession(run.export("model.onnx"))
    labels, probabilities = session.run(["y_pred", "y_prob"], {"x": frame.x.to_numpy()})
    assert list(labels) == list(answers.y_pred)
    assert probabilities == pytest.approx(answers.filter(like="prob").to_numpy(), abs=1e-5)


def test_a_rare_class_leads_with_what_was_caught():
    spec = {"columns": {"y": {"role": "target"}}, "model": stack(dense(1, "sigmoid"))}
    run = specnet.train(spec | {"train": {"epochs": 1}}, lopsided([0.98, 0.02]))
    table = pd.read_csv(run.path / "predictions.csv")
    is_rare, is_flagged = table.y == "b", table.y_pred == "b"
    assert (
        f'catches {sum(is_rare & is_flagged)} of the {sum(is_rare)} where "y" is "b", and raises '
        f"{sum(~is_rare & is_flagged)} false alarm"
    ) in run.findings.verdicts[0].headline


@pytest.mark.parametrize("rows", [False, True])
def test_no_format_holds_an_id_a_raw_row_a_text_cell_or_a_folder_unless_asked(tmp_path, rows):
    frame = houses().assign(
        id=[f"case-{n:03}" for n in range(200)],
        contact=[f"user{n % 20}@example.org" for n in range(200)],
        note=["Seen by Dr Quill", "seen by dr quill", *(f"remark {n % 70}" for n in range(198))],
        AccountId=RANDOM.permutation(200) + 7_310_000,
        area=houses().area + 0.0123,
    )
    (folder := tmp_path / "merger_plans").mkdir()
    spec = saved(folder, price_spec(model=stack(dense(1)), report={"rows": rows}), frame)
    table = folder / "table.csv"
    table.write_text("Clients of Quill and Sons\n" + table.read_text())
    run = specnet.train(spec, output="run")
    text = rendered(run) + (run.path / "findings.json").read_text()
    secrets = ["case-0", "@example.org", "Quill", "remark", "7310", "merger_plans", "138.3123"]
    assert [
        bool(re.search(f"(?<![.0-9a-f]){secret}|{secret}(?<=[a-z])", text)) for secret in secrets
    ] == [rows] * 7
    assert "Bath" in text
    for worst in run.findings.verdicts[0].worst:
        line = table.read_text().splitlines()[int(worst["place"].removeprefix("line ")) - 1]
        assert f",{worst['price']}" in line
    assert specnet.validate(run.path / "spec.toml", use_data=False) == []
    assert "merger_plans" in (run.path / "spec.toml").read_text()


def test_a_yes_or_no_names_nobody_whatever_its_column_is_called():
    frame = houses().assign(phone_service=houses().sold, last_name=houses().town)
    run = specnet.train(price_spec(), frame)
    assert [one.name for one in run.findings.columns if one.is_private] == ["last_name"]


def test_a_run_that_stored_its_rows_is_rendered_without_them():
    run = specnet.load(shutil.copytree(ROOT / "tests/runs/stored/format-1-written", "copy"))
    assert run.findings.data.first_rows[0]["listed"] == "2022-01-21"
    assert "2022-01-21" not in rendered(run)
