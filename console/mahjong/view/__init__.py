"""Drawing the table and its panels."""
