"""Tests an AI, by playing the server to it."""
