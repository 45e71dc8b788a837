"""A table that streams from disk, against the same table in memory and against its own cells."""

import os
import tempfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import compiled, houses, price_spec, saved, sold_spec, weights_of

import specnet
from specnet.columns.profile import fingerprint, summarise
from specnet.io import memory, scratch
from specnet.observer import Silent
from specnet.pipeline.examples import encode_examples
from specnet.training.feeds import feed_for

ROWS, SMALL = 12_000, "400kB"
AUTO = {"type": "auto", "preset": "fast"}


@pytest.fixture(autouse=True)
def short_batches(monkeypatch):
    monkeypatch.setattr("specnet.io.formats.text.BATCH_CELLS", 20_000)


@pytest.fixture
def frame():
    return houses(ROWS)


def streaming(spec):
    return spec | {"train": spec["train"] | {"memory": SMALL}}


def streamed(spec, frame):
    made = compiled(streaming(spec), frame)
    assert made.prepared.table.row_count < len(frame) / 3
    return made


def rows_of(made, leaders):
    """The table's own row numbers."""
    overflow = made.prepared.overflow
    on_disk = [rows for rows, _ in overflow.following(leaders)]
    return np.sort(np.concatenate([overflow.sources[leaders], *on_disk]))


def parts_of(made, frame):
    parts = made.prepared.parts
    return [frame.iloc[rows_of(made, x)] for x in (parts.train, parts.validation, parts.test)]


def assert_apart(keys):
    assert sum(len(set(own)) for own in keys) == len(set().union(*keys))


def test_every_row_has_one_part_and_the_shares_are_the_specs(frame):
    frame.loc[::10, "price"] = np.nan
    spec = price_spec({"rooms": {"keep": {"max": 5}}}, split={"test": 0.3, "validation": 0.2})
    made, plan = streamed(spec, frame), compiled(spec, frame).plan
    parts = parts_of(made, frame)
    assert sorted(pd.concat(parts).index) == list(frame.query("rooms <= 5").dropna().index)
    assert [len(part) for part in parts] == list(made.plan.rows.model_dump().values())
    assert made.plan.rows.model_dump() == pytest.approx(plan.rows.model_dump(), rel=0.06)
    assert made.plan.left_out == plan.left_out
    sampled = made.prepared.table["area"].values[made.prepared.parts.train]
    assert sampled.mean() == pytest.approx(frame.area.mean(), rel=0.1)


@pytest.mark.parametrize("stratify", [False, True])
def test_groups_stay_on_one_side(frame, stratify):
    frame["street"] = np.random.default_rng(0).integers(3000, size=ROWS)
    split = {"method": "group", "by": "street", "stratify": stratify}
    assert_apart([x.street for x in parts_of(streamed(sold_spec(split=split), frame), frame)])


def test_an_id_that_repeats_is_found_and_kept_together(frame):
    frame["id"] = [f"owner {row % 4000}" for row in range(ROWS)]
    made = streamed(price_spec(), frame)
    assert made.plan.split_method == "group"
    assert_apart([part.id for part in parts_of(made, frame)])


@pytest.mark.parametrize("copies", [20, 4000])
def test_duplicates_stay_on_one_side_even_if_the_sample_shows_none(frame, copies):
    frame = pd.concat([frame, frame[:copies]], ignore_index=True).drop(columns="id")
    spec = price_spec()
    del spec["columns"]["id"]
    parts = parts_of(streamed(spec, frame), frame)
    assert_apart([list(zip(x.area, x.rooms, x.town, x.listed, strict=True)) for x in parts])


def test_the_reason_for_a_split_says_that_it_comes_from_a_sample(frame):
    assert "going by a sample of" in streamed(price_spec(), frame).plan.split_reason


def test_a_written_random_split_is_warned_of_the_duplicates_on_disk(frame):
    frame = pd.concat([frame[:6000]] * 2, ignore_index=True)
    made = streamed(price_spec(split={"method": "random"}), frame)
    parts = made.prepared.parts
    assert made.prepared.are_duplicates(parts.test, parts.fitting).mean() == pytest.approx(0.8, 0.1)


