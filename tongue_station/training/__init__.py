"""Data sets, augmentation, training loops and model evaluation."""
