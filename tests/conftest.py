import os
import shutil

import pytest
from helpers import both_spec, houses
from hypothesis import HealthCheck, settings

import specnet

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For the tests that import ONNX Runtime themselves.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """A finished run with a number and a category as targets. Copy it before changing it."""
    return specnet.train(both_spec(), houses(), output=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)
