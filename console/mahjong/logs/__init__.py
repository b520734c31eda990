"""Game logs: reading, writing, stepping through and reviewing them."""
