"""The parts of `tongue-station evaluate`. No model is evaluated on its training photos."""
