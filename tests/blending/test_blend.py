import sys

import lightgbm
import numpy as np
import onnxruntime
import pytest
from helpers import compiled, houses, invoke, price_spec, saved

import specnet
from specnet.blending.inputs import PartInputs, PartTask
from specnet.blending.jobs import fit_out_of_fold, part_job
from specnet.blending.linear import LinearPart
from specnet.blending.trees import TreesPart
from specnet.blending.weights import blend_weights
from specnet.encoding.targets import heads_of
from specnet.evaluation.baselines import BaselineTask
from specnet.onnx.graph import Graph
from specnet.records.arrays import Fold

AUTO = price_spec(model={"units": 8, "depth": 1}, train={"epochs": 5})


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("kind", ["linear", "trees"])
def test_a_stored_part_predicts_as_its_library_does(kind, classes):
    random = np.random.default_rng(classes)
    numbers, levels = random.normal(size=(400, 3)), random.integers(5, size=(400, 1))
    y = numbers[:, 0] + levels[:, 0] % 2 + random.normal(0, 0.3, 400)
    truth = y.argsort().argsort() * classes // 400 if classes else y
    fold = Fold(np.arange(300), np.arange(300, 400))
    job = PartTask(BaselineTask(numbers, levels, truth, None, classes, [fold], np.inf), 5, None)
    part = LinearPart(job, fold.train, {}, "y") if kind == "linear" else TreesPart(job, fold, 30)
    graph = Graph("b")
    scores = part.lowered(graph.input("x", np.float64, 3), graph.input("k", np.float64, 1))
    graph.output("y", scores.op("Softmax") if classes else scores, classes or 1)
    feeds = {"x": numbers[300:], "k": levels[300:].astype(float)}
    [given] = onnxruntime.InferenceSession(graph.serialized()).run(None, feeds)
    np.testing.assert_allclose(given, part.predict(fold.validation), atol=1e-5)


def test_weights_find_the_least_squares_mixture():
    random = np.random.default_rng(0)
    [head] = heads_of(compiled(price_spec()).plan)
    truth = random.normal(300, 100, 5000)
    guesses = [head.taught(truth) + random.normal(0, sd, (5000, 1)) for sd in (0.1, 0.2, 5)]
    shares = blend_weights(head, guesses, truth, np.ones(5000), np.ones(3) / 3)
    np.testing.assert_allclose(shares, [0.8, 0.2, 0], atol=0.03)  # By inverse variance.


def test_the_shares_are_shown_and_follow_the_errors(tmp_path):
    spec = saved(tmp_path, AUTO, houses(600))
    assert "The blend for price starts at" in invoke("plan", spec).stdout
    said = invoke("train", spec, "-o", "run", "--set", 'report.formats=["html", "markdown"]').stdout
    shares = {one.name: one.share for one in specnet.load("run").findings.blend}
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["linear model"] > 0.4 > shares.get("boosted trees", 0)  # The price is linear.
    share = f"{shares['linear model']:.0%}"
    assert f"{share} linear model" in " ".join(said.split())
    assert f"{share} linear model" in (tmp_path / "run/report.md").read_text()
    assert f"<td>{share}</td>" in (tmp_path / "run/report.html").read_text()


def test_a_long_tables_validation_scores_are_of_the_whole_blend(monkeypatch):
    monkeypatch.setattr("specnet.blending.inputs._MOST_ROWS", 120)
    # After one epoch the networks know little, and the linear part carries the blend.
    run = specnet.train(AUTO, houses(1_500), set={"train.epochs": 1, "train.batch_size": 1_000})
    validation, test = (run.metrics[part]["price"]["rmse"] for part in ("validation", "test"))
    assert validation == pytest.approx(test, rel=0.3)


def test_without_blend_or_under_a_written_network_there_are_only_networks(monkeypatch):
    monkeypatch.delattr(lightgbm, "train")
    run = specnet.train(AUTO, houses(), set={"model.blend": False})
    assert {one.name for one in run.findings.blend} == {"sharp networks", "fine networks"}
    assert compiled(price_spec()).plan.parts == ()


def test_levels_of_one_row_share_a_place_so_that_no_rows_answer_is_stored():
    frame = houses()
    frame.loc[:19, "town"] = [f"hamlet {at}" for at in range(20)]
    made = compiled(AUTO, frame)
    rows = made.prepared.parts.train
    places = PartInputs(made.plan, made.features(rows))(made.features(rows))[1][:, 0]
    assert (len(set(places[rows < 20])), len(set(places))) == (1, 4)


def test_a_system_without_openmp_is_told_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("import ctypes; ctypes.CDLL('libgomp.so.0')")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("lightgbm", "specnet.blending.parts", "specnet.blending.trees"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    with pytest.raises(specnet.SpecnetError, match=r"cannot load: .*libgomp") as caught:
        fit_out_of_fold(part_job(compiled(price_spec(model={}))))
    assert "brew install libomp" in caught.value.diagnostics[0].help
