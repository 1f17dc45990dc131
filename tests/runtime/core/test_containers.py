"""The limits of a container, read from a mock of Linux's files."""

import os

import pytest

from opwright_runtime import require_room, usable_cpus
from opwright_runtime._core import containers, memory


@pytest.fixture
def enter_container(tmp_path, monkeypatch):
    def enter(membership, files):
        files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in (files | {"proc/self/cgroup": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        monkeypatch.setattr(containers, "_ROOT", tmp_path)
        memory._usable_memory.cache_clear()

    yield enter
    memory._usable_memory.cache_clear()


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "6400000 100000"}, 8),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "400000 100000"}, 2),
        ("3:cpu,cpuacct:/pod", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 8),
        ("2:memory:/", {}, 8),
    ],
)
def test_a_quota_limits_the_cpus(enter_container, monkeypatch, membership, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    enter_container(membership, files)
    assert usable_cpus() == expected


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": str(2**28)}),
        ("0::/a/b", {"a/memory.max": str(2**28), "a/b/memory.max": "max"}),
        ("4:memory:/pod\n0::/", {"memory/memory.limit_in_bytes": str(2**28)}),
    ],
)
def test_a_result_must_fit_under_the_memory_limit(enter_container, membership, files):
    enter_container(membership, files)
    require_room("the result", (2**25,), 8)
    with pytest.raises(MemoryError, match="more memory than this process's container allows"):
        require_room("the result", (2**25 + 1,), 8)


def test_without_a_limit_the_machines_memory_counts(enter_container):
    enter_container("4:memory:/", {"memory/memory.limit_in_bytes": str(2**63 - 4096)})
    with pytest.raises(MemoryError, match="more memory than this machine has"):
        require_room("the result", (2**50,), 8)
