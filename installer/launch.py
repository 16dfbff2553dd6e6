"""The entry point of the packaged programs."""

import ctypes
import io
import multiprocessing
import sys

from tongue_station.cli.main import main

_ERROR_ICON = 0x10

multiprocessing.freeze_support()
if sys.platform == "win32" and sys.stderr is None:
    # The windowed program has no console, so the reason for a failure goes into a box.
    sys.stdout = sys.stderr = output = io.StringIO()
    if status := main():
        ctypes.windll.user32.MessageBoxW(
            0, output.getvalue()[-1000:], "Tongue Station", _ERROR_ICON
        )
    sys.exit(status)
sys.exit(main())
