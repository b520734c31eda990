"""The parts of the Zappy tab."""
