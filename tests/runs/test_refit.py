import numpy as np
import pytest
from helpers import both_spec, houses, invoke, price_spec, saved

import specnet

TRAIN = {"epochs": 30, "optimizer": {"learning_rate": 0.03}}


@pytest.mark.parametrize(
    "spec",
    [
        price_spec(train=TRAIN | {"callbacks": [{"type": "early_stopping", "patience": 5}]}),
        both_spec(),
        price_spec(model={"preset": "fast"}, train={}),
    ],
    ids=["written", "two targets", "auto"],
)
def test_a_refit_learns_the_test_rows_but_keeps_the_honest_scores(spec, tmp_path):
    """One town is among the test rows alone."""
    frame = houses(500).assign(part=lambda f: np.where(f.index < 350, "train", "test"))
    frame.loc[400:, "price"] += 300
    frame.loc[400:, "town"] = "Zug"
    path = saved(
        tmp_path, spec | {"split": {"method": "column", "by": "part", "validation": 0.2}}, frame
    )
    honest = specnet.train(path, output="honest")
    said = invoke("train", path, "--refit", "--resume", "honest", "-o", "again").stdout
    again, zug = specnet.load("again"), frame[400:]
    assert again.metrics == honest.metrics
    assert again.findings.verdicts == honest.findings.verdicts
    assert again.evaluate(zug)["price"]["mae"] < 60 < 200 < honest.evaluate(zug)["price"]["mae"]
    for text in (said, (tmp_path / "again/report.html").read_text()):
        assert "trained again on all 500 rows" in " ".join(text.split())
    widths = [
        run.predict(frame[:100], interval=0.8).eval("price_high - price_low").median()
        for run in (honest, again)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)
