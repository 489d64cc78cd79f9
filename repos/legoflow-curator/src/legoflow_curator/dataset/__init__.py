"""Work on finished tasks: publish, sample, decontaminate, export and the dashboard."""
