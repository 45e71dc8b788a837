"""The OpenAPI document against real responses."""

import jsonschema
import pytest
from helpers import ROOT, houses

import specnet
from specnet.serve import app


def described(client, reply):
    """The reply's JSON, once it has been checked against its schema."""
    request = reply.request
    operation = client.get("/openapi.json").json()["paths"][request.url.path][
        request.method.lower()
    ]
    schema = operation["responses"][str(reply.status_code)]["content"]["application/json"]["schema"]
    jsonschema.validate(reply.json(), schema)
    return schema


def test_the_fullest_answer_has_every_described_column_and_the_barest_the_required(run, client_of):
    client, [row] = client_of(run), houses(1).to_dict("records")
    fullest = client.post("/predict", json={"rows": [row], "interval": 0.8, "reasons": 99})
    columns = described(client, fullest)["properties"]["predictions"]["items"]
    assert set(fullest.json()["predictions"][0]) == set(columns["properties"])
    del row["id"]
    barest = client.post("/predict", json={"rows": [row]})
    assert set(barest.json()["predictions"][0]) == set(columns["required"])


def test_each_kind_of_reply_is_described(odd_run, client_of):
    client = client_of(odd_run)
    request = client.get("/openapi.json").json()["paths"]["/predict"]["post"]["requestBody"]
    example = request["content"]["application/json"]["example"]
    example["rows"][0]["day"] = None
    replies = [
        client.post("/predict", json=example | {"reasons": 2}),
        client.get("/health"),
        client.get("/health", headers={"Host": "other.example"}),
        client.post("/predict", content=b" " * (app.MOST_BYTES + 1)),
        client.post("/predict", json={"rows": [{}]}),
        client.post("/predict", json=example | {"reasons": -1}),
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 400, 413, 422, 422]
    for reply in replies:
        described(client, reply)


def test_reasons_are_pythons(run, client_of):
    rows = houses(3, seed=1).to_dict("records")
    reply = client_of(run).post("/predict", json={"rows": rows, "reasons": 2})
    assert reply.json()["predictions"] == run.predict(rows, reasons=2)


@pytest.mark.parametrize(("count", "cause"), [(1, "train it again"), (1001, "at most 1,000 rows")])
def test_reasons_that_cannot_be_given_are_refused_with_the_cause(client_of, count, cause):
    client = client_of(specnet.load(ROOT / "tests/runs/stored/format-1-written"))
    reply = client.post("/predict", json={"rows": houses(count).to_dict("records"), "reasons": 1})
    assert reply.status_code == 422
    assert cause in reply.json()["detail"][0]["msg"]
