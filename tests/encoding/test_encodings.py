import numpy as np
import pandas as pd
import pytest
from helpers import compiled, dense, houses, price_spec, stack
from hypothesis import given
from hypothesis import strategies as st
from sklearn import preprocessing

from specnet.columns.registry import reader_for
from specnet.encoding.features import Encoder
from specnet.encoding.numbers import SCALERS, quantiles
from specnet.encoding.primitives import apply, inverse
from specnet.predict.rows import read_rows

SKEWED = np.random.default_rng(0).lognormal(size=200)


def encoded(values, new=None, **settings):
    """The encoding of `new`, or of `values` themselves, when fitted on all of `values`."""
    frame = pd.DataFrame({"x": values, "y": np.arange(len(values)) ** 2 % 7.5})
    spec = {
        "columns": {"x": settings, "y": {"role": "target"}},
        "split": {"test": 0, "validation": 0},
        "model": stack(dense(1)),
    }
    plan = compiled(spec, frame).plan
    rows, _ = read_rows(
        [reader_for(plan.features[0])],
        [{"x": value} for value in (values if new is None else new)],
    )
    return Encoder(plan.features, plan.inputs)(rows)


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("standard", preprocessing.scale),
        ("minmax", preprocessing.minmax_scale),
        ("robust", preprocessing.robust_scale),
        ("quantile", lambda x: preprocessing.quantile_transform(x, n_quantiles=200)),
        ("log", lambda x: preprocessing.scale(np.log1p(x))),
        ("none", lambda x: x),
    ],
)
def test_scalers_match_scikit_learn(name, peer):
    np.testing.assert_allclose(encoded(SKEWED, encoding=name), peer(SKEWED[:, None]), atol=1e-6)


@given(
    st.sampled_from(list(SCALERS)), st.lists(st.integers(-(10**6), 10**6), min_size=2, unique=True)
)
def test_every_scaler_can_be_undone(name, whole):
    values = np.array(whole) / 8
    steps = SCALERS[name](values)
    np.testing.assert_allclose(
        apply(inverse(steps), apply(steps, values)), values, rtol=1e-6, atol=1e-6
    )


def test_large_values_that_differ_by_one_stay_distinct():
    assert len(np.unique(encoded(1e9 + np.arange(50)))) == 50


def test_a_cycle_ends_beside_its_start():
    np.testing.assert_allclose(
        encoded([3, 12, 0, 6], encoding={"type": "cyclic", "period": 12}),
        [[1, 0], [0, 1], [0, 1], [0, -1]],
        atol=1e-6,
    )


@pytest.mark.parametrize(("step", "slots"), [("YS", 5), ("7D", 3), ("D", 5), ("5h", 7)])
def test_a_calendar_has_only_the_cycles_that_vary(step, slots):
    assert encoded(
        list(pd.date_range("2020-01-01", periods=400 if step != "YS" else 9, freq=step))
    ).shape[1] == slots - 2 * (step == "YS")


@pytest.mark.parametrize(
    ("rule", "fill"), [("median", 2), ("mean", 4), ({"type": "constant", "value": -1}, -1)]
)
def test_a_gap_is_filled_and_flagged(rule, fill):
    assert encoded([1, 2, 9, None], [None, 5], encoding="none", missing=rule).tolist() == [
        [fill, 1],
        [5, 0],
    ]


def test_a_new_gap_gets_the_training_fill_and_no_flag():
    assert encoded([1, 2, 9], [None], encoding="none").tolist() == [[2]]


def test_a_constant_column_stays_at_zero_whatever_comes_later():
    assert encoded([5, 5, 5], [5, 1e6]).tolist() == [[0], [0]]


LEVELS = ["b", "a", "c", "b", "b", "a", "d", "b"]


@pytest.mark.parametrize("drop", [None, "first"])
def test_one_hot_matches_scikit_learn(drop):
    expected = (
        preprocessing.OneHotEncoder(drop=drop).fit_transform(np.array(LEVELS)[:, None]).toarray()
    )
    assert (
        encoded(LEVELS, encoding={"type": "one_hot", "drop_first": bool(drop)}).tolist()
        == expected.tolist()
    )


def test_an_unseen_level_is_the_training_mean():
    assert encoded(LEVELS, ["z"]).tolist() == [[0.25, 0.5, 0.125, 0.125]]
    assert encoded(LEVELS, ["z"], encoding="ordinal").tolist() == [[1.125]]


@pytest.mark.parametrize("folding", [{"min_count": 2}, {"max_levels": 2}])
def test_rare_and_unseen_levels_fold_together(folding):
    assert encoded(
        LEVELS, ["a", "c", "d", "z"], encoding={"type": "one_hot", **folding}
    ).tolist() == [[1, 0, 0], *[[0, 0, 1]] * 3]
    assert encoded(
        LEVELS, ["b", "c", "d", "z"], encoding={"type": "embedding", **folding}
    ).ravel().tolist() == [1, 3, 3, 3]


def test_an_order_may_name_levels_that_training_lacks():
    assert encoded(
        ["low", "high", "low"],
        ["mid", "high"],
        encoding={"type": "ordinal", "order": ["low", "mid", "high"]},
    ).tolist() == [[1], [2]]


def test_a_categorys_gap_is_its_own_level_or_the_mode():
    assert encoded(["a", "b", "b", None], [None]).tolist() == [[0, 0, 1]]
    assert encoded(["a", "b", "b", None], [None], missing="mode").tolist() == [[0, 1]]


def test_integer_codes_are_the_same_levels_however_they_are_typed():
    assert encoded([1, 2, 1], [1.0, "2", " 2.0"], type="category").tolist() == [
        [1, 0],
        [0, 1],
        [0, 1],
    ]


def test_an_order_of_numbers_finds_levels_with_more_zeros():
    entry = {"type": "category", "encoding": {"type": "ordinal", "order": [0.5, 1.0, 1.5]}}
    frame = houses(30).assign(dose=["0.50", "1.00", "1.50"] * 10)
    plan = compiled(price_spec({"dose": entry}), frame).plan
    assert sorted(plan.features[-1].levels) == ["0.50", "1", "1.50"]


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=12))
def test_quantiles_are_numpys_to_the_last_digit(values):
    shares = [0, 0.25, 0.5, 0.75, 1]
    assert quantiles(np.array(values), shares) == list(np.quantile(values, shares))
