"""From a path, a folder, a glob, a URL or a pipe to files on this machine."""

import glob
import os
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote

from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import nearest, quoted
from specnet.files import checksum
from specnet.spec.data import File
from specnet.spec.loading import is_url

STANDARD_INPUT = "-"
_PART_SUFFIXES = (".parquet", ".parq", ".pq", ".feather", ".arrow")
_PARTITION_GAP = "__HIVE_DEFAULT_PARTITION__"


class FoundFile(File):
    """One of the files that a folder or a glob stands for, to be read on its own."""

    name: str
    size: int
    partitions: dict[str, str]


def found_files(path: str) -> list[FoundFile]:
    """None for a pipe. Their paths are absolute, since another process may read them."""
    return [
        FoundFile(
            path=str(found.absolute()),
            name=name,
            size=found.stat().st_size,
            partitions=partition_values(path, found),
        )
        for found, name in locate(File(path=path), ("data",))
        if not is_pipe(found)
    ]


def local_paths(path: str) -> list[Path]:
    """The files that a path, a folder or a glob stands for."""
    if os.path.isdir(path):
        return [found for found in sorted(Path(path).rglob("*")) if _is_part(found, path)]
    if os.path.exists(path) or path == STANDARD_INPUT:
        return [Path(path)]
    # Folders are often named with brackets, so only `*` and `?` count in them.
    folder, name = os.path.split(path)
    pattern = os.path.join(folder.replace("[", "[[]"), name)
    return [
        Path(found) for found in sorted(glob.glob(pattern, recursive=True)) if os.path.isfile(found)
    ]


def _is_part(path: Path, folder: str) -> bool:
    """Writers keep their logs and unfinished files under names that start with `_` or a dot."""
    steps = path.relative_to(folder).parts
    is_hidden = any(step.startswith(("_", ".")) and "=" not in step for step in steps)
    return not is_hidden and path.suffix.lower() in _PART_SUFFIXES and path.is_file()


def partition_values(given: str, found: Path) -> dict[str, str]:
    """The columns that folders such as `year=2024` hold, below what the given path spells out."""
    if is_url(given):
        return {}
    steps = Path(given).parts
    fixed = next((at for at, step in enumerate(steps) if re.search("[*?]", step)), len(steps))
    pairs = (step.split("=", 1) for step in found.parts[fixed:-1] if "=" in step[1:])
    return {unquote(key): "" if text == _PARTITION_GAP else unquote(text) for key, text in pairs}


def locate(file: File, at: Key) -> list[tuple[Path, str]]:
    """Each local file that an entry stands for, with its name."""
    if isinstance(file, FoundFile):
        return [(Path(file.path), file.name)]
    if is_url(file.path):
        if file.sha256 is None:
            raise errors.BAD_SOURCE.error(
                "a URL needs its `sha256`", "download the file and give its path", (*at, "path")
            )
        from specnet.io.download import download, file_name

        return [(download(file.path, file.sha256.lower(), at), file_name(file.path))]
    paths = local_paths(file.path) if "\0" not in file.path else []
    if os.path.isdir(file.path):
        if not paths or os.path.isdir(os.path.join(file.path, "_delta_log")):
            raise errors.UNREADABLE.error(
                f"{file.path} is a folder, but not a plain one of Parquet or Feather files",
                f"give a file or a glob such as {os.path.join(file.path, '*.csv')}; "
                "export a Delta table first, since it keeps its deleted rows",
                (*at, "path"),
            )
    elif not paths:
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
    if os.path.isdir(file.path):  # Its files often share one name.
        return [(path, path.relative_to(file.path).as_posix()) for path in paths]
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
