"""How much memory a fit may take."""

from contextlib import suppress
from pathlib import Path

import psutil

# For each version of Linux's control groups: the limit, the usage, and how much of it is cache.
_CGROUP = Path("/sys/fs/cgroup")
_CGROUP_FILES = [
    ("memory.max", "memory.current", "memory.stat", "inactive_file"),
    (
        "memory/memory.limit_in_bytes",
        "memory/memory.usage_in_bytes",
        "memory/memory.stat",
        "total_inactive_file",
    ),
]


def available_bytes() -> float:
    """The least of the free memory, a container's room, and the room under `ulimit -v`."""
    room = [psutil.virtual_memory().available]
    for limit, usage, statistics, cache in _CGROUP_FILES:
        with suppress(OSError, ValueError, KeyError):  # no such group, or a limit of "max"
            free = int((_CGROUP / limit).read_text()) - int((_CGROUP / usage).read_text())
            counts = dict(line.split() for line in (_CGROUP / statistics).read_text().splitlines())
            room.append(free + int(counts[cache]))
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            room.append(address_space - process.memory_info().vms)
    return 0.9 * max(min(room), 0)
