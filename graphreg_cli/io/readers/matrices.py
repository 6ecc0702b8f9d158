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
from graphreg_cli.data.convert import IF_SIGNED, from_matrix, numbered_ids
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.features import Features
from graphreg_cli.io.source import InMemory, Source, as_input_error
from graphreg_cli.runtime import limits

_VALUES = {
    "pattern": "",
    "integer": r"-?\d{1,18}",
    "real": r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?",
}


def check_node_claim(claimed: int, mentioned: int, line: int | None = None) -> None:
    """A few bytes must not be able to ask for gigabytes."""
    if claimed > mentioned + limits.UNLISTED_NODES:
        cause = (
            f"the header claims {claimed:,} nodes, but the file has data for at most {mentioned:,}"
        )
        remedy = f"correct the header: the limit is {limits.UNLISTED_NODES:,} nodes with no data"
        raise InputError(cause, remedy, line=line)


def read_matrix_market(text: str, weighted: bool, signed: bool) -> NumberedEdges:
    """Nodes are numbered from 1, as in the file."""
    from scipy.io import mmread

    banner = r"\s*%%?MatrixMarket +matrix +(coordinate|array) +"
    banner += r"(?:unsigned-)?(real|integer|pattern) +([\w-]+)"
    top = re.match(banner + r".*+(?:\s|%.*+)*+(\d{1,30})[ \t]+(\d{1,30}).*\n?", text, re.I | re.A)
    if top is None:
        cause = "the Matrix Market header is not that of a real, integer or pattern matrix"
        raise InputError(cause, "check its first line and the line of sizes", line=1)
    storage, field, symmetry = (word.lower() for word in top.group(1, 2, 3))
    rows, columns, body = int(top[4]), int(top[5]), text[top.end() :]
    line = text.count("\n", 0, top.start(4)) + 1
    ends = [r"\d{1,18}"] * 2 if storage == "coordinate" else []
    entry = r"[ \t]+".join(filter(None, [*ends, _VALUES[field]]))

    def refuse(pattern: str, fault: str, remedy: str) -> None:
        if found := re.search(pattern, body, re.MULTILINE | re.ASCII):
            at = line + 1 + body.count("\n", 0, found.start())
            raise InputError(f"{shown(found[0].strip())} {fault}", remedy, line=at)

    # SciPy's parser reads 1,5 as 1, and names no line for a negative value.
    refuse(rf"^(?![ \t]*+(?:{entry})?[ \t]*+$).+", f"is not a {field} entry", "correct the line")
    if weighted and not signed:
        negative = r"^(?:[ \t]*+\d++[ \t]++\d++)?[ \t]*+-[0.]*+[1-9].*"
        refuse(negative, "has a negative weight", IF_SIGNED)
    entries = len(re.findall(r"^[ \t]*\S", body, re.MULTILINE))
    check_node_claim(max(rows, columns), 2 * entries, line)
    triangle = rows * (rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2
    claimed = top[0].split()[-1] if ends else rows * columns if symmetry == "general" else triangle
    if str(claimed).lstrip("0") != str(entries).lstrip("0"):
        cause = f"the sizes on this line do not fit the {entries:,} entries that follow"
        raise InputError(cause, "the file may be cut short: fetch it again", line=line)
    if not rows or not columns or rows != columns:
        raise InputError(
            f"the matrix is {rows} × {columns}", "a graph needs a square one", line=line
        )

    # Blank lines in place of the comments keep SciPy's line numbers true.
    sizes = f"{rows} {columns} {entries if ends else ''}"
    head = f"%%MatrixMarket matrix {storage} {field} {symmetry}\n" + "%\n" * (line - 2) + sizes
    with as_input_error("this is not a sound Matrix Market file", "correct it"):
        matrix = sparse.coo_array(mmread(io.BytesIO(f"{head}\n{body}\n".encode())))
    if not weighted:
        matrix = matrix.astype(bool)
    edges = from_matrix(matrix, numbered_ids(rows, first=1), directed=symmetry == "general")
    return edges if weighted and field != "pattern" else replace(edges, weights=None)


def held_edges(held: InMemory, weighted: bool) -> NumberedEdges:
    matrix = held.content.copy()  # SciPy sorts and merges entries in place as it works
    ids = held.ids.of_each(range(matrix.shape[0]))
    edges = from_matrix(matrix if weighted else matrix != 0, ids)
    return edges if weighted else replace(edges, weights=None)


def read_feature_array(source: Source | InMemory, form: str) -> Features:
    """Nodes are numbered from 0, as in NumPy."""
    if isinstance(source, InMemory):
        points = source.content
        if sparse.issparse(points) and points.ndim == 2:
            points = sparse.csr_array(points)
        elif np.ma.is_masked(points):
            points = points.astype(np.float64).filled(np.nan)
        points = _checked(points)
        return _as_features(source.ids.of_each(range(points.shape[0])), points)
    content = source.whole()
    unsound = as_input_error(f"this is not a sound .{form} file", "save it again")
    with unsound, warnings.catch_warnings(action="ignore"):
        points = _array(content) if form == "npy" else _archived(content)
    points = _checked(points)
    return _as_features(numbered_ids(points.shape[0]), points)


def _as_features(ids: pa.Array, points: Any) -> Features:
    return Features(ids, (Column("features", "vector", points),), numbered=True)


def _checked(points: Any) -> Any:
    if points.ndim != 2 or points.shape[0] < 2 or not points.shape[1]:
        remedy = "give a matrix with a row for each node"
        raise InputError(f"the array has the shape {points.shape}", remedy)
    if points.dtype.kind not in "biuf":
        raise InputError(f"the array holds {points.dtype} values", "give real numbers")
    if not sparse.issparse(points):
        points = np.ascontiguousarray(points, points.dtype.newbyteorder("="))
    if not np.isfinite(points.data if sparse.issparse(points) else points).all():
        cells = sparse.coo_array(points.astype(np.float64))
        at = np.isfinite(cells.data).argmin()
        cause = f"row {cells.row[at]}, column {cells.col[at]} (from 0) is {cells.data[at]}"
        raise InputError(cause, "give finite numbers")
    return points


def _array(content: bytes) -> Any:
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
    arrays = {name: _array(archive.read(name)) for name in archive.namelist()}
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
