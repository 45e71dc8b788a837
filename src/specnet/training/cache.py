"""Compiled loops on disk, so that a later process need not compile them again.

The cache only ever saves time. An entry that cannot be read or written is passed over.
"""

import hashlib
import io
import os
import platform
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from specnet.diagnostics import SpecnetError
from specnet.files import cache_folder, write_whole
from specnet.resources import cores

MOST_BYTES = 200_000_000
_COMPILER_VARIABLES = ("XLA_FLAGS", "TF_XLA_FLAGS", "TF_NUM_INTRAOP_THREADS")
_CHECKSUM_BYTES = 32


def key_of(description: str) -> str:
    """The name of an entry that suits only this source code, processor and these settings."""
    return hashlib.sha256((_setting() + description).encode()).hexdigest()


def read(key: str) -> dict[str, bytes] | None:
    with suppress(OSError):
        path = _private_folder() / key
        stored = path.read_bytes()
        checksum, archive = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum == _checksum(key, archive):
            os.utime(path)  # The entries that were used last are kept longest.
            with zipfile.ZipFile(io.BytesIO(archive)) as files:
                return {name: files.read(name) for name in files.namelist()}
    return None


def write(key: str, files: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    with suppress(OSError, SpecnetError):
        folder = _private_folder()
        write_whole(folder / key, _checksum(key, buffer.getvalue()) + buffer.getvalue())
        _trim(folder)


def _checksum(key: str, archive: bytes) -> bytes:
    return hashlib.sha256(key.encode() + archive).digest()


def _private_folder() -> Path:
    """Entries are machine code, so a folder that anyone else could have written to is refused."""
    folder = cache_folder() / "loops"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if os.name == "posix" and (status.st_uid != os.geteuid() or status.st_mode & 0o077):
        raise PermissionError(f"{folder} is not private")
    return folder


def _trim(folder: Path) -> None:
    """Whatever a killed process has left behind ages and goes like any entry."""
    entries, size = [], 0
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # Another process may be trimming too.
            entries.append((path.stat(), path))
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        if (size := size + status.st_size) > MOST_BYTES:
            path.unlink(missing_ok=True)


@cache
def _setting() -> str:
    # Two commits may share a version number, so the source stands in for it.
    source = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source.update(path.read_bytes())
    variables = [os.environ.get(name) for name in _COMPILER_VARIABLES]
    return repr((source.hexdigest(), _processor(), cores(), variables))


def _processor() -> object:
    """Its model and instructions where Linux lists them, and elsewhere the machine itself."""
    with suppress(OSError):
        listed = Path("/proc/cpuinfo").read_text()
        if found := re.findall(r"^(?:model name|flags|CPU part|Features)\s*:.*", listed, re.M):
            return sorted(set(found))
    return tuple(platform.uname())
