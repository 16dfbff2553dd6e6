"""Immutable value types, enumerations and finding definitions. Performs no I/O."""
