"""Numbering millions of ids quickly."""
