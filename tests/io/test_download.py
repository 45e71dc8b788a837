import datetime
import gzip
import hashlib
import http.server
import ssl
import threading

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from helpers import houses, price_spec

import specnet
from specnet.io import download

BODY = houses().to_csv(index=False).encode()
SHA256 = hashlib.sha256(BODY).hexdigest()
PACKED = gzip.compress(BODY, mtime=0)
PACKED_SHA256 = hashlib.sha256(PACKED).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("SPECNET_CACHE", str(tmp_path / "cache"))

    monkeypatch.setattr(download._RETRIES, "backoff_factor", 0)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            is_busy = self.server.requests <= self.server.failures
            self.send_response(404 if "absent" in self.path else 503 if is_busy else 200)
            body = PACKED if "encoded" in self.path else BODY
            if body is PACKED:
                self.send_header("Content-Encoding", "gzip")
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body[:100] if "cut" in self.path else body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.failures = 0
        server.requests, server.url = 0, f"http://me:s3cret-word@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_is_fetched_once_and_its_credentials_are_not_stored(server):
    spec = price_spec(
        data={"path": f"{server.url}/houses.csv?token=t0ken-s3cret", "sha256": SHA256}
    )
    assert specnet.validate(spec) == []
    run = specnet.train(spec, output="run")
    assert server.requests == 1
    assert not [path for path in run.path.rglob("*.*") if b"s3cret" in path.read_bytes()]


@pytest.mark.parametrize(
    ("name", "sha256", "said"),
    [
        ("cut.csv", SHA256, "cut off"),
        ("houses.csv", "0" * 64, f"has the sha256 {SHA256}"),
        ("encoded.csv", "0" * 64, f"has the sha256 {SHA256}"),
        ("encoded.csv.gz", "0" * 64, f"has the sha256 {PACKED_SHA256}"),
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


def problems(url, sha256=SHA256):
    return [x.message for x in specnet.validate(price_spec(data={"path": url, "sha256": sha256}))]


@pytest.mark.parametrize(
    ("name", "sha256"), [("encoded.csv", SHA256), ("encoded.csv.gz", PACKED_SHA256)]
)
def test_the_checksum_is_the_files_own_whatever_the_content_encoding(server, name, sha256):
    assert problems(f"{server.url}/{name}", sha256) == []


def test_a_busy_server_is_asked_four_times(server):
    server.failures = 7
    [message] = problems(f"{server.url}/a.csv")
    assert ("answered 503" in message, server.requests) == (True, 4)
    assert problems(f"{server.url}/a.csv") == []


def test_a_damaged_copy_in_the_cache_is_fetched_again(server, tmp_path):
    problems(f"{server.url}/a.csv")
    (tmp_path / "cache" / SHA256).write_bytes(BODY[:100])
    assert (problems(f"{server.url}/a.csv"), server.requests) == ([], 2)


def test_a_bad_certificate_is_named_as_the_cause(server, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    (tmp_path / "own.pem").write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "own.pem")
    server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], True), ("", 0))
    [message] = problems(f"{server.url.replace('http', 'https')}/a.csv")
    assert "certificate is not trusted (self" in message
