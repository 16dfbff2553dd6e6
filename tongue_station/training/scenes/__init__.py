"""Random scenes for segmentation training, rendered in batches on the training device."""
