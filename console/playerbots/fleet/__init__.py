"""The bots: what is known of each, how they are polled, and their problems."""
