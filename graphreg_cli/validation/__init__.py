"""Hiding seeds, to measure a method and to choose its parameters."""
