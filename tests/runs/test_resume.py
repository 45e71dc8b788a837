import signal
import subprocess
import time
from pathlib import Path

import pytest
from helpers import command_line, dense, houses, price_spec, saved, stack, weights_of

import specnet
from specnet.observer import Observer

NOISY = stack(dense(8, "relu"), "batch_normalization", {"type": "dropout", "rate": 0.2}, dense(1))
CALLBACKS = [
    {"type": "reduce_lr_on_plateau", "patience": 2, "factor": 0.9, "cooldown": 2},
    {"type": "early_stopping", "patience": 10**5},
]


def noisy_spec(epochs, **tables):
    return (
        price_spec(
            model=NOISY,
            train={"epochs": epochs, "optimizer": {"learning_rate": 0.05}, "callbacks": CALLBACKS},
        )
        | tables
    )


class Interrupter(Observer):
    def __init__(self, epoch):
        self.epoch = epoch

    def progress(self, task, done=0, total=None, detail=""):
        if done == self.epoch:
            raise KeyboardInterrupt


def interrupted(spec, epoch=7):
    with pytest.raises(KeyboardInterrupt):
        specnet.train(spec, houses(), output="out", observer=Interrupter(epoch))


@pytest.fixture
def every_epoch(monkeypatch):
    monkeypatch.setattr("specnet.training.checkpoint._LEAST_INTERVAL_SECONDS", 0)
    monkeypatch.setattr("specnet.training.checkpoint._INTERVAL_IN_SAVES", 0)


@pytest.mark.parametrize(
    "spec",
    [noisy_spec(30), price_spec(model={"preset": "fast"}, train={"epochs": 30})],
    ids=["written", "auto"],
)
@pytest.mark.parametrize("epoch", [0, 19])
def test_resuming_gives_exactly_the_unbroken_run(every_epoch, spec, epoch):
    interrupted(spec, epoch)
    assert bool(list(Path("out/checkpoints").glob("*.npz"))) == bool(epoch)
    resumed, unbroken = specnet.train(spec, houses(), resume="out"), specnet.train(spec, houses())
    assert (weights_of(resumed), resumed.history) == (weights_of(unbroken), unbroken.history)


def test_a_finished_run_with_more_epochs_goes_on_in_a_new_folder():
    short = specnet.train(noisy_spec(10), houses())
    longer = specnet.train(noisy_spec(25), houses(), resume=short.path)
    assert weights_of(longer) == weights_of(specnet.train(noisy_spec(25), houses()))
    assert len(specnet.load(short.path).history) == 10


@pytest.mark.parametrize(
    ("spec", "frame", "said"),
    [
        (noisy_spec(30, seed=4), houses(), "seed was left out and is now 4"),
        (noisy_spec(20), houses(), "train.epochs was 30 and is now 20"),
        (noisy_spec(30), houses().assign(rooms=1), 'the data has changed in "rooms"'),
        (noisy_spec(30), houses().iloc[:, ::-1], "columns are now in another order"),
    ],
)
def test_a_change_is_refused_by_name(spec, frame, said):
    interrupted(noisy_spec(30))
    with pytest.raises(specnet.RunError, match=said):
        specnet.train(spec, frame, resume="out")


def test_a_damaged_checkpoint_is_named(every_epoch):
    interrupted(noisy_spec(30))
    Path("out/checkpoints/member_0.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(specnet.RunError, match=r"member_0\.npz is damaged"):
        specnet.train(noisy_spec(30), houses(), resume="out")


def test_real_signals_leave_a_run_that_resumes_to_the_same_model(tmp_path):
    spec = saved(
        tmp_path,
        noisy_spec(400, train={"epochs": 400, "batch_size": 4, "callbacks": CALLBACKS}),
        houses(5000),
    )
    checkpoint = Path("out/checkpoints/member_0.npz")
    for how, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
        before = checkpoint.exists() and checkpoint.stat().st_mtime_ns
        process = subprocess.Popen(
            command_line("train", spec, "--resume", "out"), stderr=subprocess.PIPE
        )
        while process.poll() is None and before == (
            checkpoint.exists() and checkpoint.stat().st_mtime_ns
        ):
            time.sleep(0.01)
        process.send_signal(how)
        assert (b"Traceback" in process.communicate()[1], process.returncode) == (False, status)
        with pytest.raises(specnet.RunError, match="has not finished"):
            specnet.load("out")
    assert weights_of(specnet.train(spec, resume="out")) == weights_of(specnet.train(spec))


def test_more_epochs_do_not_restart_a_run_that_stopped_early_and_it_says_so():
    spec = price_spec(
        train={"epochs": 5, "callbacks": [{"type": "early_stopping", "min_delta": 9}]}
    )
    stopped = specnet.train(spec, houses())
    with pytest.warns(specnet.SpecnetWarning, match="stopped by early_stopping"):
        longer = specnet.train(spec, houses(), set=["train.epochs=9"], resume=stopped.path)
    assert longer.history == stopped.history
