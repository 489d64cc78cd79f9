"""The `provision` command, which freezes and installs dependencies. It runs in the image, on Python 3.11."""
