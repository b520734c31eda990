"""Lets an AI agent test the game."""
