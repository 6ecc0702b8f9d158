"""Solvers, each written once against the back-end protocol."""
