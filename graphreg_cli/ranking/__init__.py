"""Ranking nodes by how like a list of seeds they are. docs/rank.md describes the method."""
