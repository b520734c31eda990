"""Tests a server against the rules."""
