"""Colour themes and the stylesheet."""
