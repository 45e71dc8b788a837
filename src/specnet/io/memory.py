"""Refusing a job that cannot fit in memory, before the system kills it."""

import sys

import psutil
import pyarrow as pa

from specnet.diagnostics import Key, errors
from specnet.diagnostics.wording import size
from specnet.resources import cgroup_room

TENSORFLOW_BYTES = 1_000_000_000
"""What TensorFlow takes to load, and to compile a small network. Processes share half of it."""

_TENSORFLOW_ADDRESSES = 2_200_000_000
"""What it maps as it loads, all of which counts under `ulimit -v`."""

_TRIVIAL_BYTES = 50_000_000
_STREAMING_BYTES = (250_000_000, 500_000_000, 1_000_000_000, 2_000_000_000)


def available_bytes() -> int:
    return max(0, min(psutil.virtual_memory().available, *cgroup_room(), _address_room()))


def streaming_memory(needed: float, written: int | None) -> int | None:
    """None if a table of so many bytes may stay in memory; otherwise, what it may take."""
    if written is not None:
        return written if needed > written else None
    if needed <= _STREAMING_BYTES[0]:
        return None
    room = available_bytes() - (0 if "tensorflow" in sys.modules else TENSORFLOW_BYTES)
    # Round figures, so that a little more or less free memory gives the same model.
    fitting = [one for one in _STREAMING_BYTES if one <= room] or _STREAMING_BYTES[:1]
    return fitting[-1] if needed > room else None


def release_freed_memory() -> None:
    """The C allocator keeps what one thread has freed, where no other thread can use it."""
    pa.system_memory_pool().release_unused()


def _address_room() -> int:
    process = psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        return cap - process.memory_info().vms
    return sys.maxsize


def require_memory(needed: float, what: str, help: str, at: Key | None = None) -> None:
    if needed > _TRIVIAL_BYTES and needed > (free := available_bytes()):
        raise errors.TOO_LARGE.error(
            f"{what} would need about {size(needed)} of memory, and {size(free)} is free", help, at
        )


def require_memory_to_train(needed: float, what: str, help: str, at: Key | None = None) -> None:
    """As `require_memory`, and with room for TensorFlow if it is yet to load."""
    if "tensorflow" not in sys.modules:
        is_capped = _address_room() < needed + _TENSORFLOW_ADDRESSES
        own = _TENSORFLOW_ADDRESSES if is_capped else TENSORFLOW_BYTES
        if needed < own:  # A smaller network would not help much.
            help, at = "free some memory, or raise the container's or the job's limit", None
        needed, what = needed + own, f"{what}, with TensorFlow itself,"
    require_memory(needed, what, help, at)
