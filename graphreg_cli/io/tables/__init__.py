"""From bytes to a table's columns."""
