"""Control groups, on a made-up file system, and running out of memory."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mtritc._core import cgroups, core
from mtritc._util.memory import available_bytes


@pytest.fixture
def system(monkeypatch, tmp_path):
    """Writes the process's groups, the mounts and the groups' files. @ is the top folder."""

    def write(groups, mounts, files):
        for name, text in (files | {"cgroup": groups, "mountinfo": mounts}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text.replace("@", str(tmp_path)) + "\n")

    monkeypatch.setattr(cgroups, "PROCESS", tmp_path)
    return write


def test_version_2_takes_the_tightest_of_the_nested_groups(system):
    system(
        "0::/job/step",
        "1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:2 / @/v\\0402 rw shared:4 - cgroup2 cgroup2 rw",
        {
            "v 2/job/memory.max": "15000",
            "v 2/job/memory.current": "7000",
            "v 2/job/memory.stat": "anon 5000\ninactive_file 2000",
            "v 2/job/cpu.max": "250000 100000",
            "v 2/job/step/memory.max": "max",
            "v 2/job/step/memory.current": "10",
            "v 2/job/step/cpu.max": "800000 100000",
            "v 2/other/cpu.max": "100000 100000",
            "v 2/cpu.max": "max 100000",
        },
    )
    assert (cgroups.memory_room(), cgroups.cpu_quota()) == (10000, 3)
    assert 8000 < available_bytes() <= 10000


@pytest.mark.parametrize(("root", "folder"), [("/", "/slurm/7"), ("/slurm/7", ""), ("/else", "")])
def test_version_1_with_all_or_a_part_of_the_tree_mounted(system, root, folder):
    system(
        "4:memory:/slurm/7\n3:cpuset:/\n2:cpu,cpuacct:/slurm/7\n0::/",
        f"2 1 0:2 {root} @/m rw - cgroup cgroup rw,memory\n"
        f"3 1 0:3 {root} @/c rw - cgroup cgroup rw,cpu,cpuacct",
        {"c/cpu.cfs_quota_us": "-1", "c/cpu.cfs_period_us": "100000"}
        | {
            f"m{folder}/memory.limit_in_bytes": "9000",
            f"m{folder}/memory.usage_in_bytes": "4000",
            f"m{folder}/memory.stat": "inactive_file 1\ntotal_inactive_file 500",
            f"c{folder}/cpu.cfs_quota_us": "50000",
            f"c{folder}/cpu.cfs_period_us": "100000",
        },
    )
    assert (cgroups.memory_room(), cgroups.cpu_quota()) == (5500, 1)


def test_no_groups_are_no_limit(system):
    assert (cgroups.memory_room(), cgroups.cpu_quota()) == (math.inf, None)


@pytest.mark.slow
@pytest.mark.skipif(not core.has_openmp, reason="there is only one thread")
@pytest.mark.parametrize(("asked", "threads"), [(None, "1"), ("3", "3")])
def test_a_quota_caps_the_threads_unless_they_were_asked_for(asked, threads):
    script = (
        "import importlib, mtritc._core as package; package.cgroups.cpu_quota = lambda: 1;"
        "print(importlib.reload(package).core.thread_count())"
    )
    others = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    environment = others | ({"OMP_NUM_THREADS": asked} if asked else {})
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == threads


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="it aborts instead")
def test_a_copy_that_cannot_be_allocated_is_a_memory_error():
    """These take no memory until they are copied, and then more than there are addresses."""
    huge = np.broadcast_to(np.float32(1), (2**28, 2**28))
    for call in (
        lambda: core.row_products(huge, np.ones((1, 1))),
        lambda: core.Graph(np.broadcast_to(np.int32(0), huge.shape)),
        lambda: core.column_statistics(np.ones((1, 1)), np.broadcast_to(1.0, 2**56)),
    ):
        with pytest.raises(MemoryError):
            call()
    with pytest.raises(TypeError):
        core.row_products("text", np.ones((1, 1)))


def test_arrays_of_any_layout_reach_the_core():
    A, eye = np.arange(60.0).reshape(6, 10), np.eye(4)
    for view in (A[:, 2:6], A[::2, :4], A[::-1, :4], A[:, :8:2], A.T[:, :4], A[:0, :4], A[:1, :4]):
        assert_array_equal(core.row_products(view, eye), view)
    assert_array_equal(core.row_products(A[:, 3], [[1]]), A[:, 3:4])
