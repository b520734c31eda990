"""The Wire tab, its filter, and looking back in time."""
