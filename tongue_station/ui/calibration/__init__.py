"""The calibration page and its wizard."""
