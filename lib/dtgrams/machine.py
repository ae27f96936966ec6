"""The memory and cores that this process may really use.

psutil and `os.cpu_count` describe the host. A container, a systemd unit or a SLURM job is held to less by its control
group, or by one above it.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

GIB = 2**30
CGROUP_MEMBERSHIP, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version of cgroups: the limit, the usage, and the key in `memory.stat` of cached files that can be dropped.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def total_memory() -> int:
    """In bytes."""
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _memory_limits())])


def available_memory() -> int:
    """The bytes that are free just now."""
    return min([psutil.virtual_memory().available, *(max(0, limit - used) for limit, used in _memory_limits())])


def usable_cores() -> int:
    """The cores that the process may run on, or fewer if it has a quota of processor time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _control_groups("cpu"):
        quota = _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        # No quota is written as `max` or as -1.
        if len(quota) == 2 and quota[0].isdecimal():
            cores = min(cores, math.ceil(int(quota[0]) / int(quota[1])))
    return cores


def _memory_limits() -> Iterator[tuple[int, int]]:
    """Each limit that applies, with the bytes that count against it."""
    for group in _control_groups("memory"):
        for limit_file, usage_file, droppable in _MEMORY_FILES:
            limit, usage = _words(group / limit_file), _words(group / usage_file)
            if limit and limit[0].isdecimal():
                words = _words(group / "memory.stat")
                statistics = dict(zip(words[::2], words[1::2], strict=True))
                used = int(usage[0]) if usage else 0
                yield int(limit[0]), used - int(statistics.get(droppable, 0))


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it. A container sees its own group as the root."""
    lines = CGROUP_MEMBERSHIP.read_text().splitlines() if CGROUP_MEMBERSHIP.exists() else []
    for line in lines:
        _, controllers, name = line.split(":", 2)
        # Version 2 has one tree for all controllers, and names none.
        if not controllers or controller in controllers.split(","):
            root, group = CGROUP_ROOT / controller if controllers else CGROUP_ROOT, Path(name.lstrip("/"))
            yield from (root / folder for folder in (group, *group.parents))


def _words(file: Path) -> list[str]:
    try:
        return file.read_text().split()
    except OSError:
        return []
