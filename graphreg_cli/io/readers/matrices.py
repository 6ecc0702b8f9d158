"""Matrix Market, .npy and .npz. Each header is checked against the bytes that are really there."""

import io
import math
import re
import warnings
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from graphreg_cli.data.attributes import Column
from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.convert import from_matrix, numbered_ids
from graphreg_cli.data.join import Features
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.source import InMemory, Source, as_input_error
from graphreg_cli.runtime import limits

_REAL = r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_VALUES = {"pattern": "", "integer": r"-?\d{1,18}", "complex": ".*"}


def check_node_claim(claimed: int, mentioned: int) -> None:
    """A few bytes must not be able to ask for gigabytes."""
    if claimed > mentioned + limits.UNLISTED_NODES:
        cause = (
            f"the header claims {claimed:,} nodes, but the file has data for at most {mentioned:,}"
        )
        remedy = f"correct the header: the limit is {limits.UNLISTED_NODES:,} nodes with no data"
        raise InputError(cause, remedy)


def read_matrix_market(text: str, weighted: bool) -> NumberedEdges:
    """Nodes are numbered from 1, as in the file. A ValueError says what is wrong with it."""
    from scipy.io import mminfo, mmread

    content = f"{text.lstrip()}\n".encode()
    rows, columns, claimed, storage, field, symmetry = mminfo(io.BytesIO(content))
    if storage == "array" and symmetry != "general":
        claimed = rows * (rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2
    # SciPy would fill a short triangle with zeros, and read 1,5 as 1.
    body = re.sub(r"(?:\s|%.*+)*+.*", "", text, count=1)
    if claimed != (entries := len(re.findall(r"\n[ \t]*\S", body))) or not rows:
        raise ValueError(f"the sizes in its header do not fit the {entries:,} entries that follow")
    ends = r"\d+[ \t]+\d+(?!\S)[ \t]*" if storage == "coordinate" else ""
    entry = ends + _VALUES.get(field.removeprefix("unsigned-"), _REAL)
    if odd := re.search(rf"(?am)^(?![ \t]*+(?:{entry})?[ \t]*+$).+", body):
        line = text.removesuffix(body[odd.start() :]).count("\n") + 1
        raise InputError(f"{shown(odd[0])} is not a {field} entry", "correct it", line=line)
    check_node_claim(max(rows, columns), 2 * entries)
    matrix = mmread(io.BytesIO(content))
    ids = numbered_ids(rows, first=1)
    return _edges(matrix, ids, weighted and field != "pattern", symmetry == "general")


def held_edges(held: InMemory, weighted: bool) -> NumberedEdges:
    matrix = held.content.copy()  # SciPy sorts and merges entries in place as it works
    ids = held.row_ids or range(matrix.shape[0])
    size = matrix.shape[0]
    if len(ids) != size:
        raise InputError(f"there are {len(ids):,} ids for {size:,} rows", "give one for each")
    return _edges(matrix, held.ids.of_each(ids), weighted)


def _edges(
    matrix: Any, ids: pa.Array, weighted: bool, directed: bool | None = None
) -> NumberedEdges:
    edges = from_matrix(matrix if weighted else matrix.astype(bool), ids, directed)
    return edges if weighted else replace(edges, weights=None)


def read_feature_array(source: Source | InMemory, form: str) -> Features:
    """Nodes are numbered from 0, as in NumPy."""
    if isinstance(source, InMemory):
        points = _checked(source.content)
        ids = source.ids.of_each(range(points.shape[0]))
    else:
        unsound = as_input_error(f"this is not a sound .{form} file", "save it again")
        with unsound, warnings.catch_warnings(action="ignore"):
            points = _checked((read_array if form == "npy" else _archived)(source.whole()))
        ids = numbered_ids(points.shape[0])
    return Features(ids, (Column("features", "vector", points),), numbered=True)


def _checked(points: Any) -> Any:
    if points.ndim != 2 or not all(points.shape):
        remedy = "give a matrix with a row for each node"
        raise InputError(f"the array has the shape {points.shape}", remedy)
    if np.ma.is_masked(points):
        points = points.astype(float).filled(np.nan)
    if points.dtype.kind not in "biuf":
        raise InputError(f"the array holds {points.dtype} values", "give real numbers")
    if sparse.issparse(points):
        points = sparse.csr_array(points)
    else:
        points = np.ascontiguousarray(points, points.dtype.newbyteorder("="))
    if not np.isfinite(points.data if sparse.issparse(points) else points).all():
        cells = sparse.coo_array(points.astype(float))
        at = np.isfinite(cells.data).argmin()
        cause = f"row {cells.row[at]}, column {cells.col[at]} (from 0) is {cells.data[at]}"
        raise InputError(cause, "give finite numbers")
    return points


def read_array(content: bytes) -> Any:
    stream = io.BytesIO(content)
    npy = np.lib.format
    old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which are never loaded", "save plain numbers")
    if math.prod(shape) * max(dtype.itemsize, 1) > len(content) - stream.tell():
        cause = f"its header claims the shape {shape}, which is more than the file holds"
        raise InputError(cause, "the file may be cut short: save it again")
    return np.load(io.BytesIO(content), allow_pickle=False)


def _archived(content: bytes) -> Any:
    archive = zipfile.ZipFile(io.BytesIO(content))
    arrays = {name: read_array(archive.read(name)) for name in archive.namelist()}
    if len(arrays) == 1:
        return arrays.popitem()[1]
    if "format.npy" not in arrays:
        remedy = "save one array with numpy.save, or a sparse one with scipy.sparse.save_npz"
        raise InputError(f"it holds {len(arrays)} arrays", remedy)
    check_node_claim(int(arrays["shape.npy"][0]), arrays["data.npy"].size)
    del arrays
    matrix = sparse.load_npz(io.BytesIO(content))
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # SciPy's loops trust the indices
    points = sparse.csr_array(matrix.tocoo())
    if points.shape[1] > points.nnz + limits.COLUMNS:  # empty columns change no distance
        used, columns = np.unique(points.indices, return_inverse=True)
        shape = points.shape[0], len(used)
        points = sparse.csr_array((points.data, columns, points.indptr), shape=shape)
    return points
