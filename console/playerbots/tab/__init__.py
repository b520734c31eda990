"""The parts of the playerbots tab: its state, its groups of commands and its drawings."""
