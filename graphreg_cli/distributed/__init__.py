"""A job on a Dask cluster. The workers hold the edges and every node's rows; the client steers.

The nodes are divided into *partitions*. An array with a row for each node is cut likewise, into
numbered *pieces*. With W workers, worker number n % W keeps partition n and every piece n.

`ingest` builds the partitions with ordinary Dask tasks. A large graph's solve then takes thousands
of small steps, which a `WorkerGroup` sends straight to a `Store` on each worker.
"""

import sysconfig
from hashlib import sha256
from pathlib import Path

from graphreg_cli import __version__

_SOURCES = sorted(path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("[!.]*.py"))
_DIGEST = sha256("".join(_SOURCES).encode()).hexdigest()[:8]
BUILD = f"{__version__} (build {_DIGEST}, on Python {sysconfig.get_python_version()})"
"""Workers run the client's functions, by name or as bytecode, so they need the same code. The
version number alone does not show that: two releases shared 0.1.0, and a checkout lies between."""
