"""Check the .deb in a minimal Debian, as an ordinary user without a network."""

import shutil
import subprocess
from pathlib import Path

from bootstrap import print_status, run_command
from smoke_test import SmokeTest, hash_files, require_condition

_USER, _ID = "clinic", "1000"
_RECORDS = ".local/share/TongueStation/records"

# In a mount namespace, so that nothing stays mounted. Its arguments: the tree, then the command.
_ENTER = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec "$@"'


def _build_chroot_command(tree: Path, *chroot_options: str) -> list[str | Path]:
    mounted: list[str | Path] = ["unshare", "--mount", "sh", "-c", _ENTER, tree]
    return [*mounted, "chroot", *chroot_options, tree, "env", "-i", "PATH=/usr/sbin:/usr/bin"]


def _run_apt(tree: Path, *arguments: str) -> None:
    options = "-qq", "--yes", "--no-install-recommends", "-o", "Dpkg::Use-Pty=0"
    command = [
        *_build_chroot_command(tree),
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        *options,
        *arguments,
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    require_condition(
        result.returncode == 0, f"apt-get {' '.join(arguments)}\n{result.stdout}{result.stderr}"
    )
    print_status(f"ok  apt-get {' '.join(arguments)}")


def _build_user_command(tree: Path) -> list[str | Path]:
    """Return a command prefix for the user.

    Xvfb runs outside `tree`, so that its libraries cannot hide a missing dependency.
    """
    screen = "xvfb-run", "--auto-servernum", "--server-args=-ac -screen 0 1920x1080x24"
    chroot_command = _build_chroot_command(tree, f"--userspec={_ID}:{_ID}")
    chroot_command[chroot_command.index("-i")] = "--unset=XAUTHORITY"
    home = f"/home/{_USER}"
    session = f"HOME={home}", "LANG=C.UTF-8", "QT_QPA_PLATFORM=xcb", "env", f"--chdir={home}"
    return [
        "env",
        "-i",
        "PATH=/usr/sbin:/usr/bin",
        "unshare",
        "--net",
        *screen,
        *chroot_command,
        *session,
    ]


def check_deb(package: Path, tree: Path) -> None:
    """Install, use, reinstall and remove `package` in the debootstrap directory `tree`.

    `tree` is created if absent, and retains only Debian's base system and apt's downloads.
    """
    if not tree.exists():
        run_command("debootstrap", "--variant=minbase", "bookworm", tree)
    require_condition((tree / "var/log/bootstrap.log").exists(), f"debootstrap did not make {tree}")
    home = tree / "home" / _USER
    if not home.exists():
        run_command(*_build_chroot_command(tree), "useradd", "--create-home", "--uid", _ID, _USER)
    run_command(*_build_chroot_command(tree), "find", f"/home/{_USER}", "-mindepth", "1", "-delete")
    shutil.copyfile(package, tree / "tmp/station.deb")
    _run_apt(tree, "update")
    try:
        _run_apt(tree, "install", "/tmp/station.deb")
        smoke_test = SmokeTest([*_build_user_command(tree), "tongue-station"], home, _RECORDS)
        smoke_test.check_all_commands()
        records = hash_files(home / _RECORDS)
        require_condition(records, "there are no records to keep")
        _run_apt(tree, "reinstall", "/tmp/station.deb")
        require_condition(hash_files(home / _RECORDS) == records, "an upgrade changed the records")
        smoke_test.check_store()
        records = hash_files(home / _RECORDS)
    finally:
        _run_apt(tree, "autopurge", "tongue-station")
        (tree / "tmp/station.deb").unlink()
    require_condition(hash_files(home / _RECORDS) == records, "removal changed the records")
    require_condition(not (tree / "opt/tongue-station").exists(), "removal left files behind")
    print_status(f"Passed. The screenshots are in {home / 'selftest'}")
