"""What is known about a problem, and the rules by which it is built from rows."""
