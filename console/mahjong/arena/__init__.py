"""Series of games between the AIs and bots, with no server."""
