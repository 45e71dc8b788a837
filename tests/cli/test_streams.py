import os
import shutil
import subprocess

import pytest
from helpers import command_line, houses, price_spec, saved

import specnet


@pytest.fixture
def unread_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def specnet_with(closing, *arguments, **streams):
    command = ["sh", "-c", f'exec "$@" {closing}', "sh", *command_line(*arguments)]
    return subprocess.run(command, text=True, **streams)


@pytest.fixture
def predict(run):
    """Naming the run by its parent draws a notice, before any row is written."""
    shutil.copytree(run.path, "runs/one")
    houses(5).to_csv("rows.csv", index=False)
    return "predict", "runs", "rows.csv"


@pytest.mark.parametrize("closing", ["2>&-", ""], ids=["closed", "unread"])
def test_a_standard_error_that_nobody_reads_is_harmless(predict, unread_pipe, closing):
    ran = specnet_with(closing, *predict, stdout=subprocess.PIPE, stderr=unread_pipe)
    assert (ran.returncode, len(ran.stdout.splitlines())) == (0, 6)


def test_a_closed_standard_output_is_named_only_if_results_are_lost(predict):
    ran = specnet_with(">&-", *predict, stderr=subprocess.PIPE)
    assert (ran.returncode, "standard output is closed" in ran.stderr) == (1, True)
    assert specnet_with("<&- >&- 2>&-", *predict, "-o", "out.csv").returncode == 0


def test_training_finishes_its_run_with_every_stream_closed(tmp_path):
    specnet_with("<&- >&- 2>&-", "train", saved(tmp_path, price_spec()), "-o", "out")
    assert specnet.load("out").metrics["test"]
