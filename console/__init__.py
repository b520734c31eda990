"""Quarterdeck: a terminal console for four live game systems."""
