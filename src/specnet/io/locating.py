"""From a path, a glob, a URL or a pipe to files on this machine."""

import glob
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import nearest, quoted
from specnet.files import checksum
from specnet.spec.data import File
from specnet.spec.loading import is_url

STANDARD_INPUT = "-"


def local_paths(path: str) -> list[Path]:
    """The files that a path or a glob stands for."""
    if os.path.exists(path) or path == STANDARD_INPUT:
        return [Path(path)]
    # Folders are often named with brackets, so only `*` and `?` count in them.
    folder, name = os.path.split(path)
    pattern = os.path.join(folder.replace("[", "[[]"), name)
    return [
        Path(found) for found in sorted(glob.glob(pattern, recursive=True)) if os.path.isfile(found)
    ]


def locate(file: File, at: Key) -> list[tuple[Path, str]]:
    """Each local file that an entry stands for, with its name."""
    if is_url(file.path):
        if file.sha256 is None:
            raise errors.BAD_SOURCE.error(
                "a URL needs its `sha256`", "download the file and give its path", (*at, "path")
            )
        from specnet.io.download import download, file_name

        return [(download(file.path, file.sha256.lower(), at), file_name(file.path))]
    paths = local_paths(file.path) if "\0" not in file.path else []
    if not paths:
        folder, name = os.path.split(file.path)
        near = nearest(name, os.listdir(folder or ".") if os.path.isdir(folder or ".") else [])
        help = f"did you mean {quoted(near)}?" if near else "check the path"
        raise errors.UNREADABLE.error(f"there is no file {file.path}", help, (*at, "path"))
    for path in paths:
        if file.sha256 and (actual := checksum(path)) != file.sha256.lower():
            raise errors.BAD_DOWNLOAD.error(
                f"{path.name} has the sha256 {actual}, not {file.sha256}",
                "if you trust the file, update `sha256`",
                (*at, "sha256"),
            )
    return [
        (path, "standard input" if str(path) == STANDARD_INPUT else path.name) for path in paths
    ]


def version_of(path: Path) -> tuple[int, ...] | None:
    """What differs once a file has been written to, replaced or removed."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def is_pipe(path: Path) -> bool:
    return str(path) == STANDARD_INPUT or (
        os.path.exists(path) and not path.is_file() and not path.is_dir()
    )


def spooled(pipe: Path, target: Path) -> Path:
    """A pipe's bytes as a file, since detecting how to read them takes more than one pass."""
    with ExitStack() as stack, target.open("wb") as file:
        is_standard = str(pipe) == STANDARD_INPUT
        source = sys.stdin.buffer if is_standard else stack.enter_context(pipe.open("rb"))
        shutil.copyfileobj(source, file)
    return target
