"""The limits on input. Each is far above real use, and docs/input.md lists them all."""

LINE_BYTES = 16 << 20
CELL_LINES = 1_000
"""The lines that one quoted cell may span."""
COLUMNS = 100_000
JSON_LEVELS = 200
JSON_KEYS = 2_000
"""Each key is a column of every row, however few objects have it."""
CLASSES = 20_000
FREE_CLASSES = 1_000
"""Past this many classes, there must be at least two nodes for each."""
UNLISTED_NODES = 1_000_000
"""The nodes that a header may claim beyond those that the file's entries could mention."""
EXPANSION_RATIO = 200
EXPANSION_FREE_BYTES = 128 << 20
"""A file that is unpacked in memory may grow by that ratio, or to this size."""
NODES = 2**31 - 1
"""Nodes are numbered in 32 bits. Edges are counted in 64."""
RELATIONS = 100
"""Each takes memory for every node, and time to weigh."""
NEIGHBOUR_LINKS = 15_000**2
"""Points times neighbours in a feature graph, so `--neighbors all` takes 15,000 points."""
