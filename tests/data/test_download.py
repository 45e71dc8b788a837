import hashlib
import http.server
import threading

import pytest
from helpers import houses, price_spec

import specnet

BODY = houses().to_csv(index=False).encode()
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SPECNET_CACHE", str(tmp_path / "cache"))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(404 if "absent" in self.path else 200)
            self.send_header("Content-Length", len(BODY))
            self.end_headers()
            self.wfile.write(BODY[:100] if "cut" in self.path else BODY)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = 0, f"http://me:s3cret-word@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_is_fetched_once_and_its_credentials_are_not_stored(server):
    spec = price_spec(data={"path": f"{server.url}/houses.csv?token=t0ken-word", "sha256": SHA256})
    assert specnet.validate(spec) == []
    run = specnet.train(spec, output="run")
    assert server.requests == 1
    assert not [path for path in run.path.rglob("*.*") if b"-word" in path.read_bytes()]


@pytest.mark.parametrize(
    ("name", "sha256", "said"),
    [
        ("cut.csv", SHA256, "cut off"),
        ("houses.csv", "0" * 64, f"has the sha256 {SHA256}"),
        ("absent.csv", SHA256, "404"),
    ],
)
def test_a_bad_download_is_refused_and_nothing_is_kept(server, tmp_path, name, sha256, said):
    [found] = specnet.validate(price_spec(data={"path": f"{server.url}/{name}", "sha256": sha256}))
    assert found.code == "D007"
    assert said in found.message
    assert "s3cret" not in repr(found)
    assert not list((tmp_path / "cache").iterdir())


def test_a_url_needs_its_checksum(server):
    assert [x.code for x in specnet.validate(price_spec(data={"path": f"{server.url}/a.csv"}))] == [
        "S019"
    ]
    assert server.requests == 0
