"""Writes that leave either the old file or the whole new one."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

OWNER_ONLY = stat.S_IRUSR | stat.S_IWUSR
# A file's name has at most 255 bytes, and a character up to four.
NAME_CHARACTERS = 50


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a path beside ``path`` that takes its place, and its permissions, if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():  # A pipe or device is written to, not replaced.
        yield Path(path)
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name[-NAME_CHARACTERS:]}")
    try:
        if target.exists():
            partial.touch(OWNER_ONLY, exist_ok=False)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            _copy_permissions(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _copy_permissions(source: Path, copy: Path) -> None:
    wanted = source.stat()
    if hasattr(os, "chown"):
        # Any member may set the group, but only the superuser the owner.
        with suppress(OSError):
            os.chown(copy, -1, wanted.st_gid)
            os.chown(copy, wanted.st_uid, -1)
    with suppress(PermissionError):  # Some file systems have no permissions to set.
        if copy.stat().st_gid == wanted.st_gid:
            shutil.copystat(source, copy)  # Unlike a mode, this carries access control lists.
            os.utime(copy)
        else:  # What one group might do is not granted to another.
            copy.chmod(stat.S_IMODE(wanted.st_mode) & ~stat.S_IRWXG)
