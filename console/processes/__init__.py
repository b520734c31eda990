"""Child processes: starting and ending them, and talking to them."""
