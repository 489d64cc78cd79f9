"""What goes with one pull request through the stages: the options, its clock, and how it ended."""
