"""A small game client that logs in a GM's character and whispers to bots."""
