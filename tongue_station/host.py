"""An identifier of this computer's hardware, which a disk clone or a restore does not copy."""

import platform
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

_NETWORK_INTERFACES = Path("/sys/class/net")
_PERMANENT_ADDRESS = "0"  # addr_assign_type


@cache
def get_host_id() -> str:
    """Return 16 hex digits derived from the hardware or, if that is unreadable, the host name."""
    return sha256((_read_hardware_id() or platform.node()).encode()).hexdigest()[:16]


if sys.platform == "win32":
    import winreg

    def _read_hardware_id() -> str:
        """Return the SMBIOS UUID, which Windows copies to the registry at each start."""
        path = r"SYSTEM\HardwareConfig"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            return str(winreg.QueryValueEx(key, "LastConfig")[0])
        return ""

else:

    def _read_hardware_id() -> str:
        """Return a built-in network adapter's address; only root can read the SMBIOS UUID."""
        for interface in sorted(_NETWORK_INTERFACES.glob("*")):
            with suppress(OSError):
                is_built_in = "usb" not in str((interface / "device").resolve(strict=True))
                assignment = (interface / "addr_assign_type").read_text().strip()
                if is_built_in and assignment == _PERMANENT_ADDRESS:
                    return (interface / "address").read_text().strip()
        return ""
