"""Chart definitions, tolerances and the reference tongue colour."""
