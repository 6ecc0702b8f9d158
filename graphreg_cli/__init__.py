"""Label every node of a graph from a few labelled ones."""

__version__ = "0.1.0"
