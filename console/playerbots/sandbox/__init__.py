"""A simulated playerbots server."""
