"""The station's use cases, independent of the user interface."""
