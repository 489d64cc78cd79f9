"""Reads how a repository's own developers run its tests: its CI first, then its task runners and dev container."""
