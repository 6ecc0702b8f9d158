"""The file of a saved model. docs/models.md describes it. It holds data, and never code."""

import hashlib
import io
import json
import math
import os
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli import __version__
from graphreg_cli.auto import (
    averaging,
    blend,
    boosting,
    hypotheses,
    learning,
    prepared,
    scoring,
    views,
)
from graphreg_cli.auto.channels import alike, rules, trees
from graphreg_cli.data import attributes, fences, target, values
from graphreg_cli.encoding import columns, components, numbers, table
from graphreg_cli.errors import InputError
from graphreg_cli.events import forecaster, summaries
from graphreg_cli.fitting import fit, graph_choice, relation_weights
from graphreg_cli.io.readers import habits
from graphreg_cli.io.readers.matrices import read_array
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import MODEL_INDEX, as_input_error, is_model, opened, reported_under
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.model import fitted, rows
from graphreg_cli.options import parameters, similarity
from graphreg_cli.runtime.memory import require_memory
from graphreg_cli.validation import drift

FORMAT_VERSION = 1


@dataclass(frozen=True)
class SavedModel:
    model: fitted.Model
    habits: habits.Habits
    about: dict[str, Any]
    """The fit's version of graphreg, inputs and quality, as plain JSON."""
    classes: dict[str, Any] = field(default_factory=dict)
    """The number or boolean that a Python caller gave for each class's name."""


STORED: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        SavedModel, habits.Habits, habits.Layout, fitted.Model, rows.FittedRows, rows.KnownRows,
        parameters.Recipe, parameters.Parameters, similarity.Similarity,
        target.Seeds, target.Classes, target.LabelSets, target.Members, values.Values, values.Warp,
        graph_choice.GraphChoice, relation_weights.RelationWeight,
        fit.Learnt, fit.Settings, fit.Selection, fit.Thresholds, fit.Places, fit.HeldOutScores,
        fit.Profile, fit.AccuracyEstimate, fit.Reliance, fit.Bound, fit.ErrorEstimate, fit.Spread,
        drift.ColumnProfile, drift.Ordinary,
        attributes.ColumnType, fences.Fences, numbers.Scaler, components.Components,
        table.Encoder, table.Span,
        columns.Numbers, columns.Gaps, columns.Directions, columns.Categories, columns.Text,
        scoring.FittedBlend, averaging.BlendAverage, blend.Blend, hypotheses.Hypothesis,
        prepared.Statistics, views.Centring,
        learning.FittedChannel, learning.Linear, learning.Projection, alike.KernelRidge,
        rules.Forest, rules.Tree, trees.Guesser, trees.FittedTrees, trees.TableTrees,
        boosting.Booster, forecaster.Forecaster, summaries.Plan,
    )
}  # fmt: skip
"""All the classes that a file can name. They may move between modules, but keep their names.

A new field needs a default, which older files then take. A class whose arrays compiled code will
trust must check them in `check_format`, as SciPy's matrices do."""


def write_model(saved: SavedModel, destination: Destination) -> None:
    members: dict[str, bytes] = {}
    document = {"format_version": FORMAT_VERSION, "content": _encoded(saved, members)}
    members = {MODEL_INDEX: json.dumps(document, allow_nan=False).encode()} | members
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.comment = _digest(members.values())
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # with no date, for the same bytes
    with destination.open() as file:
        file.write(packed.getbuffer())


def read_model(path: str) -> tuple[SavedModel, Reading]:
    damaged = as_input_error("the model is damaged", "copy it again, or fit it again")
    with reported_under(path), opened(path) as file, damaged:
        if not is_model(path):
            raise InputError("this is not a model", "give a file that --save-model wrote")
        archive = zipfile.ZipFile(file)
        size = os.fstat(file.fileno()).st_size
        entries = archive.infolist()
        if any(e.compress_type for e in entries) or sum(e.file_size for e in entries) > size:
            raise ValueError("it unpacks to more than its size, or is compressed")
        require_memory(2 * size, f"the model {path}", "use a larger machine")
        members = {entry.filename: archive.read(entry) for entry in entries}
        document = json.loads(members[MODEL_INDEX])
        if (version := document["format_version"]) > FORMAT_VERSION:
            cause = f"the model has format {version}, which graphreg {__version__} cannot read"
            raise InputError(cause, "upgrade graphreg")
        if archive.comment != _digest(members.values()):
            raise ValueError("its checksum does not match")
        if not isinstance(saved := _decoded(document["content"], members), SavedModel):
            raise ValueError("it holds something else")
        file.seek(0)
        checksum = f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
    return saved, Reading(role="model", path=path, checksum=checksum, format="graphreg")


def _digest(members: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(members)).hexdigest().encode()


def _encoded(value: Any, members: dict[str, bytes]) -> Any:
    """What JSON has no form for becomes an object whose one key names its type."""
    name = type(value).__name__
    parts: Any
    if isinstance(value, np.ndarray | np.generic):
        np.save(content := io.BytesIO(), value, allow_pickle=False)
        members[member := f"{len(members)}.npy"] = content.getvalue()
        return {"array" if isinstance(value, np.ndarray) else "scalar": member}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if isinstance(value, str | int | float | None):
        return value
    if type(value) in (list, tuple):
        parts = [_encoded(part, members) for part in value]
        return parts if name == "list" else {name: parts}
    if isinstance(value, csr_array):
        parts = {key: getattr(value, key) for key in ("data", "indices", "indptr", "shape")}
    elif type(value) is not dict and STORED.get(name) is not type(value):
        raise TypeError(f"a model cannot hold a {name} until that is added to STORED")
    elif isinstance(value, dict):
        parts = value
    else:
        keys = getattr(value, "_fields", None) or [declared.name for declared in fields(value)]
        parts = {key: getattr(value, key) for key in keys}
    return {name: {key: _encoded(part, members) for key, part in parts.items()}}


def _decoded(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, list):
        return [_decoded(part, members) for part in value]
    if not isinstance(value, dict):
        return value
    [(name, content)] = value.items()
    if name in ("array", "scalar"):
        array = read_array(members.pop(content))  # once only, so that memory stays bounded
        if array.dtype.kind not in "biuf":
            raise ValueError("an array holds no numbers")
        return array if name == "array" else array[()]
    if name in ("float", "tuple"):
        return float(content) if name == "float" else tuple(_decoded(content, members))
    parts = {key: _decoded(part, members) for key, part in content.items()}
    if name == "csr_array":
        made = csr_array((parts["data"], parts["indices"], parts["indptr"]), parts["shape"])
    else:
        made = parts if name == "dict" else STORED[name](**parts)
    if hasattr(made, "check_format"):
        made.check_format()
    return made
