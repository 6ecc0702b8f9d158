"""From tables and graph files to a Dataset and its labels."""
