"""From a table of features to a graph of nearest neighbours."""
