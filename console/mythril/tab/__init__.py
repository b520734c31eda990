"""The parts of the Mythril tab."""
