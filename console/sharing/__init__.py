"""A recording in forms that open without Quarterdeck."""
