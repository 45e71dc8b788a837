"""With no `split.method`, rows that depend on each other stay on one side of every cut."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from helpers import codes, compiled, dense, invoke, saved, stack
from hypothesis import given
from hypothesis import strategies as st

import specnet
from specnet.compiler.prepare.splitter import Splitter

RANDOM = np.random.default_rng(0)
DAYS = pd.date_range("2021-01-01", periods=400).strftime("%Y-%m-%d")


def noise(rows, columns="a b c y"):
    names = columns.split()
    return pd.DataFrame(RANDOM.normal(size=(rows, len(names))).round(4), columns=names)


def spec(columns=None, **tables):
    return {"columns": {"y": {"role": "target"}} | (columns or {})} | tables


def shuffled(frame):
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


COPIES = shuffled(pd.concat([noise(100)] * 4))
WALK = shuffled(noise(400).assign(day=DAYS, y=RANDOM.normal(size=400).cumsum()))
VISITS = shuffled(
    noise(400).assign(
        patient_id=np.arange(400) // 5, y=lambda f: f.y + np.repeat(RANDOM.normal(size=80), 5) * 2
    )
)
STORES = noise(800).assign(
    day=np.repeat(DAYS[:100], 8),
    store=np.tile(range(8), 100),
    y=lambda f: f.y + 100 * (f.store % 5) + np.repeat(RANDOM.normal(size=100).cumsum(), 8),
)


def cuts_of(prepared):
    """Every pair of sides: the test rows, each member's fold, and cross-validation's."""
    parts = prepared.parts
    folds = [*parts.folds, *prepared.splitting.outer_folds(parts.fitting, 3)]
    inner = [(parts.fitting[fold.train], parts.fitting[fold.validation]) for fold in folds]
    return [(parts.fitting, parts.test), *inner]


@pytest.mark.parametrize(
    ("frame", "columns", "key"),
    [
        (COPIES, {}, "a"),
        (COPIES.assign(y=COPIES.y > 0), {}, "a"),
        (COPIES.assign(y=RANDOM.normal(size=400)), {}, "a"),
        (
            COPIES[["a", "y"]].pipe(lambda f: pd.concat([f, noise(99, "a y")], ignore_index=True)),
            {},
            "a",
        ),
        (VISITS, {}, "patient_id"),
        (VISITS.assign(y=VISITS.y > 1), {"patient_id": {"role": "ignore"}}, "patient_id"),
        (noise(400).assign(who=np.arange(400) // 2), {"who": {"role": "id"}}, "who"),
        (
            COPIES.assign(who=[f"p{n // 2 if n < 40 else n}" for n in range(400)]),
            {"who": {"role": "id"}},
            "a",
        ),
    ],
    ids=[
        "copies",
        "classes",
        "replicates",
        "one feature",
        "named id",
        "ignored id",
        "id by role",
        "both",
    ],
)
def test_duplicates_and_subjects_stay_whole(frame, columns, key):
    made = compiled(spec(columns), frame)
    for learned, held_out in cuts_of(made.prepared):
        assert held_out.size
        assert not set(frame[key][learned]) & set(frame[key][held_out])
    assert "patient_id" not in [feature.name for feature in made.plan.features]


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (WALK, {}),
        (WALK, {"day": {"role": "ignore"}}),
        (WALK.assign(y=WALK.day.rank() % 150 > 75), {}),
        (STORES, {}),
    ],
    ids=["walk", "ignored date", "classes", "series of unlike sizes"],
)
def test_a_target_that_follows_its_date_is_split_by_time(frame, columns):
    for learned, held_out in cuts_of(compiled(spec(columns), frame).prepared):
        assert frame.day[learned].max() < frame.day[held_out].min()


def test_rows_without_a_date_are_learned_from():
    frame = WALK.assign(day=WALK.day.mask(WALK.index < 9))
    made = compiled(spec(), frame)
    assert made.plan.split_method == "time"
    assert set(range(9)) <= set(made.prepared.parts.train)


@pytest.mark.parametrize(
    "frame",
    [
        noise(400).assign(day=DAYS),
        noise(400).assign(day=DAYS, y=lambda f: f.y + f.a + np.arange(400) / 800),
        WALK.rename(columns={"day": "birth_date"}),
        noise(400).assign(a=RANDOM.integers(0, 4, 400), b=RANDOM.integers(0, 30, 400), c=0),
        noise(400).assign(zone_id=np.arange(400) % 40),
    ],
    ids=["idle date", "weak trend", "birthday", "repeats by chance", "idle id"],
)
def test_independent_rows_are_split_as_a_written_random_split(frame):
    chosen, written = (compiled(spec(split=s), frame) for s in ({}, {"method": "random"}))
    assert np.array_equal(chosen.prepared.parts.test, written.prepared.parts.test)


@pytest.mark.parametrize(("frame", "code"), [(COPIES, "W021"), (WALK, "W022"), (VISITS, "W018")])
def test_a_written_method_wins_with_a_warning(frame, code):
    written = spec(split={"method": "random"})
    assert (codes(written, frame), codes(spec(), frame)) == ([code], [])
    plain = compiled(written, noise(400)).prepared.parts.test
    assert np.array_equal(compiled(written, frame).prepared.parts.test, plain)


@pytest.mark.parametrize(
    ("frame", "said"),
    [
        (COPIES, "300 duplicate rows"),
        (WALK, 'follows "day"'),
        (VISITS.assign(y=VISITS.y > 1), '"patient_id" repeats'),
        (noise(50), "no duplicates"),
    ],
)
def test_plan_says_why_and_init_writes_the_same_split(tmp_path, frame, said):
    path = saved(tmp_path, spec(), frame)
    assert said in invoke("plan", path).stdout
    written = specnet.init("table.csv", ["y"], "made.toml")
    assert said in written.read_text()
    assert "method" in tomllib.loads(written.read_text())["split"]
    one, other = (compiled(source, "table.csv").prepared.parts for source in (path, written))
    assert np.array_equal(one.test, other.test)
    assert np.array_equal(one.validation, other.validation)


def test_a_split_that_would_leave_one_class_to_learn_gives_way():
    frame = noise(400).assign(day=DAYS, y=np.arange(400) > 340)
    plan = compiled(spec(), frame).plan
    assert plan.split_method == "stratified"
    assert "may flatter" in plan.split_reason


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12)), min_size=2, max_size=60),
    st.floats(0.05, 0.9),
)
def test_a_stratified_cut_keeps_groups_whole_and_every_class_in_training(rows, share):
    classes, groups = np.array(rows, float).T
    kept, held = Splitter("stratified", 0, classes, groups).hold_out(np.arange(len(rows)), share, 0)
    assert sorted([*kept, *held]) == list(range(len(rows)))
    assert set(classes[kept]) == set(classes)
    assert not set(groups[kept]) & set(groups[held])


@pytest.mark.parametrize("split", [{}, {"method": "random"}, {"method": "time"}])
def test_a_stray_test_label_changes_no_task(split):
    frame = noise(200).assign(y=lambda f: 1 * (f.y > 0))
    binary = spec(split=split, model=stack(dense(1, "sigmoid")))
    row = compiled(binary, frame).prepared.parts.test[0]
    frame.loc[row, "y"] = 2
    made = compiled(binary, frame)
    assert made.plan.targets[0].levels == ("0", "1")
    assert row in made.prepared.parts.test
    assert f"1 test row, as on row {row + 1} " in made.notices()[0]


def test_a_stray_test_cell_changes_no_type():
    frame = noise(200).assign(n=RANDOM.integers(1, 9, 200).astype(str))
    clean = compiled(spec(), frame)
    row, other = clean.prepared.parts.test[:2]
    frame.loc[row, "n"] = "07"
    made = compiled(spec(), frame)
    assert made.plan == clean.plan
    assert made.prepared.table["n"].values[row] == 7
    assert f"row {row + 1} " in made.notices()[0]
    frame.loc[clean.prepared.parts.test[1:9], "n"] = "many"
    [error] = specnet.validate(spec(), frame)
    assert f'"many" on row {other + 1} ' in error.message
