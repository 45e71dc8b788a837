"""Downloads, checked against their checksum and kept for next time."""

import gzip
import shutil
import ssl
import tempfile
import zlib
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from specnet.diagnostics import Key, errors
from specnet.files import cache_folder, checksum, replacing

_TIMEOUT_SECONDS = 60
_RETRIES = urllib3.Retry(
    status=3,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=0.5,
    respect_retry_after_header=False,  # It may ask for hours.
    raise_on_status=False,
    connect=0,
    read=0,
    other=0,
)


def download(url: str, sha256: str, at: Key) -> Path:
    path = cache_folder() / sha256  # Named by its content alone, since a URL may hold a token.
    if path.is_file() and checksum(path) == sha256.lower():
        return path
    with replacing(path) as temporary:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            is_gzipped = _fetch(url, temporary)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            reason, help = _explained(error)
            message = f"cannot download {url}: {reason}"
            raise errors.BAD_DOWNLOAD.error(message, help, (*at, "path")) from None
        found = [checksum(temporary)]
        # `Content-Encoding: gzip` marks a file that was packed for the journey, but many servers
        # also put it on a stored .gz file. The checksum tells which this is.
        if is_gzipped and sha256.lower() not in found and _unpack(temporary):
            found.append(checksum(temporary))
        if sha256.lower() not in found:
            actual = found[0 if _names_gzip(url) else -1]
            raise errors.BAD_DOWNLOAD.error(
                f"the file at {url} has the sha256 {actual}, not {sha256}",
                "it has changed, or was cut off; if you trust the new file, update `sha256`",
                (*at, "sha256"),
            )
    return path


def file_name(url: str) -> str:
    return Path(urlsplit(url).path).name or "the download"


def _names_gzip(url: str) -> bool:
    return file_name(url).lower().endswith(".gz")


def _fetch(url: str, path: Path) -> bool:
    """Save the reply, and say whether it is still in the gzip encoding that it came in."""
    headers = {"Accept-Encoding": "identity" if _names_gzip(url) else "gzip"}
    with requests.Session() as session, path.open("wb") as file:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRIES))
        with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
            reply.raise_for_status()
            is_gzipped = reply.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
            file.writelines(reply.raw.stream(1 << 20, decode_content=not is_gzipped))
    return is_gzipped


def _unpack(path: Path) -> bool:
    """Replace a gzip file by its content, if it is whole."""
    with tempfile.TemporaryFile(dir=path.parent) as packed:
        with path.open("rb") as file:
            shutil.copyfileobj(file, packed)
        packed.seek(0)
        try:
            with gzip.open(packed) as content, path.open("wb") as file:
                shutil.copyfileobj(content, file)
        except gzip.BadGzipFile, EOFError, zlib.error:
            return False
    return True


def _explained(error: Exception) -> tuple[str, str]:
    """The reason and the help. The libraries' own messages would show the URL's token."""
    help = "check the address and the network"
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"the server's certificate is not trusted ({cause.verify_message})",
            "if your organisation signs its own, set REQUESTS_CA_BUNDLE to its certificate file",
        )
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection could be agreed", "check that the server speaks https"
    if isinstance(error, requests.TooManyRedirects):
        return "the server redirects without end", help
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}", help
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server did not answer", help
    if isinstance(error, ValueError):
        return "the address is not valid", help
    return "the reply was cut off", help
