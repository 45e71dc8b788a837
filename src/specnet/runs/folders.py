"""Where runs go, and which folder a name stands for."""

import datetime
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from specnet.diagnostics import errors
from specnet.files import is_partial, replacing, writing
from specnet.runs import layout
from specnet.runs.manifest import read_manifest

_STAMP = "%Y%m%d-%H%M%S"


def is_finished(folder: Path) -> bool:
    return os.path.isfile(folder / layout.MANIFEST)


def is_started(folder: Path) -> bool:
    return os.path.isfile(folder / layout.START)


def find_run(path: Path) -> Path:
    """The folder itself, or the newest finished run in it."""
    if is_finished(path):
        return path
    if finished := [child for child in children(path) if is_finished(child)]:
        return max(finished, key=_recency)
    if is_started(path) or any(map(is_started, children(path))):
        message = f"the run in {path} has not finished"
        raise errors.NO_RUN.error(message, f"finish it with: specnet train SPEC --resume {path}")
    raise errors.NO_RUN.error(f"there is no run in {path}", "give the folder that `train` printed")


def find_resumable(path: Path) -> Path:
    """The folder itself, or the newest run in it, finished or not."""
    begun = [child for child in children(path) if is_started(child) or is_finished(child)]
    is_parent = begun and not is_started(path) and not is_finished(path)
    return max(begun, key=_recency) if is_parent else path


def _recency(run: Path) -> tuple[str, bool, str]:
    """From the folder's name or, if the user chose that, from the run. Copying keeps both."""
    if stamp := re.match("[0-9]{8}-[0-9]{6}", run.name):
        return stamp[0], True, run.name
    if is_finished(run):
        moment = datetime.datetime.fromisoformat(read_manifest(run).provenance.created)
    else:
        moment = datetime.datetime.fromtimestamp((run / layout.START).stat().st_mtime, datetime.UTC)
    return moment.strftime(_STAMP), False, run.name


def new_folder(parent: Path, prefix: str = "") -> Path:
    """A folder named for this moment, which no other process can also get."""
    stamp = prefix + datetime.datetime.now(datetime.UTC).strftime(_STAMP)
    with writing(parent):
        parent.mkdir(parents=True, exist_ok=True)
        for count in itertools.count():
            with suppress(FileExistsError):
                folder = parent / (f"{stamp}-{count:03}" if count else stamp)
                folder.mkdir()
                break
    return folder


def require_free(folder: Path, *, may_be_started: bool = False) -> None:
    # The lock comes first: a run in progress looks just like one that was abandoned.
    with locked(folder) if os.path.exists(folder / layout.LOCK) else nullcontext():
        _require_no_content(folder, may_be_started)


def _require_no_content(folder: Path, may_be_started: bool) -> None:
    if is_finished(folder):
        message, help = (
            f"{folder} holds a finished run",
            "choose another folder, or delete that one",
        )
    elif may_be_started:
        return
    elif is_started(folder):
        message, help = f"{folder} holds an unfinished run", f"use --resume {folder}, or delete it"
    elif folder.is_file() or any(not _is_leftover(child) for child in children(folder)):
        message, help = f"{folder} is not an empty folder", "choose a new or empty one"
    else:
        return
    raise errors.CANNOT_WRITE.error(message, help)


@contextmanager
def claimed(folder: Path, *, may_be_started: bool = False) -> Iterator[None]:
    """Hold a folder that is free to write in, and sweep up after any process killed in it."""
    require_free(folder, may_be_started=may_be_started)
    with locked(folder):
        _require_no_content(folder, may_be_started)  # Another process may have been first.
        with writing(folder):
            for path in filter(is_partial, list(folder.rglob(".*"))):
                path.unlink()
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder against other processes. The system frees it even after `kill -9`."""
    import filelock  # Only training needs it, and it is slow to import.

    lock = filelock.FileLock(folder / layout.LOCK, blocking=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            message = f"{folder} is in use by another process"
            raise errors.CANNOT_WRITE.error(
                message, "wait for it, or choose another folder"
            ) from None
    try:
        yield
    finally:
        lock.release()
        if not is_started(folder) or is_finished(folder):
            with suppress(OSError):
                (folder / layout.LOCK).unlink()


def copy_checkpoints(source: Path, target: Path) -> None:
    for checkpoint in (source / layout.CHECKPOINTS).glob("member_*.npz"):
        with replacing(target / layout.CHECKPOINTS / checkpoint.name) as temporary:
            shutil.copyfile(checkpoint, temporary)


def drop_checkpoints(folder: Path, pattern: str = "*") -> None:
    with writing(folder):
        for checkpoint in (folder / layout.CHECKPOINTS).glob(f"{pattern}.npz"):
            checkpoint.unlink()


def discard(folder: Path) -> None:
    """Remove what a failed training left, and the folder if that was all."""
    shutil.rmtree(folder / layout.CHECKPOINTS, ignore_errors=True)
    with suppress(OSError):
        (folder / layout.LOCK).unlink(missing_ok=True)
        folder.rmdir()


def _is_leftover(path: Path) -> bool:
    """What a process that was killed in its first moments leaves."""
    if path.name in (layout.CHECKPOINTS, layout.SEARCH) and path.is_dir():
        return all(map(_is_leftover, children(path)))
    return path.name == layout.LOCK or is_partial(path)


def children(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if os.path.isdir(folder) else []
