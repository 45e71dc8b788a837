import gc
import io
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import (
    ROOT,
    command_line,
    dense,
    houses,
    invoke,
    invoke_json,
    modules_loaded_by,
    price_spec,
    saved,
    stack,
)

import specnet
from specnet.predict import chunks

NEW = houses(100, seed=1)
ROW = {"area": 80, "rooms": 3, "town": "Bath", "listed": "2021-03-04"}
COLUMNS = ["id", "price_pred", "sold_pred", "sold_prob_no", "sold_prob_yes"]


def predicted(run, *arguments, **options):
    result = invoke("predict", run.path, *arguments, **options)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), dtype={"id": str})


def assert_alike(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-5, atol=1e-6)


def test_every_route_agrees(run):
    expected = run.predict(NEW)
    assert list(expected) == COLUMNS
    NEW.to_csv("new.csv", index=False)
    NEW.to_parquet("new.parquet")
    assert_alike(predicted(run, "new.csv"), expected)
    assert_alike(predicted(run, "new.parquet"), expected)
    assert_alike(predicted(run, "-", input=NEW.to_csv(index=False, sep=";", decimal=",")), expected)
    assert_alike(pd.DataFrame(invoke_json("predict", run.path, "new.csv")["predictions"]), expected)
    assert_alike(pd.DataFrame(run.predict(NEW.to_dict("records"))), expected)
    assert_alike(pd.DataFrame([run.predict(NEW.iloc[0].to_dict())]), expected[:1])
    assert_alike(
        predicted(
            run,
            *(part for name, value in NEW.iloc[0].items() for part in ("--row", f"{name}={value}")),
        ),
        expected[:1],
    )
    for name, read in {
        "out.csv": pd.read_csv,
        "out.parquet": pd.read_parquet,
        "out.xlsx": lambda name: pd.read_excel(name, engine="openpyxl"),
    }.items():
        invoke("predict", run.path, "new.csv", "-o", name)
        assert_alike(read(name)[COLUMNS[1:]], expected[COLUMNS[1:]])


def test_columns_are_found_by_name_and_only_features_are_needed(run):
    shuffled = (
        NEW[["listed", "town", "rooms", "area"]].rename(columns={"area": " AREA"}).assign(extra="x")
    )
    assert_alike(run.predict(shuffled), run.predict(NEW)[COLUMNS[1:]])
    with pytest.raises(specnet.DataError, match=r'no column "rooms".*is "roms" meant'):
        run.predict(NEW.rename(columns={"rooms": "roms"}))


