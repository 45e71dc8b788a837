import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, houses

import specnet

STORED = ROOT / "tests/runs/stored"


def test_a_run_shows_each_targets_verdict_and_figures(page, run):
    page.set_content(run._repr_html_())
    for verdict in run.findings.verdicts:
        assert verdict.headline in page.inner_text("body")
    assert page.evaluate("[...document.images].map(x => x.naturalWidth > 0)") == [True] * 3
    assert repr(run).startswith(f"<Run {run.path}: test ")
    assert f"price rmse {run.metrics['test']['price']['rmse']:.4g}" in repr(run)


@pytest.mark.parametrize("name", ["format-1-auto", "format-1-written", "format-2-auto"])
def test_older_runs_are_shown_too(name):
    assert "Learning curves" in specnet.load(STORED / name)._repr_html_()


def test_an_evaluation_is_a_dict_that_shows_its_segments(page, run):
    rows = houses(50, seed=1)
    found = run.evaluate(rows, by="town", require="price.rmse<1e9")
    assert (repr(found), found.rows) == (repr(dict(found)), 50)
    page.set_content(found._repr_html_())
    text = page.inner_text("body")
    assert f"town = Bath\t{(rows.town == 'Bath').sum()}\t" in text
    assert f"price.rmse<1e9 is met: {found['price']['rmse']:.4g}" in text


def test_a_report_is_its_path_and_shows_in_a_frame_of_its_own(page, run):
    copy = specnet.load(shutil.copytree(run.path, "copy"))
    path = copy.report()
    assert isinstance(path, str)
    assert path == str(Path("copy/report.html").absolute())
    page.set_content(path._repr_html_())
    assert page.locator("style, h1").count() == 0
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Training").click()
    assert frame.locator(":target").inner_text() == "Training"
    assert type(copy.report("json")) is str


def test_the_history_is_a_list_and_also_a_frame_by_epoch(run):
    frame = run.history_frame()
    assert type(run.history) is list
    assert list(frame.index) == list(range(1, 41))
    assert frame.loc[7, "val_loss"] == run.history[6]["val_loss"]


def test_encoded_rows_keep_their_index_and_name_each_value(run):
    rows = houses().iloc[[9, 3, 5]]
    frame = run.encode_frame(rows)
    assert list(frame.index) == [9, 3, 5]
    assert np.corrcoef(frame["size", "area"], rows.area)[0, 1] == pytest.approx(1)
    for name, array in run.encode(rows).items():
        np.testing.assert_array_equal(frame[name].to_numpy(), array, strict=True)
    assert run.encode_frame(rows[:0]).shape == (0, frame.shape[1])


def test_a_frame_without_pandas_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(specnet.SpecnetError, match="pip install pandas, or read `history`"):
        run.history_frame()
