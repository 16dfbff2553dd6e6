"""Chart detection, colour profiles and lighting checks."""
