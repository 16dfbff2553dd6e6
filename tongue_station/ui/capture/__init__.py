"""Live preview and photo capture."""
