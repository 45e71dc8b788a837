import json
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from helpers import ROOT, dense, houses, invoke, price_spec, saved, stack

import specnet
from specnet.displays.elements import Grid
from specnet.displays.html import fragment
from specnet.displays.progress import ProgressBar, default_observer
from specnet.observer import Observer
from specnet.search.cross_validation import CrossValidation

NAME = "<i>$a$</i> & \x07"
SHOWN = "<i>$a$</i> & \\x07"
STORED = ROOT / "tests/runs/stored"


def rows_of(page, result):
    page.set_content(result._repr_html_())
    return page.evaluate(
        "[...document.querySelectorAll('tr')].map(row => [...row.cells].map(x => x.textContent))"
    )


def folds(target, *errors):
    spread = {"loss": {"mean": 9.0, "std": None}, "mae": {"mean": 2.5, "std": 0.5}}
    scores = [{target: {"loss": 9.0, "mae": error}} for error in errors]
    return CrossValidation({target: spread}, scores, "predictions.csv")


def test_a_table_shows_its_first_rows_and_each_columns_spread(page):
    found = specnet.inspect([{"x": x, "kind": "ab"[x > 1]} for x in range(1, 6)])
    rows = rows_of(page, found)
    assert rows[:2] == [["x", "kind"], ["1", "a"]]
    assert rows[-2:] == [
        ["x", "number", "0", "1  2  3  4  5", ""],
        ["kind", "category", "0", "b (4) and a (1)", ""],
    ]
    assert repr(found) == "<Inspection of the rows: 5 rows, 2 columns>"


def test_a_plan_has_the_same_tables_as_in_the_terminal(page, tmp_path):
    path = saved(tmp_path, price_spec())
    plan, printed = specnet.plan(path), invoke("plan", path).stdout.splitlines()
    assert isinstance(plan, specnet.Plan)
    rows = [" ".join(row).split() for row in rows_of(page, plan)]
    assert ["dense_1", "dense", "dense", "1", "9", "→", '"price"'] in rows
    assert rows == [line.split() for line in printed if line][: len(rows)]
    assert str(plan) == f'<Plan for "price": 4 features, {plan.parameters} parameters>'


def test_problems_are_a_list_that_counts_and_explains_itself(page):
    assert repr(specnet.validate(price_spec(), houses())) == "<No problems>"
    assert repr(specnet.validate("absent.toml")).startswith("<1 error>\n")
    [leak] = found = specnet.validate(price_spec(), houses().assign(copy=lambda f: f.price))
    assert isinstance(found, list)
    assert repr(found) == f"<1 warning>\n{leak}"
    page.set_content(found._repr_html_())
    assert f"warning W001: {leak.message}\nHelp: {leak.help}" in page.inner_text("body")


def test_folds_show_beside_their_mean_and_an_undefined_score_is_a_dash(page):
    found = folds("y", 2.0, None, 3.0)
    assert rows_of(page, found)[2:] == [
        ["fold 2", "9", "–"],
        ["fold 3", "9", "3"],
        ["mean", "9", "2.5"],
        ["std", "–", "0.5"],
    ]
    assert repr(found) == "<Cross-validation in 3 folds: mean y mae 2.5>"


def test_a_comparison_shows_what_differs_and_says_when_it_cannot_judge(page, run):
    same = specnet.compare(run, run)
    assert ["seed", "1", "–"] in rows_of(page, replace(same, settings={"seed": [1, None]}))
    assert page.inner_text("body").count("+0 (95% interval 0 to 0), within the noise") == 2
    assert page.locator("img").count() == 2
    apart = specnet.compare(run, STORED / "format-2-auto")
    assert repr(apart) == "<Comparison of 2 runs: their test rows differ>"
    assert "not comparable" in apart._repr_html_()


def test_names_stay_text_and_no_style_reaches_the_page(page):
    frame = houses().rename(columns={"price": NAME}).assign(town=NAME, copy=lambda f: f[NAME])
    spec = {"columns": {NAME: {"role": "target"}, "id": {"role": "id"}}, "model": stack(dense(1))}
    results = specnet.inspect(frame), specnet.plan(spec, frame), specnet.validate(spec, frame)
    for result in (*results, folds(NAME, 1.0, 2.0)):
        page.set_content(result._repr_html_())
        assert SHOWN in page.inner_text("body")
        assert "\x07" not in repr(result)
        assert page.locator("td i, th i, b i, style, script, svg, link").count() == 0
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")


def test_a_long_table_is_cut_but_keeps_its_bold_rows():
    html = fragment("", [Grid(["n"], [[f"row {n}"] for n in range(100)], marked=[99])])
    assert [n for n in range(100) if f">row {n}<" in html] == [*range(60), 99]
    assert "And 39 more rows" in html


class Handle(list):
    def display(self, bundle, raw):
        self.append(bundle["text/plain"])

    update = display


def test_the_bar_skips_quick_updates_but_never_a_new_task_or_the_end(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("specnet.displays.progress.time.monotonic", lambda: now[0])
    bar = ProgressBar(shown := Handle())
    with pytest.raises(KeyboardInterrupt), bar.working():
        for epoch in range(1, 7):
            now[0] = epoch / 16
            thread = threading.Thread(target=bar.progress, args=("Training", epoch, 9))
            thread.start()
            thread.join()
        bar.progress("Evaluating")
        raise KeyboardInterrupt
    assert shown == [
        "Starting",
        "Training: 1 of 9",
        "Training: 5 of 9",
        "Evaluating",
        "Stopped after 0.4 s.",
    ]


def test_a_script_has_no_bar_even_if_it_imports_ipython():
    pytest.importorskip("IPython")
    assert type(default_observer()) is Observer


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(specnet.SpecnetWarning) as caught:
        specnet.plan(price_spec(), houses().assign(copy=lambda f: f.price))
    assert {one.filename for one in caught} == {__file__}


def test_nothing_that_draws_is_loaded_until_something_is_shown():
    code = "import specnet, sys, json; specnet.load, specnet.inspect, specnet.validate; "
    code += "print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert {"jinja2", "IPython", "specnet.displays.elements"}.isdisjoint(loaded)
