"""How much memory is left, given the machine, its control groups and the limits that `ulimit` sets."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import psutil

OWN_PROCESS = Path("/proc/self")


@dataclass(frozen=True)
class _GroupFiles:
    """Where a version of control groups keeps its figures. ``cached`` names the lines of memory.stat that count
    file pages, which the kernel gives back on demand."""

    limits: tuple[str, ...]
    usage: str
    cached: tuple[str, ...]


GROUP_FILES = {
    "cgroup": _GroupFiles(
        ("memory.limit_in_bytes",), "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")
    ),
    "cgroup2": _GroupFiles(("memory.max", "memory.high"), "memory.current", ("active_file", "inactive_file")),
}


@dataclass(frozen=True)
class ProcessLimit:
    """A limit on what one process may map. ``option`` is the shell's way to set it, and ``room`` what is left."""

    option: str
    size: int
    room: int


def available_bytes(processes: int = 1) -> int:
    """What so many processes like this one can still take between them."""
    rooms = [psutil.virtual_memory().available, *_group_rooms()]
    rooms += [processes * limit.room for limit in process_limits()]
    return max(min(rooms), 0)


def process_limits() -> list[ProcessLimit]:
    """The limits that are set. Only Linux enforces them."""
    if sys.platform != "linux":
        return []
    import resource

    limits = []
    for kind, option, usage in ((resource.RLIMIT_AS, "ulimit -v", "vms"), (resource.RLIMIT_DATA, "ulimit -d", "data")):
        size = resource.getrlimit(kind)[0]
        if size != resource.RLIM_INFINITY:
            used = getattr(psutil.Process().memory_info(), usage)
            limits.append(ProcessLimit(option, size, size - used))
    return limits


def _group_rooms() -> Iterator[int]:
    """What is left under each limit of each control group that holds this process."""
    for folder, files in _group_folders():
        for name in files.limits:
            with suppress(OSError, ValueError):  # A group with no limit lacks the file, or has "max" in it.
                yield int((folder / name).read_text()) - _used_bytes(folder, files)


def _used_bytes(folder: Path, files: _GroupFiles) -> int:
    used = 0
    with suppress(OSError):  # Some sandboxes state only the limit, which still holds.
        used = int((folder / files.usage).read_text())
        statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        used -= sum(int(statistics.get(name, 0)) for name in files.cached)
    return used


def _group_folders() -> Iterator[tuple[Path, _GroupFiles]]:
    """The folder of this process's group, and of each group above it as far as they are mounted."""
    try:
        memberships = (OWN_PROCESS / "cgroup").read_text(errors="surrogateescape").splitlines()
        mounts = (OWN_PROCESS / "mountinfo").read_text(errors="surrogateescape").splitlines()
    except OSError:  # Only Linux has them.
        return
    groups = {}
    for line in memberships:
        _, controllers, path = line.split(":", 2)
        if not controllers:
            groups["cgroup2"] = PurePosixPath(path)
        elif "memory" in controllers.split(","):
            groups["cgroup"] = PurePosixPath(path)
    for line in mounts:
        place, _, system = line.partition(" - ")
        version, *_, options = system.split()
        if version in groups and (version == "cgroup2" or "memory" in options.split(",")):
            root, mount_point = place.split()[3:5]
            # A container mounts its own group as the top, and may still be told the host's name for it.
            inner = groups[version].relative_to(root) if groups[version].is_relative_to(root) else PurePosixPath()
            for each in (inner, *inner.parents):
                yield Path(mount_point, each), GROUP_FILES[version]
