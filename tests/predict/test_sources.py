"""A spec as the rows to predict, datasets that yield batches, and writers."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pydantic
import pytest
from helpers import compiled, houses, invoke, invoke_json, price_spec, saved

import specnet
from specnet.hooks import finding
from specnet.hooks.loading import Plugin
from specnet.io import spool
from specnet.observer import Silent
from specnet.pipeline.compilation import compile_spec
from specnet.spec.loading import load_spec

NEW = houses(30, seed=3)
SPEC = specnet.Spec.model_validate({"data": {"source": "own"}})


@pytest.fixture
def install(monkeypatch):
    def install(*additions):
        monkeypatch.setattr(finding, "installed", lambda: [Plugin("own", additions=additions)])

    return install


def test_every_command_takes_a_spec_for_its_data(run, tmp_path):
    spec = saved(tmp_path, {"model": {"type": "not even valid"}}, NEW)
    for command in ("predict", "explain", "evaluate", "drift"):
        assert invoke_json(command, run.path, spec) == invoke_json(command, run.path, "table.csv")
    assert "would destroy" in invoke("predict", run.path, spec, "-o", "table.csv").stderr


def test_a_specs_own_reading_and_gap_markers_apply(run):
    marked = NEW.assign(area=[-99, *NEW.area[1:]], town=["void", *NEW.town[1:]])
    Path("new.txt").write_text("\n" + marked.to_csv(sep="^", index=False))
    Path("new.toml").write_text(
        '[data]\npath = "new.txt"\nseparator = "^"\nmissing_values = [-99, "void"]'
    )
    expected = run.predict(NEW.assign(area=[None, *NEW.area[1:]], town=[None, *NEW.town[1:]]))
    pd.testing.assert_frame_equal(run.predict("new.toml"), expected, check_dtype=False)


@pytest.mark.parametrize(
    ("text", "code"),
    [("", "S019"), ('data.pth = "a"', "S002"), ('data.path = { env = "NO_SUCH_NAME" }', "S019")],
)
def test_a_fault_in_the_specs_data_is_named(run, text, code):
    Path("new.toml").write_text(text)
    assert f"error[{code}]" in invoke("predict", run.path, "new.toml").stderr


def test_a_datasets_batches_are_taken_one_at_a_time(run, install):
    given = []

    def load(options):
        for start in (0, 10, 20):
            given.append(start)
            piece = NEW[start : start + 10]
            yield pa.RecordBatch.from_pandas(piece, preserve_index=False) if start else piece

    install(specnet.Dataset("own", "Houses.", load))
    assert [len(given) for _ in run.stream(SPEC)] == [1, 2, 3]
    assert run.predict(SPEC).price_pred.tolist() == pytest.approx(list(run.predict(NEW).price_pred))
    Path("own.toml").write_text('data.source = "own"')
    assert specnet.inspect("own.toml").rows == 30


def test_training_streams_a_datasets_batches_and_never_holds_them_all(install, monkeypatch):
    monkeypatch.setattr(spool, "_HELD_BYTES", 40_000)
    table, held = houses(12_000), []

    def load(options):
        for start in range(0, len(table), 300):
            held.append(pa.total_allocated_bytes())
            piece = table[start : start + 300].astype({"town": "category"})
            batch = pa.RecordBatch.from_pandas(piece, preserve_index=False)
            yield batch.take(list(range(300))) if start % 600 else piece.astype({"rooms": float})

    install(specnet.Dataset("own", "Houses.", load))
    spec = price_spec(train={"memory": "500KB"})
    streamed = compile_spec(load_spec(spec | {"data": {"source": "own"}}), None, Silent()).compiled
    assert max(held) - held[0] < 100_000
    assert streamed.prepared.overflow and streamed.plan.rows == compiled(spec, table).plan.rows
    assert streamed.plan.features == compiled(spec, table).plan.features


@pytest.mark.parametrize(
    ("pieces", "fault"),
    [([], "no batch"), ([NEW, NEW.iloc[:, ::-1]], "different columns"), ([NEW, 3], "a int")],
)
def test_batches_that_make_no_table_are_refused(run, install, pieces, fault):
    install(specnet.Dataset("own", "Houses.", lambda options: iter(pieces)))
    with pytest.raises(specnet.PluginError, match=fault):
        run.predict(SPEC)


class Queue(pydantic.BaseModel):
    topic: str


def test_a_writer_gets_its_options_and_the_rest_of_the_url(run, install):
    got = []
    write = lambda job: got.extend([job.url, job.options.topic, sum(map(len, job.batches))])  # noqa: E731
    install(specnet.Writer("queue", "A queue.", write, Queue))
    run.write(run.stream(NEW), "queue+fast://place?tls=a%20b&topic=new%20rows")
    assert got == ["queue+fast://place?tls=a%20b", "new rows", 30]


def test_a_writer_cannot_hide_a_bad_row_or_show_a_password(run, install):
    def careless(job):
        with pytest.raises(specnet.DataError):
            list(job.batches)

    def talkative(job):
        raise OSError(f"no answer from {job.url}, with hunter22")

    writers = {"careless": careless, "talkative": talkative, "lazy": lambda job: None}
    install(*(specnet.Writer(name, "A writer.", write) for name, write in writers.items()))
    with pytest.raises(specnet.DataError, match="area"):
        run.write(run.stream(NEW.assign(area="vast")), "careless://place")
    with pytest.raises(specnet.PluginError, match="every batch"):
        run.write(run.stream(NEW), "lazy://place")
    with pytest.raises(specnet.PluginError, match=r"me:\*\*\*@place, with \*\*\*"):
        run.write(run.stream(NEW), "talkative://me:hunter22@place")
