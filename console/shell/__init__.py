"""The parts of the shell around the tabs: bars, help, and running commands."""
