"""A FUSE file system that ignores case and keeps spelling, as the disks of macOS and Windows do.

Usage: ignore_case.py BACKING_FOLDER MOUNT_POINT. It has links, hard links and modes, which exFAT lacks.
"""

import os
import sys
from collections.abc import Callable

from fusepy import FUSE, Operations

STAT_FIELDS = ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size")


class IgnoreCase(Operations):
    use_ns = True

    def __init__(self, backing: str) -> None:
        self.backing = backing

    def real(self, path: str) -> str:
        """The path in the backing folder, with each part that exists in its stored spelling."""
        found = self.backing
        for part in filter(None, path.split("/")):
            if not os.path.lexists(f"{found}/{part}"):
                part = next((name for name in os.listdir(found) if name.lower() == part.lower()), part)
            found = f"{found}/{part}"
        return found

    def __call__(self, operation: str, *arguments: object) -> object:
        by_path: dict[str, Callable[..., object]] = {
            "chmod": os.chmod,
            "mkdir": os.mkdir,
            "open": os.open,
            "readlink": os.readlink,
            "rmdir": os.rmdir,
            "unlink": os.unlink,
        }
        if operation in by_path:
            return by_path[operation](self.real(str(arguments[0])), *arguments[1:])
        return super().__call__(operation, *arguments)

    def getattr(self, path: str, handle: int | None = None) -> dict[str, int]:
        stat = os.fstat(handle) if handle else os.lstat(self.real(path))
        times = {f"st_{kind}time": getattr(stat, f"st_{kind}time_ns") for kind in "amc"}
        return times | {field: getattr(stat, field) for field in STAT_FIELDS}

    def readdir(self, path: str, handle: int) -> list[str]:
        return [".", "..", *os.listdir(self.real(path))]

    def create(self, path: str, mode: int) -> int:
        return os.open(self.real(path), os.O_RDWR | os.O_CREAT | os.O_EXCL, mode)

    def read(self, path: str, size: int, offset: int, handle: int) -> bytes:
        return os.pread(handle, size, offset)

    def write(self, path: str, data: bytes, offset: int, handle: int) -> int:
        return os.pwrite(handle, data, offset)

    def truncate(self, path: str, size: int, handle: int | None = None) -> None:
        os.truncate(handle or self.real(path), size)

    def release(self, path: str, handle: int) -> None:
        os.close(handle)

    def utimens(self, path: str, times: tuple[int, int] | None = None) -> None:
        if times:
            os.utime(self.real(path), ns=times, follow_symlinks=False)

    def rename(self, old: str, new: str) -> None:
        os.rename(self.real(old), self.real(new))

    def symlink(self, path: str, target: str) -> None:
        os.symlink(target, self.real(path))

    def link(self, path: str, existing: str) -> None:
        os.link(self.real(existing), self.real(path))


if __name__ == "__main__":
    backing_folder, mount_point = sys.argv[1:]
    # The kernel takes two spellings for two files, so it must remember nothing.
    options = {"entry_timeout": 0, "attr_timeout": 0, "negative_timeout": 0, "use_ino": True}
    FUSE(IgnoreCase(backing_folder), mount_point, foreground=True, nothreads=True, **options)
