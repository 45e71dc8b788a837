"""Levels in the ONNX export."""

import json

import numpy as np
import onnxruntime
import pytest

from specnet.columns.cells import Markers
from specnet.columns.level_codes import LevelCodes
from specnet.onnx.graph import Graph
from specnet.onnx.matching import GAP, level_codes


@pytest.mark.parametrize(
    "levels",
    [
        ["New York", "Écija", "Straße", "a.b (c)", "MW", "mW", "etc.", "1.50.", "1.5", "..."],
        ["007", "12", "0", "-3.25", "3.1", "3.10"],
        ["1", "2", "30"],
        ["no", "yes"],
        ["False", "True"],
        [f"Level {number}" for number in range(300)],
    ],
    ids=lambda levels: levels[0],
)
def test_onnx_matches_levels_as_predict_does(levels):
    graph, markers = Graph("t"), Markers(["unknown"])
    for at, stage in enumerate(level_codes(graph.input("x", object), levels, markers)):
        graph.output(f"codes {at}", stage)
    session = onnxruntime.InferenceSession(graph.serialized())
    changes = [str, str.upper, str.lower, " {}\t".format, "\xa0{}.".format, "0{}".format]
    changes += ["{}0".format, "{}.0".format, lambda text: text.strip("0."), "{}x".format]
    words = [*levels, "", "unknown", "NA", "t", "1", "E\u0301cija"]
    texts = [change(word) for word in words for change in changes]
    expected, guessed = np.array([LevelCodes(levels, markers).match(text) for text in texts]).T
    certain, found = session.run(None, {"x": np.array(texts, object)})
    assert dict(zip(texts, found, strict=True)) == dict(
        zip(texts, np.nan_to_num(expected, nan=GAP), strict=True)
    )
    assert (certain != found).tolist() == guessed.astype(bool).tolist()
    assert session.run(None, {"x": np.array([], object)})[1].shape == (0,)


def test_the_export_counts_odd_levels_and_lists_the_known(run):
    session = onnxruntime.InferenceSession(run.export("model.onnx"))
    towns = ["Bath", " Bath ", "BATH", "Zug", ""]
    numbers = {"area": 80.0, "rooms": 3.0, "listed": 1.6e9}
    feeds = {name: np.full(5, value) for name, value in numbers.items()}
    price, *_, unseen, respelt = session.run(None, feeds | {"town": np.array(towns, object)})
    assert [one.name for one in session.get_outputs()] == [
        *("price_pred", "sold_pred", "sold_prob", "unseen_levels", "respelt_levels")
    ]
    assert price[0] == price[1] == price[2] != price[3]
    assert (unseen.tolist(), respelt.tolist()) == ([0, 0, 0, 1, 0], [0, 0, 1, 0, 0])
    levels = json.loads(session.get_modelmeta().custom_metadata_map["town_levels"])
    assert sorted(levels) == ["Ayr", "Bath", "Cork"]