def test_rows_that_are_equal_by_chance_are_not_kept_together(frame):
    ignored = {name: {"role": "ignore"} for name in ("area", "listed")}
    for part in parts_of(streamed(price_spec(ignored), frame), frame):
        assert len(part.groupby(["rooms", "town"])) == 18


def test_a_split_by_time_cuts_where_it_does_in_memory(frame):
    split = {"method": "time", "by": "listed", "test": pd.Timestamp("2022-06-15").date()}
    made = streamed(price_spec(split=split), frame)
    train, validation, test = parts_of(made, frame)
    assert train.listed.max() < validation.listed.min()
    assert list(test.index) == list(frame.query("listed >= '2022-06-15'").index)
    assert len(made.prepared.parts.test) == len(test)  # A small part is scored whole.


def test_a_split_by_column_follows_each_mark(frame):
    frame["part"] = ["train"] * (ROWS - 43) + ["validation"] * 40 + ["test"] * 3
    made = streamed(price_spec(split={"method": "column", "by": "part"}), frame)
    assert [set(x.part) for x in parts_of(made, frame)] == [{"train"}, {"validation"}, {"test"}]
    assert len(made.prepared.parts.test) == 3


def test_late_classes_levels_gaps_and_extremes_are_planned_for(frame):
    frame, late = frame.astype({"rooms": float}), frame.index[-4:]
    frame.loc[late, ["sold", "town", "area", "rooms"]] = ["let", "Derry", np.nan, 90]
    frame["listed"] = pd.to_datetime(frame.listed).dt.strftime("%d/%m/%Y")
    frame.loc[5000, "town"] = "bath"
    frame.loc[late[:3] - 100, "town"] = "Ennis"  # Nothing draws these rows into the sample.
    frame.loc[late[:3] - 200, "rooms"] = [np.nan, -7, -7]
    frame["note"] = [f"flat with {row % 50} windows" for row in range(ROWS)]
    more = {"size": {"formula": "area / rooms"}, "note": {"type": "text"}}
    spec = sold_spec(more, model=AUTO, split={"method": "stratified", "test": 0})
    ours, whole = streamed(spec, frame), compiled(spec, frame)
    assert ours.plan.targets[0].levels == ("let", "no", "yes")
    assert any('"sold" is "let" in only' in notice for notice in ours.notices())
    for one, other in zip(ours.plan.features, whole.plan.features, strict=True):
        keys = {"type", "levels", "had_gaps", "low", "high", "format"}
        assert one.model_dump(include=keys) == other.model_dump(include=keys)
    for column in whole.prepared.table.columns:
        on_disk = ours.prepared.whole_table[column.name]
        assert fingerprint(on_disk) == fingerprint(column)
        keys = {"count", "missing", "min", "max", "levels", "gaps"}
        assert summarise(on_disk).model_dump(include=keys) == summarise(column).model_dump(
            include=keys
        )


@pytest.mark.parametrize(
    ("name", "cell", "more"),
    [
        ("area", "lots", {}),
        ("listed", "soon", {}),
        ("rooms", None, {"columns": {"rooms": {"missing": "error"}}}),
        ("rooms", -1, {"columns": {"rooms": {"role": "weight"}}}),
        ("listed", None, {"split": {"method": "time", "by": "listed"}}),
    ],
)
def test_a_late_fault_gets_the_error_that_it_gets_in_memory(frame, name, cell, more):
    frame[name] = frame[name].astype(object)
    frame.loc[[9000, 11_990], name] = cell
    ours, whole = (
        [one.message for one in specnet.validate(spec, frame) if one.severity == "error"]
        for spec in (streaming(price_spec(**more)), price_spec(**more))
    )
    assert ours == whole != []


def test_auto_leaves_out_wild_targets_that_are_on_disk(frame):
    frame.loc[np.arange(15) * 700, "price"] = 1e9
    spec = price_spec(model=AUTO, split={"test": 0})
    made = streamed(spec, frame)
    assert parts_of(made, frame)[0].price.max() < 1000
    assert list(made.plan.left_out.values()) == [15]
    assert specnet.validate(streaming(spec), frame) == specnet.validate(spec, frame) != []


