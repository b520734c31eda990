"""A complete Zappy server."""
