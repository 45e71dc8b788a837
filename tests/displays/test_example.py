"""The example notebook, run in a real kernel."""

import re
from pathlib import Path

import nbclient
import nbformat
from helpers import ROOT

NOTEBOOK = ROOT / "examples/auto_mpg.ipynb"


class Client(nbclient.NotebookClient):
    """Keeps every state of the progress bars, where a notebook keeps only the last."""

    def process_message(self, message, cell, index):
        if message["msg_type"] == "update_display_data":
            self.bars.setdefault(cell.id, []).append(message["content"]["data"].get("text/html"))
        return super().process_message(message, cell, index)


def test_the_notebook_is_stored_without_outputs():
    notebook = nbformat.read(NOTEBOOK, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_the_lesson_runs_and_shows_what_its_text_says(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    client = Client(nbformat.read(NOTEBOOK, 4), timeout=300)
    client.bars = {}
    outputs = {cell.id: cell.get("outputs", []) for cell in client.execute().cells}

    def shown(cell, kind="text/html"):
        return outputs[cell][-1].data[kind]

    def printed(cell, stream="stdout"):
        return "".join(one.text for one in outputs[cell] if one.get("name") == stream)

    assert "397 rows, 9 columns" in shown("inspect")
    assert shown("validate", "text/plain") == "<No problems>"
    assert f"{11 * 64 + 65 * 64 + 65:,} parameters" in shown("plan")
    for cell in ("inspect", "plan", "train", "compare", "cv"):
        assert "<table" in shown(cell) and "<img" in shown(cell), cell
    for cell, task in (("train", "Training"), ("cv", "Cross-validating")):
        assert any(re.search(f"<progress value.*{task}", x or "") for x in client.bars[cell])
        assert outputs[cell][-2].data["text/plain"].startswith("Finished in")
    assert "val_mae" in shown("history")
    assert "origin = 3" in shown("encoded")
    assert "<iframe" in shown("report")

    honest, leaky = map(float, re.findall(r"test mae: (\S+)", printed("leak")))
    assert 1.3 < honest < 2.6
    assert leaky < honest / 4
    assert "W001" in printed("leak", "stderr")
    assert '"economy" gives the target "mpg" away' in shown("caught", "text/plain")

    predicted, low, high = map(float, shown("new", "text/plain").split()[-3:])
    assert 25 < low < predicted < high < 45
    script = Path("auto_mpg.py").read_text()
    assert "keras.Sequential" in script
    assert printed("export").strip() == script.strip()
