"""Calibration use cases: the camera service, chart calibration and daily checks."""
