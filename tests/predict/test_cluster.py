"""Scoring a folder of files on a Dask cluster."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import houses, invoke

from specnet.observer import Observer


class Saboteur(Observer):
    def __init__(self, worker):
        self.worker, self.notices = worker, []

    def progress(self, task, done=0, total=None, detail=""):
        if done == 3:
            self.worker.kill()

    def notice(self, text):
        self.notices.append(text)


def test_a_cluster_gives_one_machines_answers_or_nothing_though_a_worker_is_lost(run, cluster):
    address, workers, _, _ = cluster
    for at in range(12):
        # The first file is the slowest, and a folder's name holds one of the features.
        folder = Path("rows", f"town={'Ayr' if at < 6 else 'Hull'}")
        folder.mkdir(parents=True, exist_ok=True)
        rows = houses(5 if at else 20_000, seed=at).drop(columns="town")
        rows.to_parquet(folder / f"{at:02}.parquet")
    saboteur = Saboteur(workers[0])
    run.write(run.stream("rows", cluster=address, observer=saboteur), "out.parquet")
    assert workers[0].wait(5) == -9
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), run.predict("rows"))
    assert saboteur.notices == ['"town" has a level that training never saw, in 30 rows']

    before = Path("out.parquet").read_bytes()
    rows.assign(area="vast").to_parquet(folder / "99.parquet")
    result = invoke("predict", run.path, "rows", "--cluster", address, "-o", "out.parquet")
    assert result.exit_code == 1
    assert '"vast" on row 1 of town=Hull/99.parquet' in result.stderr
    assert Path("out.parquet").read_bytes() == before


@pytest.mark.parametrize("given", [["new.toml"], ["-"], ["--row", "area=1"]])
def test_a_cluster_takes_only_files(run, given):
    Path("new.toml").write_text("data.path = 'rows'")
    result = invoke("predict", run.path, *given, "--cluster", "tcp://127.0.0.1:1", "-o", "a.csv")
    assert "error[R005]: a cluster scores files" in result.stderr
