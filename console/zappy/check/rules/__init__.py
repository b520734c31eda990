"""The rules that a server is checked against, a module for each group."""
