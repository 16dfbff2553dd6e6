"""Set up Windows' Python and wheels under Wine."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from bootstrap import PYTHON_VERSION, ROOT, create_venv, prepare_system, run_command
from build import install_station

_PROGRAMS = {
    "makensis": "nsis",
    "wine": "wine",
    "wineserver": "wine64",
    "x86_64-w64-mingw32-ld": "binutils-mingw-w64-x86-64",
}


def prepare_wine(directory: Path, extras: str) -> list[str | Path]:
    """Install the station with `extras` under Wine; return the command that runs its Python."""
    prepare_system(_PROGRAMS)
    python, prefix = directory / "python", directory / "prefix"
    os.environ.update(
        WINEPREFIX=str(prefix),
        WINEDEBUG="-all",
        # Microsoft's C library, which numpy needs; and no dialog that waits for a click.
        WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=",
        KMP_AFFINITY="disabled",
        LANG="C.UTF-8",
        DISPLAY="",
        WINEQT_QPA_PLATFORM="offscreen",  # Wine passes it on without the prefix
    )
    if not python.exists():
        source = "--platform", "win-64", "--channel", "conda-forge"
        packages = f"python={PYTHON_VERSION}", "icu"
        run_command("micromamba", "create", "-yq", "--prefix", python, *source, *packages)
    target = "--python-platform", "windows", "--exact", "--target", python / "Lib" / "site-packages"
    install_station(create_venv(directory / "tools"), *target, f"{ROOT}[{extras}]")
    system = prefix / "drive_c" / "windows" / "system32"
    if not (system / "icuuc.dll").exists():
        run_command("wine", "winecfg", "-v", "win10")
        run_command("wineserver", "--wait")
        (system / "ucrtbase.dll").unlink()
        shutil.copy(python / "ucrtbase.dll", system)
        font = subprocess.check_output(["fc-match", "-f%{file}", "Noto Sans CJK SC"], text=True)
        shutil.copy(font, system.parent / "Fonts")
        # Libraries written in Rust ask for their random numbers here.
        _link_forwarding_library(
            system / "bcryptprimitives.dll", {"ProcessPrng": "advapi32.SystemFunction036"}
        )
        _add_icu(python, system)
    return ["wine", python / "python.exe"]


def _add_icu(python: Path, system: Path) -> None:
    """Qt links to Windows' icuuc.dll, which Wine lacks. This one forwards to conda-forge's."""
    [real] = (python / "Library" / "bin").glob("icuuc?*.dll")
    version = real.stem.removeprefix("icuuc")
    for library in (real, real.with_stem(f"icudt{version}")):
        shutil.copy(library, system)
    core = (python / "Lib/site-packages/PySide6/Qt6Core.dll").read_bytes().decode("latin-1")
    names = set(re.findall(r"\b((?:ucnv|UCNV)_\w+)\0", core, re.ASCII))
    _link_forwarding_library(
        system / "icuuc.dll", {name: f"{real.stem}.{name}_{version}" for name in names}
    )


def _link_forwarding_library(library: Path, targets: dict[str, str]) -> None:
    """Link a DLL without code whose exports forward to `targets`."""
    exports = library.with_suffix(".def")
    exports.write_text("EXPORTS\n" + "".join(f"{name}={to}\n" for name, to in targets.items()))
    run_command("x86_64-w64-mingw32-ld", "-shared", "-e", "0", "-o", library, exports)
