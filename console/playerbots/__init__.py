"""World of Warcraft playerbots, over the TCP port of mod-playerbots."""
