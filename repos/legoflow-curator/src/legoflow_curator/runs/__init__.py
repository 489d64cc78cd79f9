"""Runs over many pull requests: the ledger, scheduling and background jobs."""
