import hashlib
import io
import json
from pathlib import Path
from urllib.response import addinfourl

import pandas as pd
import pytest
from sklearn.datasets import _openml
from sklearn.datasets.tests.test_openml import _monkey_patch_webbased_functions as replay

import specnet
from specnet_openml import Options, load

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


ARFF = b"""@relation visits
@attribute count integer
@attribute 'a dose' INTEGER
@attribute day date "dd/MM/yyyy"
@attribute seen DATE "yyyy-MM-dd'T'HH:mm"
@attribute ward {1, 'b, c'}
@attribute serial numeric
@data
?,1,03/02/2020,2020-02-03T10:30,1,1
% A comment.
9007199254740993,1.5,?,'2020-02-04T23:05','b, c',2
"""


def publish(monkeypatch, content):
    names = ["count", "a dose", "day", "seen", "ward", "serial"]
    kinds = ["numeric", "numeric", "date", "date", "nominal", "numeric"]
    flags = {"is_ignore": "false", "is_target": "false"}
    features = [
        flags | {"name": name, "data_type": kind, "is_row_identifier": json.dumps(name == "serial")}
        for name, kind in zip(names, kinds, strict=True)
    ]
    about = {"format": "ARFF", "status": "active", "url": "https://localhost/visits.arff"}
    reply = {
        "data_set_description": about | {"md5_checksum": hashlib.md5(ARFF).hexdigest()},
        "data_features": {"feature": features},
    }

    def urlopen(request):
        body = content if request.full_url.endswith(".arff") else json.dumps(reply).encode()
        return addinfourl(io.BytesIO(body), {}, request.full_url)

    monkeypatch.setattr(_openml, "urlopen", urlopen)


def test_dates_gaps_and_fractions_are_read_as_written(monkeypatch):
    publish(monkeypatch, ARFF)
    assert load(Options(id=1)).to_dict("list") == {
        "count": [None, 9007199254740993],
        "a dose": [1, 1.5],
        "day": [pd.Timestamp(2020, 2, 3), pd.NaT],
        "seen": [pd.Timestamp(2020, 2, 3, 10, 30), pd.Timestamp(2020, 2, 4, 23, 5)],
        "ward": ["1", "b, c"],
    }


@pytest.mark.filterwarnings("ignore:Invalid cache")
def test_a_file_that_fails_its_checksum_is_refused(monkeypatch):
    publish(monkeypatch, ARFF.replace(b"1.5", b"2.5"))
    with pytest.raises(ValueError, match="checksum"):
        load(Options(id=1))
