"""Frames, the journal and the links that feed it."""
