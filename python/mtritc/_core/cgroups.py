"""The limits of Linux's control groups, as containers, systemd and Slurm set them."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

PROCESS = Path("/proc/self")

# For versions 2 and 1: the files of the limit and the usage, and the statistic for spare cache.
_MEMORY_FILES = [
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
]
_QUOTA_FILES = [("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")]


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:  # not Linux
        return []


def _unescaped(field: str) -> str:
    """mountinfo writes a space, for one, in octal."""
    return re.sub(r"\\([0-7]{3})", lambda digits: chr(int(digits[1], 8)), field)


def _own_groups(process: Path, controller: str) -> Iterator[tuple[str, PurePosixPath]]:
    """The process's groups that may hold `controller`, each with its file system's type."""
    for line in _lines(process / "cgroup"):
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            yield "cgroup" if controllers else "cgroup2", PurePosixPath(group)


@cache
def _folders(process: Path, controller: str) -> list[Path]:
    """Those of the process's group and of all the groups round it, since each one's limit binds."""
    groups, folders = dict(_own_groups(process, controller)), []
    for line in _lines(process / "mountinfo"):
        mount, _, source = line.partition(" - ")
        kind, options = source.split(" ")[0], source.split(" ")[-1].split(",")
        if kind not in groups or (kind == "cgroup" and controller not in options):
            continue
        root, point = map(_unescaped, mount.split(" ")[3:5])
        # A container may see only a part of the tree, and then its top is the nearest group.
        visible = groups[kind].is_relative_to(root) and ".." not in groups[kind].parts
        own = groups[kind].relative_to(root) if visible else PurePosixPath()
        folders += [Path(point, group) for group in (own, *own.parents)]
    return folders


def memory_room() -> float:
    """The bytes that the process may still take, which is infinite without a limit."""
    room = math.inf
    for folder in _folders(PROCESS, "memory"):
        for limit, usage, spare in _MEMORY_FILES:
            with suppress(OSError, ValueError):  # the other version, or a limit of "max"
                free = int((folder / limit).read_text()) - int((folder / usage).read_text())
                statistics = dict(line.split() for line in _lines(folder / "memory.stat"))
                room = min(room, free + int(statistics.get(spare, 0)))
    return room


def cpu_quota() -> int | None:
    """How many CPUs the process may keep busy, rounded up, or None without a quota."""
    quotas = []
    for folder in _folders(PROCESS, "cpu"):
        for names in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # the other version, or a quota of "max"
                text = " ".join((folder / name).read_text() for name in names)
                quota, period = map(int, text.split())
                if quota > 0 and period > 0:
                    quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)
