import datetime

import numpy as np
import pytest
from helpers import codes, compiled, houses, price_spec, sold_spec
from hypothesis import given
from hypothesis import strategies as st

from specnet.compiler.prepare.splitter import Splitter

keys = st.lists(st.integers(0, 6), min_size=2, max_size=60).map(lambda some: np.array(some, float))


def parts_of(spec, frame=None):
    parts = compiled(spec, frame).prepared.parts
    return parts.train, parts.validation, parts.test


@given(
    keys, st.sampled_from(["stratified", "group", "time"]), st.floats(0.05, 0.9), st.integers(0, 9)
)
def test_a_cut_uses_every_row_once_and_keeps_its_methods_promise(keys, method, share, seed):
    kept, held = Splitter(method, seed, keys).hold_out(np.arange(len(keys)), share, 0)
    assert sorted([*kept, *held]) == list(range(len(keys)))
    if method == "stratified":
        assert set(keys[kept]) == set(keys)
    else:
        assert not set(keys[kept]) & set(keys[held])
    if method == "time" and held.size:
        assert keys[kept].max() < keys[held].min()


@given(keys, st.sampled_from(["group", "time"]), st.integers(2, 5))
def test_folds_keep_groups_whole_and_never_train_on_the_future(keys, method, count):
    for fold in Splitter(method, 0, keys).folds(np.arange(len(keys)), count, 0):
        assert not set(keys[fold.train]) & set(keys[fold.validation])
        assert method == "group" or keys[fold.train].max() < keys[fold.validation].min()


def test_shares_are_of_all_rows_and_then_of_the_rest():
    assert [
        len(part) for part in parts_of(price_spec(split={"test": 0.25, "validation": 0.2}))
    ] == [120, 30, 50]


def test_a_category_target_is_stratified():
    is_sold = (houses().sold == "yes").to_numpy()
    for part in parts_of(sold_spec()):
        assert abs(is_sold[part].sum() - is_sold.mean() * len(part)) <= 1.5


def test_only_the_splits_own_seed_moves_test_rows():
    usual = parts_of(price_spec())[2]
    assert np.array_equal(usual, parts_of(price_spec(seed=5))[2])
    assert not np.array_equal(usual, parts_of(price_spec(split={"seed": 5}))[2])


def test_a_test_date_starts_the_test_rows():
    test = parts_of(
        price_spec(split={"method": "time", "by": "listed", "test": datetime.date(2022, 1, 1)})
    )[2]
    assert list(test) == list(np.flatnonzero(houses().listed >= "2022-01-01"))


def test_time_without_a_column_is_file_order():
    assert list(parts_of(price_spec(split={"method": "time"}))[2]) == list(range(160, 200))


def test_a_column_gives_the_parts_and_is_no_feature():
    frame = houses().assign(part=["train"] * 150 + ["Validation"] * 30 + ["test"] * 20)
    plan = compiled(price_spec(split={"method": "column", "by": "part"}), frame).plan
    assert (plan.rows.train, plan.rows.validation, plan.rows.test) == (150, 30, 20)
    assert "part" not in [feature.name for feature in plan.features]


@pytest.mark.parametrize("method", ["group", "time"])
def test_autos_folds_respect_the_method(method):
    frame = houses().assign(batch=np.arange(200) // 5)
    parts = compiled(
        price_spec(model={}, split={"method": method, "by": "batch"}), frame
    ).prepared.parts
    batch = frame.batch.to_numpy()[parts.fitting]
    assert len({tuple(fold.validation) for fold in parts.folds}) == (4 if method == "group" else 1)
    for fold in parts.folds:
        assert not set(batch[fold.train]) & set(batch[fold.validation])
        assert method == "group" or batch[fold.train].max() < batch[fold.validation].min()


@pytest.mark.parametrize(
    "split",
    [
        {"method": "time", "by": "listed", "test": datetime.date(2030, 1, 1)},
        {"method": "time", "by": "listed", "test": datetime.date(2000, 1, 1)},
        {"method": "time", "by": "town"},
        {"method": "column", "by": "town"},
        {"method": "stratified"},
    ],
)
def test_a_split_that_cannot_be_made_is_an_error(split):
    assert codes(price_spec(split=split)) == ["S017"]
