"""The checks that build a task and run it."""
