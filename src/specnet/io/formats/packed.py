"""gzip and zip files, unpacked to a plain file within a limit."""

import gzip
import zipfile
import zlib
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed, size
from specnet.spec import limits


def check_expansion(path: Path, label: str, unpacked_bytes: int) -> None:
    limit = max(limits.EXPANSION_FREE_BYTES, path.stat().st_size * limits.EXPANSION)
    if unpacked_bytes > limit:
        raise errors.TOO_LARGE.error(
            f"{label} expands to more than {size(limit)}, over {limits.EXPANSION} times its size",
            "if you trust the file, unpack it yourself",
            ("data",),
        )


def unpack(path: Path, label: str, target: Path) -> str | None:
    """Write the one file inside to `target`, and return its name if the archive has one."""
    try:
        if not zipfile.is_zipfile(path):
            with gzip.open(path) as source:
                _copy(source, target, path, label)
            return None
        with zipfile.ZipFile(path) as archive:
            member = _only_member(archive, label)
            check_expansion(path, label, member.file_size)
            with archive.open(member) as packed:
                _copy(packed, target, path, label)
            return member.filename
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise errors.UNREADABLE.error(
            f"cannot unpack {label}: {error}", "fetch or pack it again", ("data",)
        ) from None


def _only_member(archive: zipfile.ZipFile, label: str) -> zipfile.ZipInfo:
    # macOS adds hidden files of its own to an archive.
    files = [m for m in archive.infolist() if not m.is_dir() and Path(m.filename).name[0] != "."]
    if len(files) != 1:
        raise errors.UNREADABLE.error(
            f"{label} should hold one file, but holds "
            f"{listed(m.filename for m in files) or 'none'}",
            "unpack it, and give the table's own path",
            ("data",),
        )
    return files[0]


def _copy(source: IO[bytes] | BufferedIOBase, target: Path, path: Path, label: str) -> None:
    with target.open("wb") as file:
        while block := source.read(1 << 22):
            check_expansion(path, label, file.tell() + len(block))
            file.write(block)
