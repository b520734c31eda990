"""The referee: one model of the rules, which judges what a server tells its players."""
