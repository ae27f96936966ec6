"""The memory and cores that this process may really use.

psutil and `os.cpu_count` describe the host. A container, a systemd unit or a SLURM job may be limited to less by its
Linux control group (cgroup), or by a parent of that group.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

GIB = 2**30
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


class _MemoryFiles(NamedTuple):
    """The names of the files in which one version of cgroups reports a group's memory."""

    limit: str
    usage: str
    # The key in `memory.stat` of the file cache, which counts as used although the kernel can drop it.
    file_cache_key: str


class _MemoryLimit(NamedTuple):
    allowed_bytes: int
    used_bytes: int


_CGROUP_2_MEMORY = _MemoryFiles("memory.max", "memory.current", "inactive_file")
_CGROUP_1_MEMORY = _MemoryFiles("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


def total_memory() -> int:
    """Return the number of bytes that this process may use in all."""
    allowed = [limit.allowed_bytes for limit in _memory_limits()]
    return min([psutil.virtual_memory().total, *allowed])


def available_memory() -> int:
    """Return the number of bytes that this process could still allocate at this moment."""
    unused = [max(0, limit.allowed_bytes - limit.used_bytes) for limit in _memory_limits()]
    return min([psutil.virtual_memory().available, *unused])


def memory_of_this_process() -> int:
    """Return the number of bytes that this process holds in memory."""
    return psutil.Process().memory_info().rss


def usable_cores() -> int:
    """Return the number of cores that this process may run on, or fewer if it has a quota of processor time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else (os.cpu_count() or 1)
    for group in _control_groups("cpu"):
        quota = _quota_in_cores(group)
        if quota is not None:
            cores = min(cores, quota)
    return cores


def _quota_in_cores(group: Path) -> int | None:
    """Return a control group's quota of processor time, rounded up to whole cores, or None if it has no quota."""
    quota_and_period = _read_words(group / "cpu.max")
    if not quota_and_period:
        # Version 1 of cgroups has a file for each of the two numbers.
        quota_and_period = _read_words(group / "cpu.cfs_quota_us") + _read_words(group / "cpu.cfs_period_us")
    if len(quota_and_period) != 2:
        return None
    quota, period = quota_and_period
    # A group without a quota has `max` or -1 here.
    if not quota.isdecimal():
        return None
    return math.ceil(int(quota) / int(period))


def _memory_limits() -> Iterator[_MemoryLimit]:
    """Yield the memory limit of each control group that has one and applies to this process."""
    for group in _control_groups("memory"):
        for files in (_CGROUP_2_MEMORY, _CGROUP_1_MEMORY):
            limit = _read_words(group / files.limit)
            if limit and limit[0].isdecimal():
                yield _MemoryLimit(int(limit[0]), _used_bytes(group, files))


def _used_bytes(group: Path, files: _MemoryFiles) -> int:
    """Return the memory that a control group uses, without the file cache that the kernel can drop."""
    usage = _read_words(group / files.usage)
    used_bytes = int(usage[0]) if usage else 0
    # Each line of this file is a key and a number.
    words = _read_words(group / "memory.stat")
    statistics = dict(zip(words[::2], words[1::2], strict=True))
    return used_bytes - int(statistics.get(files.file_cache_key, 0))


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield the folder of this process's control group for `cpu` or `memory`, and the folders of its parents.

    The root is included, because a container sees its own group mounted at the root.
    """
    if not CGROUP_MEMBERSHIP.exists():
        return
    for line in CGROUP_MEMBERSHIP.read_text().splitlines():
        _, controllers, group_name = line.split(":", 2)
        if not controllers:
            # Version 2 has one tree for all controllers, and names none.
            root = CGROUP_ROOT
        elif controller in controllers.split(","):
            root = CGROUP_ROOT / controller
        else:
            continue
        group = Path(group_name.lstrip("/"))
        for folder in (group, *group.parents):
            yield root / folder


def _read_words(file: Path) -> list[str]:
    """Return the file's content split at white space, or an empty list if the file cannot be read."""
    try:
        return file.read_text().split()
    except OSError:
        return []
