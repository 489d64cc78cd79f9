"""`release`: a dataset under a name and a version, which never changes."""
