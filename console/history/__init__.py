"""Frames from any source, and the models at any moment of them. It has no screen."""
