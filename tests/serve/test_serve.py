import asyncio
import json
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from helpers import command_line, houses

from specnet.serve import app, serve

ROW = {"area": 80, "rooms": 3, "town": "Bath", "listed": "2021-03-04"}


@contextmanager
def serving(run, *options):
    with subprocess.Popen(
        command_line("serve", run.path, "--port", 0, *options), stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            with httpx.Client(base_url=url, timeout=30, trust_env=False) as client:
                yield server, client
        finally:
            server.kill()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="module")
def client(run):
    with serving(run, "--allow-host", "Models.example") as (_, client):
        yield client


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((name, 200) for name in ("localhost", "LOCALHOST.:80", "[::1]:80", "models.example:443")),
        *((name, 400) for name in ("other.example", "localhost.example", "127.0.0.1.example", "[")),
    ],
)
def test_only_loopback_names_and_allowed_ones_are_answered(client, host, status):
    assert client.get("/", headers={"Host": host}).status_code == status
    assert client.post("/predict", json={"rows": []}, headers={"Host": host}).status_code == status


def test_a_byte_order_mark_is_ignored(client, run):
    reply = client.post("/predict", content=json.dumps({"rows": [ROW]}).encode("utf-8-sig"))
    assert reply.json()["predictions"] == run.predict([ROW])


def test_predict_takes_only_post(client):
    assert client.get("/predict").status_code == 405


def test_a_body_that_trickles_in_gets_408(run, monkeypatch):
    monkeypatch.setattr(app, "BODY_SECONDS", 0.05)

    async def trickle():
        for _ in range(100):
            yield b" "
            await asyncio.sleep(0.01)

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app.create_app(run))) as client:
            return await client.post("http://localhost/predict", content=trickle())

    assert asyncio.run(post()).status_code == 408


def test_sigterm_ends_it_with_0_though_an_upload_has_stalled(run):
    with (
        serving(run) as (server, client),
        socket.create_connection(("127.0.0.1", client.base_url.port), 30) as upload,
    ):
        upload.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert client.get("/health", headers={"Host": "models.example"}).status_code == 400
        server.terminate()
        assert server.wait(15) == 0
        assert upload.recv(12) == b"HTTP/1.1 503"


@pytest.mark.parametrize("count", [0, 3, 900])
def test_it_answers_as_python_does(client, run, count):
    rows = houses(count, seed=1).to_dict("records")
    assert client.post("/predict", json={"rows": rows}).json() == {
        "predictions": run.predict(rows),
        "notices": [],
    }


def test_health_options_and_notices(client):
    assert client.get("/health").json()["status"] == "ok"
    answer = client.post("/predict", json={"rows": [ROW | {"town": "Zug"}], "interval": 0.8}).json()
    assert answer["predictions"][0]["price_low"] < answer["predictions"][0]["price_high"]
    assert "never saw" in answer["notices"][0]


@pytest.mark.parametrize(
    ("row", "column"),
    [
        (ROW | {"area": "big"}, "area"),
        (ROW | {"town": {}}, "town"),
        ({"area": 1}, "rooms"),
        (7, None),
    ],
)
def test_a_bad_row_gets_422_with_its_row_and_column(client, row, column):
    reply = client.post("/predict", json={"rows": [ROW, row]})
    [fault] = reply.json()["detail"]
    assert (reply.status_code, fault["row"], fault["column"]) == (422, 1, column)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff",
        b"[" * 100_000,
        b'{"rows": [{"area": 1e999}]}',
        b'{"rows": [{"area": "\\ud800"}]}',
    ],
    ids=range(5),
)
def test_a_malformed_body_gets_422(client, body):
    assert client.post("/predict", content=body).status_code == 422


@pytest.mark.parametrize("is_chunked", [False, True])
def test_an_oversized_body_gets_413(client, is_chunked):
    chunks = [b" " * 1_000_000] * 11
    assert (
        client.post(
            "/predict", content=iter(chunks) if is_chunked else b"".join(chunks)
        ).status_code
        == 413
    )


def test_the_schema_has_the_runs_own_columns(client):
    body = client.get("/openapi.json").json()["paths"]["/predict"]["post"]["requestBody"][
        "content"
    ]["application/json"]
    assert body["schema"]["properties"]["rows"]["items"]["required"] == list(ROW)
    assert client.post("/predict", json=body["example"]).status_code == 200


def test_nothing_gets_a_500_and_answers_match_the_schema(client):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{client.base_url}/openapi.json",
    ]
    options = ["--checks", checks, "--max-examples", "100", "--seed", "0"]
    tried = subprocess.run([*command, *options], capture_output=True, text=True)
    assert tried.returncode == 0, tried.stdout
    assert int(re.search(r"(\d+) generated", tried.stdout)[1]) > 100


def test_even_a_client_that_connects_during_start_up_gets_its_replies_undelayed(run, monkeypatch):
    """Otherwise each small reply waits 40 ms for an acknowledgement."""
    create_server, early, flags = socket.create_server, socket.socket(), []

    def listen(*arguments, **options):
        early.connect((listener := create_server(*arguments, **options)).getsockname())
        return listener

    async def accept(listener):
        accepted = asyncio.Queue()
        async with await asyncio.start_server(lambda _, w: accepted.put_nowait(w), sock=listener):
            own = (writer := await accepted.get()).get_extra_info("socket")
            flags.append(own.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
            writer.close()

    monkeypatch.setattr(socket, "create_server", listen)
    monkeypatch.setattr("uvicorn.Server.run", lambda _, sockets: asyncio.run(accept(*sockets)))
    with early:
        serve(run, "127.0.0.1", 0, lambda url: None)
    assert list(map(bool, flags)) == [True]
