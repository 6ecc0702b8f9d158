"""The command line: options, the console, and the one place that exits."""
