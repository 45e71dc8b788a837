"""The cores and memory that a container or a batch job leaves to this process."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")
_NOT_RECLAIMABLE = ("anon", "shmem"), ("total_rss", "total_shmem")
"""In `memory.stat` of cgroups v2 and v1. The rest is mostly cached files, which give way."""


@cache
def cores() -> int:
    """How many threads can be busy at once, under the CPU affinity and every CPU quota."""
    counts = [os.process_cpu_count()]
    for group in _cgroups("cpu"):
        with suppress(ValueError):  # The group sets no quota.
            quota, period = map(
                int, _words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
            )
            if quota > 0:
                counts.append(math.ceil(quota / period))
    return min(count or 1 for count in counts)


def cgroup_room() -> Iterator[int]:
    """The bytes left under each memory limit, after what every process under it holds."""
    for group in _cgroups("memory"):
        with suppress(ValueError):  # The group sets no limit.
            [limit] = map(int, _words(group, "memory.max", "memory.limit_in_bytes"))
            words = _words(group, "memory.stat")
            usage = dict(zip(words[::2], map(int, words[1::2]), strict=True))
            yield limit - max(sum(usage.get(key, 0) for key in keys) for keys in _NOT_RECLAIMABLE)


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of this process's control groups and of their parents, whose limits bind too."""
    paths: dict[str, PurePosixPath] = {}  # By controller; that of cgroups v2 has no name.
    for line in _text(_PROCESS / "cgroup").splitlines():
        _, names, path = line.split(":", 2)
        paths |= dict.fromkeys(names.split(","), PurePosixPath(path))
    for line in _text(_PROCESS / "mountinfo").splitlines():
        _, _, _, root, mount_point, *_, kind, _, options = line.split(" ")
        if kind == "cgroup2" or (kind == "cgroup" and controller in options.split(",")):
            own = paths.get(controller if kind == "cgroup" else "", PurePosixPath(root))
            # A container sees only the part of the hierarchy that starts at `root`.
            inner = own.relative_to(root) if own.is_relative_to(root) else PurePosixPath()
            yield from (Path(mount_point, group) for group in (inner, *inner.parents))


def _words(group: Path, *names: str) -> list[str]:
    """From whichever of the files exist: the two versions of cgroups name them differently."""
    return [word for name in names for word in _text(group / name).split()]


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
