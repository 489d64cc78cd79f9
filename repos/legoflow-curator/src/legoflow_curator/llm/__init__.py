"""All that is asked of a model: instructions, tags and the repair of environments."""
