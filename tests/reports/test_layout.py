"""The page on a phone, a desktop and paper, and the geometry of its figures."""

import numpy as np
import pytest
from browsers import DESKTOP, PAPER, PHONE, overflow, serious_faults, wrapped_numbers

from specnet.records.report import Layer, Search, Trial
from specnet.reports import charts, tables
from specnet.reports.axes import Axis
from specnet.reports.html import page

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("svg text")].map(text =>
  parseFloat(getComputedStyle(text).fontSize) * Math.hypot(text.getCTM().a, text.getCTM().b)))"""

CUT_OFF = """selector => [...document.querySelectorAll(selector)]
  .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 60))"""

POINTS_BEHIND_BOXES = """() => {
  const edges = document.querySelector(".edges"), count = 1000;
  const boxes = [...document.querySelectorAll(".diagram g")].map(g => g.getCTM());
  const covers = (box, p) => Math.abs(p.x - box.e) < 75 && Math.abs(p.y - box.f - 19) < 18;
  return [...Array(count).keys()]
    .map(at => edges.getPointAtLength(edges.getTotalLength() * at / count))
    .filter(p => boxes.some(box => covers(box, p))).length;
}"""

HEADINGS = """() => [...document.querySelectorAll(".confusion thead th")].slice(0, 2)
  .map(cell => [cell.innerText, getComputedStyle(cell).writingMode])"""


def layer(name, *sources):
    return Layer(name=name, type="dense", detail="", sources=sources, shape=[8], parameters=72)


def search(count):
    trials = [
        Trial(number=n, state="complete", value=1 / (n + 1), settings={"train.rate": 1.5e-5 * n})
        for n in range(count)
    ]
    return Search(metric="rmse", best=count - 1, trials=trials, importance={"train.rate": 1.0})


@pytest.fixture(scope="module")
def crowded(run, tmp_path_factory):
    """With a search, edges that skip rows of a wide graph, and twelve classes."""
    layers = [*map(layer, "abc"), layer("d", "a"), layer("e", "b"), layer("f", "c")]
    layers += [layer("g", "d", "e"), layer("h", "f"), layer("i", "a", "b", "c", "g", "h")]
    price, sold = run.findings.verdicts
    confusion = {
        "confusion_labels": [f"class {n}" for n in range(12)],
        "confusion": (1000 * np.eye(12, dtype=int) + 900 * np.eye(12, k=1, dtype=int)).tolist(),
    }
    sold = sold.model_copy(update={"category": sold.category.model_copy(update=confusion)})
    changes = {"layers": layers, "search": search(5), "verdicts": [price, sold]}
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(page(run.findings.model_copy(update=changes)), encoding="utf-8")
    return path.as_uri()


@pytest.mark.parametrize(
    ("width", "media"), [(PHONE, "dark"), (DESKTOP, "light"), (PAPER, "print")]
)
def test_the_page_can_be_read(show, crowded, width, media):
    shown = show(crowded, width, media)
    assert (overflow(shown), wrapped_numbers(shown), serious_faults(shown)) == (0, [], [])
    # On a screen a wide table may scroll, but the verdict's may not.
    assert shown.evaluate(CUT_OFF, ".scroll" if media == "print" else ".verdict .scroll") == []
    assert shown.evaluate(SMALLEST_TEXT) >= (8.5 if media == "print" else 10.5)
    paper = shown.evaluate("() => getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (media != "dark")


def test_edges_avoid_boxes_and_the_matrix_names_its_axes_upright(browser, crowded):
    shown = browser.new_page()
    shown.goto(crowded)
    assert shown.evaluate(POINTS_BEHIND_BOXES) == 0
    assert shown.evaluate(HEADINGS) == [
        ["predicted class", "horizontal-tb"],
        ["true class", "horizontal-tb"],
    ]


def test_scores_that_differ_only_in_scale_are_drawn_once():
    history = [
        {"epoch": epoch, "loss": x, "mse": 60 * x, "mae": x**0.5}
        for epoch, x in enumerate([4.0, 2.0, 1.0], 1)
    ]
    assert charts.followed_scores(history) == {"loss": "loss (the same curve as mse)", "mae": "mae"}


@pytest.mark.parametrize(
    ("ends", "labels"),
    [
        ((1.3, 60.0), ["2", "5", "10", "20", "50"]),
        ((0.01, 20.0), ["0.01", "0.1", "1", "10"]),
        ((1600, 2020), ["1600", "1700", "1800", "1900", "2000"]),
        ((0, 21_000), ["0", "5k", "10k", "15k", "20k"]),
    ],
)
def test_an_axis_has_ticks_to_read_it_by(ends, labels):
    assert [label for _, label in Axis.over(ends, 0, 100, may_be_log=True).ticks] == labels


def test_a_late_winner_heads_the_table_of_trials():
    assert tables.trials(search(300)).rows[0] == ["299", "winner", "0.003333", "0.004485"]
