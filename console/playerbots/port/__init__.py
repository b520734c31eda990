"""The command port: what its replies mean, and what they say of the fleet."""
