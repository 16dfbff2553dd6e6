"""Model weights, their cards and translations."""
