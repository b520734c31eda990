"""Who plays a seat, and the loop that asks each in turn."""
