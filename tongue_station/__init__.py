"""Tongue Station: software for a tongue-imaging device."""

__version__ = "0.1.0"
