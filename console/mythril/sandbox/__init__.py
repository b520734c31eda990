"""A stand-in for the game: its buttons, replies and traps, with a picture of our own."""
