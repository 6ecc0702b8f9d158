"""From an event log to a table with a row for each node and date, and answers about the future."""
