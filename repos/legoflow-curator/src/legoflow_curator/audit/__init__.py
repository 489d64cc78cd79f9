"""Finds unsound tasks in any Harbor dataset, and measures how a solver does on them."""
