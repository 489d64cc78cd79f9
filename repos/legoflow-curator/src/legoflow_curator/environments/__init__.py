"""Turns a recipe into an image, and finds the recipe that works."""