def test_a_frame_keeps_its_index_and_its_kept_columns(run):
    frame = NEW.set_axis(NEW.index[::-1] // 2)
    answers = run.predict(frame, keep=["rooms"])
    assert answers.index.equals(frame.index)
    assert answers.rooms.equals(frame.rooms)
    assert list(run.predict(frame[:0])) == COLUMNS


def test_a_row_alone_is_predicted_as_among_others_with_batch_normalisation():
    run = specnet.train(
        price_spec(model=stack(dense(4), "batch_normalization", dense(1))), houses()
    )
    assert_alike(run.predict(NEW[:1]), run.predict(NEW)[:1])


def test_a_one_day_file_keeps_the_training_files_date_format(tmp_path):
    frame = houses().assign(listed=lambda f: pd.to_datetime(f.listed).dt.strftime("%d-%m-%Y"))
    run = specnet.train(saved(tmp_path, price_spec(), frame))
    pd.DataFrame([ROW | {"listed": "01-12-2021"}]).to_csv("new.csv", index=False)
    assert predicted(run, "new.csv").price_pred[0] == pytest.approx(
        run.predict(ROW | {"listed": "2021-12-01"})["price_pred"]
    )


def test_a_typed_comma_is_a_decimal_mark_if_it_was_in_training():
    houses().to_csv("commas.csv", index=False, sep=";", decimal=",")
    run = specnet.train(price_spec(data={"path": "commas.csv"}))
    answers = [run.predict(ROW | {"area": area}) for area in (80.125, "80,125", "80.1250")]
    assert answers[0] == answers[1] == answers[2]
    for rows in (ROW | {"area": "1.250"}, pd.DataFrame([ROW | {"area": "1.250"}])):
        with pytest.raises(specnet.DataError, match=r"could be 1\.25 or 1250"):
            run.predict(rows)


def test_a_file_without_a_header_is_read_as_the_training_file_was():
    houses().to_csv("bare.csv", index=False, header=False)
    run = specnet.train(price_spec(data={"path": "bare.csv", "names": list(NEW)}))
    assert_alike(predicted(run, "bare.csv"), run.predict(houses()))


@pytest.mark.parametrize(
    ("change", "said"),
    [({"town": "Zug"}, "never saw"), ({"area": None}, "a gap"), ({"area": 9000}, "far outside")],
)
def test_unfamiliar_values_get_a_notice_or_are_refused_under_strict(run, change, said):
    for rows in (ROW | change, pd.DataFrame([ROW, ROW | change])):
        with pytest.warns(specnet.SpecnetWarning, match=f"{said}.* in 1 row"):
            run.predict(rows)
        with pytest.raises(specnet.DataError, match=said):
            run.predict(rows, strict=True)


@pytest.mark.parametrize(
    "change",
    [{"area": "12kg"}, {"area": np.inf}, {"area": [1]}, {"listed": "soon"}, {"area": 1e99}],
)
def test_a_bad_cell_is_refused_with_its_row(run, change):
    for rows in ([ROW, ROW | change], pd.DataFrame([ROW, ROW | change])):
        with pytest.raises(specnet.DataError, match="row 2"):
            run.predict(rows)


def test_a_threshold_moves_the_label(run):
    answers = run.predict(NEW, threshold=0.9)
    assert list(answers.sold_pred == "yes") == list(answers.sold_prob_yes >= 0.9)


def test_intervals_cover_their_share_and_need_enough_rows(run):
    large = specnet.train(
        price_spec(train={"epochs": 10, "optimizer": {"learning_rate": 0.02}}), houses(4000)
    )
    new = houses(3000, seed=1)
    answers = large.predict(new, interval=0.9)
    assert new.price.between(answers.price_low, answers.price_high).mean() == pytest.approx(
        0.9, abs=0.03
    )
    with pytest.raises(specnet.RunError, match="needs 99 validation rows, and this run had 32"):
        run.predict(new, interval=0.99)


def test_the_runs_own_test_rows_evaluate_to_its_metrics(run):
    stored = pd.read_csv(run.path / "predictions.csv")
    houses().iloc[stored.row].to_csv("test.csv", index=False)
    for target, scores in invoke_json("evaluate", run.path, "test.csv")["metrics"].items():
        assert scores == pytest.approx(run.metrics["test"][target])
    assert np.abs(stored.price - stored.price_pred).mean() == pytest.approx(
        run.metrics["test"]["price"]["mae"]
    )


def test_text_stays_text_in_a_workbook_and_verbatim_in_csv(run):
    ids = ["=1+1", "{=A1}", "007", 'a, "b"', "http://x.example"]
    NEW[:5].assign(id=ids).to_csv("new.csv", index=False)
    invoke("predict", run.path, "new.csv", "-o", "out.xlsx")
    assert [
        (cell.value, cell.data_type) for cell in openpyxl.load_workbook("out.xlsx").active["A"][1:]
    ] == [(x, "s") for x in ids]
    assert list(predicted(run, "new.csv").id) == ids


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failure_part_way_leaves_an_existing_file_as_it_was(run, name):
    Path("new.csv").write_text(
        "area,rooms,town,listed\n" + "80,3,Bath,2021-03-04\n" * 300_000 + "x,3,Bath,2021-03-04\n"
    )
    Path(name).write_text("precious")
    result = invoke("predict", run.path, "new.csv", "-o", name)
    assert (result.exit_code, Path(name).read_text()) == (1, "precious")
    assert "line 300002" in result.stderr
    assert len(list(Path().iterdir())) == 2


def test_the_input_and_the_run_are_never_overwritten(run):
    NEW.to_csv("new.csv", index=False)
    assert invoke("predict", run.path, "new.csv", "-o", "new.csv").exit_code == 1
    assert invoke("export", run.path, "-o", run.path / "model.onnx").exit_code == 1


def test_a_closed_pipe_ends_quietly(run):
    houses(20_000).to_csv("new.csv", index=False)
    process = subprocess.Popen(
        command_line("predict", run.path, "new.csv"), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    "arguments",
    [["predict", "new.csv"], ["evaluate", "new.csv"], ["export", "-o", "m.onnx"], ["report"]],
)
def test_using_a_run_never_imports_tensorflow(run, arguments):
    NEW.to_csv("new.csv", index=False)
    status, modules = modules_loaded_by(arguments[0], run.path, *arguments[1:])
    assert status == 0
    assert "specnet" in modules
    assert not modules & {"tensorflow", "keras", "sklearn"}


def test_predicting_starts_no_telemetry_and_leaves_no_files(run, tmp_path):
    NEW.to_csv("new.csv", index=False)
    (home := tmp_path / "home").mkdir()
    command = command_line("predict", run.path, "new.csv", "-o", "out.xlsx")
    subprocess.run(
        command,
        env={"HOME": str(home), "TMPDIR": str(home), "PYTHONPATH": str(ROOT / "src")},
        check=True,
    )
    assert list(home.iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet", "out.xlsx"])
def test_a_full_disk_gets_one_message(run, name):
    NEW.to_csv("new.csv", index=False)
    Path(name).symlink_to("/dev/full")
    assert "No space left" in invoke("predict", run.path, "new.csv", "-o", name).stderr
    gc.collect()


def test_threads_get_the_same_answers(run):
    rows, fresh = NEW.to_dict("records"), specnet.load(run.path)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fresh.predict, rows)) == [run.predict(row) for row in rows]


