"""The examples in the README and the docs, run as they stand."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, SPECS, invoke

import specnet

PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
    *ROOT.glob("plugins/*/README.md"),
]


def blocks(page):
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page.name not in ("plugins.md", "commands.md")
        and "plugins" not in page.parts
        and blocks(page)
    ],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run(page):
    shutil.copytree(SPECS, "specs")
    names = {}
    for language, _, text in blocks(page):
        if language == "toml":
            Path("example.toml").write_text(text)
            assert specnet.validate("example.toml") == []
        elif language == "python":
            exec(text, names)
        elif language == "sh":
            for line in re.findall("^specnet .*", text, re.MULTILINE):
                result = invoke(*shlex.split(line, comments=True)[1:])
                assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_plugin_guide_leads_from_an_empty_folder_to_a_conforming_plugin():
    for _, name, text in blocks(ROOT / "docs/plugins.md"):
        if name:
            Path(name).write_text(text)
    install = ["pip", "install", "--quiet", "--no-build-isolation", "--target", "site", "."]
    subprocess.run([sys.executable, "-m", *install], check=True)
    test = [sys.executable, "-m", "pytest", "test_dice.py"]
    path = os.pathsep.join(["site", str(ROOT / "src")])
    variables = os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    tested = subprocess.run(test, env=variables, capture_output=True, text=True)
    assert "1 passed" in tested.stdout
