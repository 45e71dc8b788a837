"""Refusing a job that cannot fit in memory, before the system kills it."""

from contextlib import suppress
from pathlib import Path

import psutil

from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import size

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_TRIVIAL_BYTES = 50_000_000


def available_bytes() -> int:
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            room.append(int(Path(path).read_text()) - used.rss)
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - used.vms)
    return max(0, min(room))


def require_memory(needed: float, what: str, help: str, at: Key | None = None) -> None:
    if needed > _TRIVIAL_BYTES and needed > (free := available_bytes()):
        raise errors.TOO_LARGE.error(
            f"{what} would need about {size(needed)} of memory, and {size(free)} is free", help, at
        )
