"""Image files, colour spaces, bounding boxes and contours."""
