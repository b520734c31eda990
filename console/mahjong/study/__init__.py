"""One player's many games: their figures, and a quiz of their worst positions."""
