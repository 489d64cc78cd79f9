"""A static site that compares datasets and shows each task."""
