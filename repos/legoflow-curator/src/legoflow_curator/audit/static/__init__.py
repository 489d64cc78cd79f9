"""The checks that only read a task's files."""
