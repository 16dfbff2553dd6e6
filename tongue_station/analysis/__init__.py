"""The analysis pipeline: computes findings from a frame and a colour profile."""
