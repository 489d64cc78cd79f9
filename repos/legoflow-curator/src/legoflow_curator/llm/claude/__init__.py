"""Runs the Claude CLI through the agent SDK, with no reach into the host."""
