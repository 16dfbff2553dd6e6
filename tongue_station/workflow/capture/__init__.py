"""Acquisition, capture guidance, analysis and review of tongue photos."""
