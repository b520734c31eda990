"""A relay between somebody's client and their server, which can hold and spoil what passes."""
