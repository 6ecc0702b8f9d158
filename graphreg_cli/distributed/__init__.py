"""A job on a Dask cluster. The workers hold the edges and every node's rows; the client steers."""

from hashlib import sha256
from pathlib import Path

_SOURCES = sorted(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("[!.]*.py"))
SOURCE_DIGEST = sha256("".join(_SOURCES).encode()).hexdigest()
"""Workers run the client's functions by name, so they need the same code. The version number alone
does not show that: two releases shared 0.1.0, and a checkout can lie between releases."""
