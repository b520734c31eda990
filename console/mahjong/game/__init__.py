"""Tiles, the table, moves and a game's record."""
