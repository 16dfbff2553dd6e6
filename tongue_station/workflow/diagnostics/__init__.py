"""The benchmark, demonstration data, logging and the support bundle."""
