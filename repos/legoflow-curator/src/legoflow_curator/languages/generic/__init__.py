"""The runner for tests that are scripts or data, whatever the project's language."""
