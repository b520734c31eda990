"""The playerbots commands that need no screen."""
