"""Reads the text in a screenshot."""
