"""The small history that the quick start makes tasks from."""
