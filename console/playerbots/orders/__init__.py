"""Orders: their syntax, their queue, their effects and their fates."""
