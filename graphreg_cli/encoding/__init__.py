"""A table's columns as numbers that can be compared."""
