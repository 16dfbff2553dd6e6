"""Property semantics of OpenCV's V4L2, DirectShow and Media Foundation backends.

They are derived from the backends' source code.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2

from tongue_station.camera.base import AUTO_EXPOSURE, AUTO_WHITE_BALANCE, Control

_COMMON_PROPERTIES = {
    "exposure": cv2.CAP_PROP_EXPOSURE,
    "gain": cv2.CAP_PROP_GAIN,
    "focus": cv2.CAP_PROP_FOCUS,
    # Not shown in the UI, but monitored: another program may change them, and each affects colour.
    "brightness": cv2.CAP_PROP_BRIGHTNESS,
    "contrast": cv2.CAP_PROP_CONTRAST,
    "saturation": cv2.CAP_PROP_SATURATION,
    "hue": cv2.CAP_PROP_HUE,
    "gamma": cv2.CAP_PROP_GAMMA,
    "backlight": cv2.CAP_PROP_BACKLIGHT,
    # These change the scale or move the flat field.
    "zoom": cv2.CAP_PROP_ZOOM,
    "pan": cv2.CAP_PROP_PAN,
    "tilt": cv2.CAP_PROP_TILT,
}
_WINDOWS_EXPOSURE = Control(-13, -2)  # log2 of seconds


@dataclass(frozen=True)
class Backend:
    """The property identifiers and quirks of one OpenCV capture backend."""

    api: int
    name: str
    properties: Mapping[str, int]
    manual_modes: Mapping[str, tuple[int, float]]
    """For each control, the property and value that disable its automatic mode."""
    exposure: Control
    """The assumed range, at most 0.25 s; OpenCV does not report a device's ranges."""
    format_steps: tuple[str, ...]
    """The order in which the frame size and MJPG must be requested."""
    automatic_modes: Mapping[str, tuple[int, tuple[float, ...]]]
    """For each readable automatic mode, its property and the values that mean that it is on."""
    reads_back: bool = True


V4L2 = Backend(
    cv2.CAP_V4L2,
    "V4L2",
    {**_COMMON_PROPERTIES, "white_balance": cv2.CAP_PROP_WB_TEMPERATURE},
    {
        "exposure": (cv2.CAP_PROP_AUTO_EXPOSURE, 1),  # a menu: 0 and 3 are automatic
        "white_balance": (cv2.CAP_PROP_AUTO_WB, 0),
        "focus": (cv2.CAP_PROP_AUTOFOCUS, 0),
    },
    Control(1, 2500),  # 100 µs
    ("mjpg", "size"),  # the size is chosen among those of the current format
    {
        AUTO_EXPOSURE: (cv2.CAP_PROP_AUTO_EXPOSURE, (0, 3)),
        AUTO_WHITE_BALANCE: (cv2.CAP_PROP_AUTO_WB, (1,)),
    },
)
DIRECTSHOW = Backend(
    cv2.CAP_DSHOW,
    "DirectShow",
    # Setting the white balance makes it manual, while AUTO_WB would reset it to its default.
    # OpenCV maps it to WB_TEMPERATURE since 4.13.
    {**_COMMON_PROPERTIES, "white_balance": cv2.CAP_PROP_WB_TEMPERATURE},
    {"exposure": (cv2.CAP_PROP_AUTO_EXPOSURE, 0), "focus": (cv2.CAP_PROP_AUTOFOCUS, 0)},
    _WINDOWS_EXPOSURE,
    ("size", "mjpg"),  # a new size drops the format
    {AUTO_WHITE_BALANCE: (cv2.CAP_PROP_AUTO_WB, (1,))},
)
MEDIA_FOUNDATION = Backend(
    cv2.CAP_MSMF,
    "Media Foundation",
    {**_COMMON_PROPERTIES, "white_balance": cv2.CAP_PROP_TEMPERATURE},
    {},  # setting a value makes it manual, while AUTO_EXPOSURE = 0 would expose for a second
    _WINDOWS_EXPOSURE,
    ("size",),  # its FOURCC is the output format, not the camera's
    {},
    reads_back=False,  # `get` returns each control's default
)
