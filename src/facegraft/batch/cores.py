"""How many cores this process may keep busy."""

import math
import multiprocessing
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def allowed_cores() -> int:
    """The cores of the process's affinity, or fewer if a container's quota says so.

    The worker of a batch has one: the other workers have the rest.
    """
    if multiprocessing.current_process().daemon:
        return 1
    return min([os.process_cpu_count() or 1, *map(math.ceil, cgroup_quotas(Path("/")))])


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
