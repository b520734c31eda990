"""Scripts: their steps, running them, and their reports."""
