"""Backup snapshots, integrity verification and restore."""
