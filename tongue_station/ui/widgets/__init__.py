"""Widgets and layout helpers shared by the pages."""
