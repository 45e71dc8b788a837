from pathlib import Path

import pytest
from sklearn.datasets import _openml
from sklearn.datasets.tests.test_openml import _monkey_patch_webbased_functions as replay

import specnet

EXAMPLE = Path(__file__).parents[1] / "example.toml"
IRIS, TITANIC = 61, 40945


@pytest.fixture(autouse=True)
def recorded_replies(monkeypatch, tmp_path):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    replay(monkeypatch, IRIS, gzip_response=True)


def test_it_conforms():
    specnet.check_plugin("specnet-openml", {"openml": {"id": IRIS}})


def test_the_example_compiles_with_all_three_classes():
    plan = specnet.plan(EXAMPLE)
    assert plan.rows.test == 30
    assert specnet.inspect(EXAMPLE).columns[-1].distinct == 3


def test_a_table_is_found_by_name(tmp_path):
    spec = tmp_path / "iris.toml"
    spec.write_text('[data]\nsource = "openml"\noptions = { name = "iris", version = 1 }')
    assert specnet.inspect(spec).rows == 150


def test_text_and_gaps_come_through(monkeypatch):
    replay(monkeypatch, TITANIC, gzip_response=True)
    found = {
        c.name: c for c in specnet.inspect(EXAMPLE, set=[f"data.options.id={TITANIC}"]).columns
    }
    assert (found["age"].missing, found["sex"].levels) == (263, {"male": 843, "female": 466})


def test_the_second_reading_comes_from_the_cache(monkeypatch):
    first = specnet.inspect(EXAMPLE)
    monkeypatch.setattr(_openml, "urlopen", lambda *_, **__: pytest.fail("it went to the network"))
    assert specnet.inspect(EXAMPLE) == first


def test_an_id_and_a_name_together_are_refused_without_fetching():
    [problem] = specnet.validate(EXAMPLE, set=["data.options.name=iris"], use_data=False)
    assert "either `id`" in problem.help
