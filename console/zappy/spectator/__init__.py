"""A GRAPHIC link: its lines, its client and the world that it shows."""
