"""The adapter to the jansou rules engine. Nothing outside this package imports it."""
