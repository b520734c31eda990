"""Zappy: play, watch, autopilot and a check for servers."""
