"""Curator turns merged pull requests into verified Harbor tasks."""
