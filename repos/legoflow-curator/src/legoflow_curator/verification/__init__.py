"""The runs that decide whether a task can be trusted."""
