"""Graphs and seeds: the types, and how they are built."""
