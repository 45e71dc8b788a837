import numpy as np
import pandas as pd
import pytest
from helpers import compiled, houses, price_spec, sold_spec
from sklearn.datasets import make_friedman1

import specnet


def test_members_take_turns_and_their_number_follows_the_preset():
    plans = [
        compiled(price_spec(model={"preset": preset}, train={}))
        for preset in ("fast", "balanced", "best")
    ]
    assert len(plans[0].plan.members) < len(plans[1].plan.members) < len(plans[2].plan.members)
    held_out = np.concatenate([fold.validation for fold in plans[2].prepared.parts.folds])
    assert set(np.bincount(held_out)) == {0, len(plans[2].plan.networks)}


def test_what_the_spec_says_wins():
    train = {"epochs": 7, "batch_size": 5, "loss": "mae", "optimizer": "sgd"}
    plan = compiled(
        price_spec(
            {"area": {"encoding": "log"}}, model={"members": 3, "units": 9, "depth": 1}, train=train
        )
    ).plan
    assert (
        plan.epochs,
        plan.members[0].schedule.batch_size,
        plan.members[0].schedule.optimizer.type,
    ) == (
        7,
        5,
        "sgd",
    )
    assert (plan.features[0].encoding, plan.outputs[0].loss.type, len(plan.members)) == (
        "log",
        "mean_absolute_error",
        3,
    )
    assert [node.shape for node in plan.networks[0].nodes if node.layer.type == "dense"][:2] == [
        (9,),
        (1,),
    ]


def test_it_beats_boosted_trees_on_a_smooth_function_and_validates_honestly():
    x, y = make_friedman1(1500, noise=1, random_state=0)
    run = specnet.train(
        {"columns": {"y": {"role": "target"}}}, pd.DataFrame(x).add_prefix("x").assign(y=y)
    )
    assert run.findings.verdicts[0].beats_baselines
    assert run.metrics["validation"]["y"]["rmse"] > run.metrics["train"]["y"]["rmse"]


def test_thousands_of_levels_are_embedded_and_weights_count():
    random = np.random.default_rng(0)
    shop, is_junk = random.integers(2000, size=30_000), random.random(30_000) < 0.4
    frame = pd.DataFrame(
        {
            "shop": [f"s{n}" for n in shop],
            "y": np.where(is_junk, 9, shop % 5 / 2),
            "w": 1.0 - is_junk,
        }
    )
    run = specnet.train(
        {
            "columns": {"y": {"role": "target"}, "w": {"role": "weight"}},
            "model": {"preset": "fast"},
        },
        frame,
    )
    assert len(run.manifest.plan.slots) == 1
    assert run.evaluate(frame[~is_junk])["y"]["r2"] > 0.9


def test_probabilities_are_not_overconfident_on_pure_noise():
    frame = houses(2000).assign(sold=np.random.default_rng(5).choice(["yes", "no"], 2000))
    run = specnet.train(sold_spec(model={"preset": "fast"}, train={}), frame)
    assert run.metrics["test"]["sold"]["log_loss"] == pytest.approx(np.log(2), abs=0.04)


@pytest.mark.parametrize("share", [0.25, 0.4, 0.8])
def test_each_member_holds_out_the_share_that_the_spec_gives(share):
    folds = compiled(price_spec(model={}, split={"validation": share})).prepared.parts.folds
    assert [len(fold.validation) for fold in folds] == [160 * share] * 8
    assert len({tuple(fold.validation) for fold in folds}) == 4


@pytest.mark.parametrize(
    ("rows", "model", "members", "units"),
    [(200, {}, 8, 96), (6_000, {}, 4, 128), (200, {"members": 8}, 8, 128)],
)
def test_a_short_table_gets_more_and_narrower_networks(rows, model, members, units):
    plan = compiled(price_spec(model=model), houses(rows)).plan
    hidden = {node.width for node in plan.networks[0].nodes if node.name.startswith("dense")}
    assert (len(plan.members), hidden) == (members, {units})


@pytest.mark.parametrize(("preset", "rows"), [("balanced", 70), ("best", 30)])
def test_a_small_table_holds_out_enough_rows_for_intervals(preset, rows):
    spec = price_spec(model={"preset": preset})
    assert len(compiled(spec, houses(rows)).prepared.parts.validation) >= 20
