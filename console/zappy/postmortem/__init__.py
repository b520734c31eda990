"""Why players died and rituals failed, from the frames of a tap or a recording."""
