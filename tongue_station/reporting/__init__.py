"""PDF reports, calibration certificates and plots, drawn with Qt."""
