"""Discovery of the cameras attached to this computer."""

from tongue_station.camera.base import Camera
from tongue_station.camera.genicam import list_genicam_cameras
from tongue_station.camera.usb import list_usb_cameras


def attached_cameras() -> list[Camera]:
    """List cameras without opening them; industrial ones, the likelier choice, come first."""
    return [*list_genicam_cameras(), *list_usb_cameras()]
