"""Docker: the only place where a repository's code runs."""
