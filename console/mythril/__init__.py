"""Mythril: a controller for the game, with scripts and agents."""
