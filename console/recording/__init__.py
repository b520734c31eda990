"""Recordings: the file format, writing it and reading it back."""
