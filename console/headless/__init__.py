"""Commands without a screen: their flags, their output, and the one way that they end."""
