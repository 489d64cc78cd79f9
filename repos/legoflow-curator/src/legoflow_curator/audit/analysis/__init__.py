"""`analyze`: a solver's trials, their solve rate and their labels."""
