"""What the solver reads, and the checks on it."""
