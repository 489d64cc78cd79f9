"""Kotlin, as the host reads it. It is built and graded as a part of a Java project."""