def test_an_epoch_has_each_training_row_once_in_whole_and_well_mixed_batches(frame):
    frame = frame.assign(price=np.arange(ROWS))  # Sorted, and each row's answer is its number.
    made = streamed(price_spec(model=AUTO, split={"method": "random"}), frame)
    examples, parts = encode_examples(made)[1], made.prepared.parts
    feed, orders = feed_for(examples, parts.folds[1], 100), []
    for epoch in range(2):
        windows = [feed.examples.truths["price"][order] for order, _ in feed.windows(0, epoch)]
        assert len(windows) > 5
        assert not any(len(window) % 100 for window in windows[:-1])
        orders.append(order := np.concatenate(windows))
        assert list(np.sort(order)) == list(rows_of(made, parts.fitting[parts.folds[1].train]))
        means = order[: len(order) // 100 * 100].reshape(-1, 100).mean(axis=1)
        assert means.std() < 1.3 * order.std() / 10  # As for rows drawn at random.
    assert len(np.intersect1d(orders[0][:1000], orders[1][:1000])) < 600


def test_a_streamed_run_learns_all_there_is_resumes_exactly_and_refits(frame, tmp_path):
    train = {"epochs": 10, "batch_size": 64, "optimizer": {"learning_rate": 0.01}}
    frame = frame.sort_values("price", ignore_index=True)
    columns = {"listed": {"role": "ignore"}, "town": {"encoding": "target"}}
    spec = saved(tmp_path, streaming(price_spec(columns, train=train)), frame)

    def run(name, **options):
        return specnet.train(spec, output=tmp_path / name, observer=Silent(), **options)

    whole, short = run("whole"), run("short", set={"train.epochs": 2})
    assert whole.metrics["test"]["price"]["rmse"] == pytest.approx(10, rel=0.12)  # The noise.
    assert weights_of(run("resumed", resume=short.path)) == weights_of(whole)
    predictions = pd.read_csv(whole.file("predictions.csv"), dtype={"id": str})
    assert list(predictions.id) == list(frame.id[predictions.row])
    with pytest.raises(specnet.SpecnetError, match="is now held in memory"):
        run("other", resume=short.path, set={"train.memory": "1GB"})
    refitted = run("refitted", resume=whole.path, refit=True)
    assert f'"refitted_on":{ROWS}' in "".join((refitted.path / "run.json").read_text().split())


def test_by_default_a_table_streams_once_it_exceeds_the_free_memory(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 9e9)
    assert memory.streaming_memory(7e9, None) is None
    assert memory.streaming_memory(10e9, None) == 2e9


def test_jobs_that_need_the_whole_table_refuse(frame):
    for job in (specnet.cross_validate, specnet.tune):
        with pytest.raises(specnet.SpecnetError, match="needs the whole table in memory"):
            job(streaming(price_spec()), frame, observer=Silent())


def test_too_little_disk_is_refused(frame, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(specnet.SpecnetError, match="of disk"):
        streamed(price_spec(), frame)


def test_a_temporary_folder_in_memory_is_no_disk(tmp_path, monkeypatch):
    mounts = [SimpleNamespace(mountpoint=x, fstype="tmpfs") for x in (tmp_path.resolve(), "/")]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts[:1])
    assert scratch.scratch_folder() != tmp_path.resolve()
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(specnet.SpecnetError, match="kept in memory"):
        scratch.scratch_folder()


def test_a_scratch_file_has_no_name_and_is_private():
    file = scratch.Scratch()
    found = os.fstat(file._file.fileno())
    assert (found.st_nlink, found.st_mode & 0o077) == (0, 0)


def test_too_many_different_texts_are_refused(frame, monkeypatch):
    monkeypatch.setattr("specnet.columns.typing._LEAST_FOR_TEXTS", 0)
    with pytest.raises(specnet.SpecnetError, match='"tag" has too many different texts'):
        streamed(price_spec(), frame.assign(tag="t" + frame.id))


def test_memory_is_an_amount_with_a_unit():
    [found] = specnet.validate(price_spec(train={"memory": "2"}), houses())
    assert "not an amount of memory" in found.message
