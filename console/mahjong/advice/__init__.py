"""Advice for one seat, from the tiles that it can see."""
