"""Pages for the geometry study and for fine-tuning on site data."""
