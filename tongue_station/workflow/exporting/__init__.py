"""The export job, its format writers and the loading of report data."""