def test_levels_and_labels_that_were_saved_anew_give_the_same_scores(run):
    resaved = NEW.assign(town=NEW.town.str.upper(), sold=(NEW.sold == "yes").astype(int))
    with pytest.warns(specnet.SpecnetWarning, match="spelt otherwise.* in 100 rows") as notices:
        assert run.evaluate(resaved) == run.evaluate(NEW)
    assert len(notices) == 2


def test_unknown_labels_have_no_loss_and_are_refused_if_no_label_is_known(run):
    scores = run.evaluate(NEW.assign(sold=["maybe", *NEW.sold[1:]]))["sold"]
    assert (scores["loss"], scores["accuracy"] > 0.5) == (None, True)
    with pytest.raises(specnet.DataError, match='write them as "no" or "yes"'):
        run.evaluate(NEW.assign(sold="maybe"))


def test_an_interval_for_a_count_stops_at_zero():
    frame = houses().assign(price=np.random.default_rng(0).poisson(0.3, 200))
    spec = price_spec(model=stack(dense(1, "exponential")), train={"loss": "poisson", "epochs": 3})
    assert specnet.train(spec, frame).predict(NEW, interval=0.9).price_low.min() == 0


def test_rows_shared_among_the_cores_get_the_same_answers(run, monkeypatch):
    rows = houses(50, seed=5)
    alone = run.predict(rows), run.explain(rows)
    monkeypatch.setattr(chunks, "cores", lambda: 3)
    monkeypatch.setattr(run.scorer.predictor, "_chunk_rows", 7)
    pd.testing.assert_frame_equal(run.predict(rows[::-1]), alone[0][::-1], check_exact=True)
    pd.testing.assert_frame_equal(run.explain(rows), alone[1], check_exact=True)


def test_other_threads_ignore_the_overflows_that_their_caller_does(monkeypatch):
    monkeypatch.setattr(chunks, "cores", lambda: 2)
    modes = []
    with np.errstate(over="ignore"):
        chunks.on_all_cores(lambda _: modes.append(np.geterr()["over"]), chunks.chunks_of(5, 2))
    assert modes == ["ignore"] * 3
