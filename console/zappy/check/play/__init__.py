"""Random play: scripts drawn from a seed, acted on a server, and judged by the referee."""
