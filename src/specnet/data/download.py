"""Downloads, checked against their checksum and kept for next time."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests

from specnet.diagnostics import Key, errors

CACHE_VARIABLE = "SPECNET_CACHE"
_TIMEOUT_SECONDS = 60


def download(url: str, sha256: str, at: Key) -> Path:
    cache = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("specnet"))
    fetch = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 20)
    # The file is named by its content alone, since a URL may hold a token.
    store = pooch.create(cache, "", registry={sha256: f"sha256:{sha256}"}, urls={sha256: url})
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True  # It would print the whole URL.
    try:
        return Path(store.fetch(sha256, downloader=fetch))
    except requests.RequestException as error:
        reason = _reason(error)
        raise errors.BAD_DOWNLOAD.error(
            f"cannot download {url}: {reason}", "check the address and the network", (*at, "path")
        ) from None
    except ValueError as error:
        actual = str(error).partition("but got ")[2][:64]
        raise errors.BAD_DOWNLOAD.error(
            f"the file at {url} has the sha256 {actual}, not {sha256}",
            "it has changed, or was cut off; if you trust the new file, update `sha256`",
            (*at, "sha256"),
        ) from None
    finally:
        logger.disabled = was_disabled


def file_name(url: str) -> str:
    return Path(urlsplit(url).path).name or "the download"


def _reason(error: requests.RequestException) -> str:
    if error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the reply was cut off"
    return (
        "the server did not answer"
        if isinstance(error, requests.ConnectionError | requests.Timeout)
        else "the address is not valid"
    )
