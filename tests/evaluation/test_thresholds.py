import numpy as np
import pytest
from helpers import codes, compiled, houses, sold_spec
from sklearn.metrics import confusion_matrix, precision_recall_curve, recall_score

import specnet
from specnet.encoding.targets import heads_of
from specnet.evaluation.calibration import threshold_of


def spec_with(threshold, **tables):
    return sold_spec({"sold": {"role": "target", "threshold": threshold}}, **tables)


def chosen(threshold, **tables):
    """The threshold for some noisy scores, with the truths and the corrected probabilities."""
    random = np.random.default_rng(0)
    outputs = random.uniform(0, 0.9, (300, 1)).round(2)
    truth = (random.random(300) < outputs[:, 0] * 0.7).astype(float)
    [head] = heads_of(compiled(spec_with(threshold, **tables)).plan)
    return threshold_of(head, outputs, truth), truth, head.estimate(outputs)[:, 1]


@pytest.mark.parametrize(("alarm", "miss"), [(20, 200), (3, 2), (1000, 1)])
@pytest.mark.parametrize("train", [{}, {"class_weight": "balanced"}])
def test_costs_choose_the_cheapest_threshold(alarm, miss, train):
    found, truth, chances = chosen({"false_positive": alarm, "false_negative": miss}, train=train)

    def cost(cut):
        (_, alarms), (misses, _) = confusion_matrix(truth, chances >= cut)
        return alarm * alarms + miss * misses

    assert cost(found) == min(map(cost, [*np.unique(chances), 1]))


def test_no_alarm_is_raised_where_each_would_cost_more_than_it_saves():
    [head] = heads_of(compiled(spec_with({"false_positive": 9, "false_negative": 1})).plan)
    assert 0.8 < threshold_of(head, np.array([[0.8], [0.6], [0.1]]), np.array([0.0, 1, 0])) < 1


@pytest.mark.parametrize("recall", [0.3, 0.7, 1])
def test_a_recall_is_met_with_the_fewest_alarms(recall):
    found, truth, chances = chosen({"recall": recall})
    _, recalls, cuts = precision_recall_curve(truth, chances)
    assert recall_score(truth, chances >= found) >= recall
    assert (chances >= found).sum() == (chances >= cuts[recalls[:-1] >= recall].max()).sum()


@pytest.mark.parametrize(
    ("threshold", "said"),
    [
        ({"false_positive": 1}, "both costs"),
        ({"recall": 0.5, "false_positive": 1, "false_negative": 2}, "both costs"),
        ({"recall": 70}, "less than or equal to 1"),
        ({"recal": 0.7}, 'did you mean "recall"'),
        ("f2", '"f1"'),
        (2, "1"),
    ],
)
def test_a_wrong_goal_gets_one_clear_error(threshold, said):
    [found] = specnet.validate(spec_with(threshold), houses())
    assert said in f"{found.message} {found.help}"


def test_a_goal_needs_validation_rows_of_both_labels():
    bad_split = specnet.diagnostics.errors.BAD_SPLIT.code
    assert bad_split in codes(spec_with({"recall": 0.7}, split={"validation": 0}))
    frame = houses().sort_values("listed").assign(sold=["yes", "no"] * 30 + ["no"] * 140)
    by_time = {"method": "time", "by": "listed"}
    assert bad_split in codes(spec_with({"recall": 0.7}, split=by_time), frame)
