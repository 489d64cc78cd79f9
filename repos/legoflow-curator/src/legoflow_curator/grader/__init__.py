"""The grader. It is copied into every task, and the probe runs the same code.

It uses the standard library and relative imports only, and runs on Python 3.11.
"""
