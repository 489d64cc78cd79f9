"""config.yaml: its schema and its reader."""
