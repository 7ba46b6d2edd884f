"""How many cores this process may keep busy."""

import math
import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MOST_ON_WINDOWS = 61
"""Before Python 3.13, it cannot wait for the pipes of more workers."""


def allowed_cores() -> int:
    """The cores of the process's affinity, or fewer if a container's quota says so.

    The worker of a batch has one: the other workers have the rest.
    """
    if multiprocessing.current_process().daemon:
        return 1
    if sys.platform == "linux":
        return min([len(os.sched_getaffinity(0)), *map(math.ceil, cgroup_quotas(Path("/")))])
    cores = os.cpu_count() or 1
    return min(cores, MOST_ON_WINDOWS) if sys.platform == "win32" else cores


def cgroup_quotas(root: Path) -> Iterator[float]:
    """The CPU quotas, in cores, of the process's control groups and of those above them."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, name = line.split(":", 2)
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            with suppress(OSError):
                quota_us, period_us = " ".join((folder / f).read_text() for f in files).split()
                if quota_us not in ("max", "-1"):
                    yield int(quota_us) / int(period_us)
