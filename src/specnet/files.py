"""Writing files so that a failure leaves nothing half done."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from specnet.diagnostics import errors


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a full disk or a missing permission into a diagnostic."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise errors.CANNOT_WRITE.error(
            f"cannot write {path}: {os.strerror(error.errno) if error.errno else error}",
            "free some space, or choose a place where you may write",
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file beside `path`, which takes its place only if the block succeeds."""
    with writing(path):
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            yield path
            return
        target = path.resolve()
        temporary = target.with_name(f".{secrets.token_hex(4)}.partial{target.suffix}")
        try:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def require_not_among(output: Path, sources: Iterable[Path], what: str) -> None:
    """Refuse to write over one of the files that the output is made from, which `what` names."""
    if output.is_file() and any(path.is_file() and output.samefile(path) for path in sources):
        message = f"writing {output} would destroy {what} that it is made from"
        raise errors.CANNOT_WRITE.error(message, "choose another name")


def is_partial(path: Path) -> bool:
    """Whether it is a temporary file of `replacing`, which only a killed process leaves behind."""
    return re.fullmatch(r"\.[0-9a-f]{8}\.partial(\.[^.]*)?", path.name) is not None


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    import platformdirs

    written = os.environ.get("SPECNET_CACHE")
    return Path(written or platformdirs.user_cache_dir("specnet")).expanduser()
