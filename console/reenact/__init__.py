"""A recording put to work: served to a client, resent to a server, or compared with another."""
