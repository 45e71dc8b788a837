import os
import sys

import pytest

from specnet import SpecnetError, resources
from specnet.io import memory

GB = 10**9


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Lays out what Linux shows a process on 16 cores, in the group /jobs/42/step."""

    def lay_out(version, files, root="/"):
        group = "0::" if version == 2 else "3:cpu,cpuacct,memory:"
        mount = "cgroup2 none rw" if version == 2 else "cgroup none rw,cpu,cpuacct,memory"
        (tmp_path / "cgroup").write_text(f"{group}/jobs/42/step\n")
        (tmp_path / "mountinfo").write_text(
            f"1 0 8:1 / / rw - ext4  rw\n2 1 0:9 {root} {tmp_path}/groups rw shared:4 - {mount}\n"
        )
        for name, content in files.items():
            (path := tmp_path / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{content}\n")

    monkeypatch.setattr(resources, "_PROCESS", tmp_path)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 16)
    resources.cores.cache_clear()
    yield lay_out
    resources.cores.cache_clear()


@pytest.mark.parametrize(
    ("version", "files", "root", "cores"),
    [
        (2, {"jobs/42/step/cpu.max": "max 100000"}, "/", 16),
        (2, {"jobs/42/step/cpu.max": "800000 100000", "jobs/cpu.max": "250000 100000"}, "/", 3),
        (2, {"cpu.max": "10000 100000"}, "/", 1),
        (2, {"cpu.max": "6400000 100000"}, "/", 16),
        (1, {"jobs/cpu.cfs_quota_us": -1, "jobs/cpu.cfs_period_us": 100000}, "/", 16),
        (1, {"jobs/42/cpu.cfs_quota_us": 200, "jobs/42/cpu.cfs_period_us": 100}, "/", 2),
        (1, {"step/cpu.cfs_quota_us": 400, "step/cpu.cfs_period_us": 100}, "/jobs/42", 4),
    ],
)
def test_the_tightest_quota_or_the_affinity_sets_the_cores(system, version, files, root, cores):
    system(version, files, root)
    assert resources.cores() == cores


def test_a_system_without_cgroups_has_no_limits(system):
    assert (resources.cores(), list(resources.cgroup_room())) == (16, [])


@pytest.mark.parametrize(
    ("version", "limit", "none", "usage"),
    [
        (2, "memory.max", "max", f"anon {GB}\nfile {2 * GB}"),
        (1, "memory.limit_in_bytes", 2**63 - 4096, f"rss 0\ntotal_cache {2 * GB}\ntotal_rss {GB}"),
    ],
)
def test_a_parent_groups_memory_limit_binds_and_cached_files_are_free(
    system, version, limit, none, usage
):
    own = {f"jobs/42/step/{limit}": none}
    system(version, own | {f"jobs/42/{limit}": 3 * GB, "jobs/42/memory.stat": usage})
    assert min(resources.cgroup_room()) == 2 * GB
    assert memory.available_bytes() <= 2 * GB


@pytest.mark.parametrize(("free", "addresses"), [(1.2 * GB, 99 * GB), (2 * GB, 2 * GB)])
def test_tensorflow_is_counted_until_it_has_loaded(monkeypatch, free, addresses):
    monkeypatch.setattr(memory, "available_bytes", lambda: free)
    monkeypatch.setattr(memory, "_address_room", lambda: addresses)
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    memory.require_memory_to_train(GB / 2, "training", "use fewer units")
    monkeypatch.delitem(sys.modules, "tensorflow")
    with pytest.raises(SpecnetError, match="with TensorFlow itself"):
        memory.require_memory_to_train(GB / 2, "training", "use fewer units")
