"""Detection of two directories that one disk failure would destroy together."""

import os
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

SYSFS_BLOCK_DIRECTORY = Path("/sys/class/block")
_IOCTL_VOLUME_GET_VOLUME_DISK_EXTENTS = 0x560000


def is_same_disk(first: Path, second: Path) -> bool:
    """Return whether two existing directories share a file system or a physical disk."""
    if first.stat().st_dev == second.stat().st_dev:
        return True
    return not _list_disks(first.resolve()).isdisjoint(_list_disks(second.resolve()))


def resolve_block_device(name: str) -> set[str]:
    """Return the disks under the Linux block device `name`, through partitions, LVM and LUKS."""
    device = (SYSFS_BLOCK_DIRECTORY / name).resolve()
    if (device / "partition").exists():
        return resolve_block_device(device.parent.name)
    return {
        disk for path in device.glob("slaves/*") for disk in resolve_block_device(path.name)
    } or {name}


if sys.platform == "win32":
    import _winapi
    import ctypes

    def _list_disks(directory: Path) -> set[str]:
        """Return the numbers of the disks under `directory`; none for a network share."""
        extents, size = ctypes.create_string_buffer(4096), ctypes.c_ulong()
        with suppress(OSError):
            # Access mode 0 permits the query without administrator rights; 3 shares read and write.
            volume = _winapi.CreateFile(
                f"\\\\.\\{directory.drive}", 0, 3, 0, _winapi.OPEN_EXISTING, 0, 0
            )
            ctypes.windll.kernel32.DeviceIoControl(
                ctypes.c_void_p(volume),
                _IOCTL_VOLUME_GET_VOLUME_DISK_EXTENTS,
                None,
                0,
                extents,
                len(extents),
                ctypes.byref(size),
                None,
            )
            _winapi.CloseHandle(volume)
        # VOLUME_DISK_EXTENTS: an 8-byte header, then 24-byte extents that start with the number.
        offsets = range(8, size.value - 23, 24)
        return {str(struct.unpack_from("<I", extents, offset)[0]) for offset in offsets}

else:

    def _list_disks(directory: Path) -> set[str]:
        """Return the names of the disks under `directory`; none for a network share."""
        command = "findmnt", "--noheadings", "--nofsroot", "--output=SOURCE", "--target", directory
        with suppress(OSError, subprocess.SubprocessError):
            output = subprocess.run(command, capture_output=True, check=True, timeout=10).stdout
            source = Path(os.fsdecode(output.splitlines()[-1]))
            if source.is_relative_to("/dev"):
                return resolve_block_device(source.resolve().name)
        return set()
