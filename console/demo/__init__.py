"""The captioned tour."""
