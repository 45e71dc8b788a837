"""The `target` encoding, and through it the fitting of any encoding out of fold."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from helpers import codes, compiled, dense, stack
from sklearn.preprocessing import TargetEncoder

import specnet
from specnet.pipeline.examples import encode_examples

RANDOM = np.random.default_rng(0)
SHOP, DAY = RANDOM.integers(0, 60, 1200), RANDOM.integers(0, 3, 1200)
EFFECT = RANDOM.normal(0, 2, (60, 3))
FRAME = pd.DataFrame(
    {
        "shop": [f"s{n}" for n in SHOP],
        "day": np.array(["mon", "tue", "wed"])[DAY],
        "y": EFFECT[SHOP, 0] + RANDOM.normal(size=1200),
    }
)


def spec(model=None, **options):
    columns = {"y": {"role": "target"}, "shop": {"encoding": {"type": "target", **options}}}
    train = {"epochs": 30, "optimizer": {"learning_rate": 0.02}}
    return {"columns": columns, "model": model or stack(dense(1)), "train": train}


def learned_by_member(frame, model):
    """Each member's rows, and the learned input of all the non-test rows as it sees them."""
    made = compiled(spec(model) | {"split": {"method": "random"}}, frame)
    plan, examples = encode_examples(made)
    spans = [plan.input_spans[member.own_inputs["learned"]] for member in plan.members]
    return made.prepared.parts, [examples.inputs[:, span] for span in spans]


def test_it_gives_scikit_learns_means_in_standard_deviations():
    parts = compiled(spec(smoothing=7.0), FRAME).prepared.parts
    run, learned = specnet.train(spec(smoothing=7.0), FRAME), FRAME.iloc[parts.train]
    asked = pd.concat([FRAME[:50], FRAME[:1].assign(shop="new")])
    means = TargetEncoder(smooth=7).fit(learned[["shop"]], learned.y).transform(asked[["shop"]])
    expected = (means - learned.y.mean()) / learned.y.std(ddof=0)
    np.testing.assert_allclose(run.encode(asked)["learned"], expected, atol=1e-5)


@pytest.mark.parametrize("model", [stack(dense(1)), {"members": 3}], ids=["written", "auto"])
def test_no_row_sees_its_own_answer_and_no_member_sees_its_validation_answers(model):
    parts, before = learned_by_member(FRAME, model)
    for at, fold in enumerate(parts.folds):
        swapped = FRAME.copy()  # Exchanging answers leaves the target's scaling as it was.
        for rows in (parts.test, parts.fitting[fold.validation]):
            swapped.loc[rows, "y"] = FRAME.y[rows].to_numpy()[::-1]
        np.testing.assert_allclose(learned_by_member(swapped, model)[1][at], before[at], atol=1e-6)
    row = parts.folds[0].train[0]
    moved = FRAME.assign(y=FRAME.y + 3 * (FRAME.index == parts.fitting[row]))
    change = np.abs(learned_by_member(moved, model)[1][0] - before[0])[:, 0]
    assert change[row] < 1e-6 < 0.01 < change.max()


def test_a_level_for_each_row_teaches_nothing():
    frame = FRAME.assign(shop=[f"s{n}" for n in range(1200)])
    parts, [vectors] = learned_by_member(frame, stack(dense(1)))
    assert not vectors[parts.folds[0].train].any()


@pytest.mark.parametrize("kind", ["number", "classes", "auto"])
def test_combinations_reach_every_route(kind):
    frame = FRAME.assign(y=EFFECT[SHOP, DAY] + RANDOM.normal(0, 0.3, 1200))
    frame.loc[:30, "shop"] = None
    model = {"number": None, "classes": stack(dense(3, "softmax")), "auto": {"members": 2}}[kind]
    frame = frame.assign(y=pd.qcut(frame.y, 3, list("abc"))) if kind == "classes" else frame
    run = specnet.train(spec(model, **{"with": "day"}), frame)
    scores = run.metrics["test"]["y"]
    assert scores.get("r2", scores.get("accuracy")) > 0.7
    assert {one.column for one in run.findings.importance if one.increase > 0.2} == {"shop", "day"}
    rows = pd.concat([frame[25:45], frame[:1].assign(shop="new")]).drop(columns="y").fillna("")
    name = "y_prob" if kind == "classes" else "y_pred"
    answers = specnet.load(run.path).predict(rows).filter(like=name).to_numpy()
    session = onnxruntime.InferenceSession(run.export("model.onnx"))
    [exported] = session.run([name], {column: rows[column].to_numpy(object) for column in rows})
    np.testing.assert_allclose(exported.reshape(answers.shape), answers, atol=1e-4)
    encoded = run.encode(rows)
    matrix = np.hstack(list(encoded.values())).astype(np.float32)
    np.testing.assert_allclose(
        run.keras_model()(encoded),
        run.scorer.predictor.forward(matrix)[:, : answers.shape[1]],
        atol=1e-4,
    )


@pytest.mark.parametrize(("partner", "code"), [("dya", "S007"), ("y", "S010")])
def test_a_partner_must_be_a_category_feature(partner, code):
    assert codes(spec(**{"with": partner}), FRAME) == [code]
