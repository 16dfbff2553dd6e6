"""The encrypted record store."""
