"""Decides from the diff alone whether a pull request is worth building."""
