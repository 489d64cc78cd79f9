"""A task on disk: its layout, its files and the manifest that lists it."""
