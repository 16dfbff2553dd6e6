"""The `Camera` protocol, its drivers and the simulator."""
