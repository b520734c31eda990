"""The real pointer and keys, on a private virtual display."""
