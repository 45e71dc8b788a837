"""Training members on a Dask cluster."""

import pytest
from helpers import houses, price_spec, weights_of

import specnet
from specnet.observer import Silent

AUTO = price_spec(model={"preset": "fast", "members": 4, "depth": 1}, train={"epochs": 20})


class Killer(Silent):
    """Kills a worker once the first member has come back."""

    def __init__(self, worker):
        self.worker = worker

    def progress(self, title, done=0, total=0, detail=""):
        if title == "Training":
            self.worker.kill()


def test_a_cluster_gives_one_machines_model_though_a_worker_is_lost(cluster):
    address, workers, _, _ = cluster
    there = specnet.train(AUTO, houses(), cluster=address, observer=Killer(workers[0]))
    here = specnet.train(AUTO, houses())
    assert workers[0].wait(5)
    assert weights_of(there) == weights_of(here)
    assert there.history == here.history
    assert len(list(there.path.glob("checkpoints/member_*"))) == 4


@pytest.mark.parametrize("train", [{"callbacks": ["tensorboard"]}, {"memory": "1MB"}])
def test_what_cannot_travel_is_refused_before_connecting(train):
    with pytest.raises(specnet.SpecnetError, match=r"workers|--cluster"):
        specnet.train(price_spec(train=train), houses(30_000), cluster="tcp://127.0.0.1:1")
