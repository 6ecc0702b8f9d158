"""The papers' methods, and Poisson learning. Each states a problem for the solvers."""
