"""How a model's files were read. Later files, which may be too small to tell, are read alike."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from graphreg_cli.data.attributes import ColumnType
from graphreg_cli.errors import InputError, UsageError, shown
from graphreg_cli.events.summaries import Plan
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.options.declaration import build, declared_in, flag_of
from graphreg_cli.options.inputs import FIXED_BY_A_MODEL, Inputs

_NEEDS = {
    "label_column": "labels",
    "unlabelled": "labels",
    "multi_label": "labels",
    "seed_weight_column": "seeds",
}
"""These options are recalled only beside the file that they are for."""


class Recalled(str):
    """The name of a text model that only a model's file gave, and not the user."""


@dataclass(frozen=True)
class Layout:
    """What was found out about one file."""

    header: bool | None
    columns: dict[str, str]
    """The name of the column that was used for each purpose."""

    def applied_to(self, options: TableOptions) -> TableOptions:
        return replace(options, header=self.header) if options.header is None else options


@dataclass(frozen=True, eq=False)
class Habits:
    options: dict[str, Any]
    """The reading options that differ from their defaults."""
    allowed: tuple[str, ...]
    """The doubts about the files that `--allow` settled."""
    edges: dict[str, Layout]
    """By the name of each file's relation."""
    features: Layout | None
    columns: tuple[ColumnType, ...]
    text_model: str | None
    """The checksum of its network."""
    plan: Plan | None = None

    def inputs(self, given: Mapping[str, Any]) -> Inputs:
        """The options that are `given` by name, and the model's for the rest."""
        for role, what in ("features", "--features"), ("edges", "EDGES"):
            if getattr(self, role) and not given.get(role):
                raise InputError(f"the model was fitted with {what}", "give today's too")
            if given.get(role) and not getattr(self, role):
                raise InputError(f"the model was fitted without {what}", "leave that out")
        options = {n: v for n, v in self.options.items() if n not in _NEEDS or given.get(_NEEDS[n])}
        if self.text_model:
            options["text_model"] = Recalled(options["text_model"])
        for name, declared in declared_in(Inputs).items():
            if given.get(name) not in (None, declared.default):
                options[name] = given[name]
        if self.edges:  # first, since options for several files would not suit a lone one
            files = build(Inputs, {"edges": given["edges"]})
            names = _matched([*files.relations], [*self.edges])
        inputs = build(Inputs, options)
        for name, value in inputs.settings.items():
            if name in FIXED_BY_A_MODEL and value != self.options.get(name):
                raise UsageError(f"{flag_of(name)} differs from the model's; drop it, or fit again")
        if self.edges:
            inputs = replace(inputs, edges=dict(zip(names, inputs.files("edges"), strict=True)))
        return inputs


def _matched(given: Sequence[str], fitted: Sequence[str]) -> Sequence[str]:
    """The model's name for each file. Failing that, `payments-july` is `payments-june`."""
    if len(given) == len(fitted) == 1:
        return fitted
    stems = {name: re.split(r"[\W\d_]", name)[0] for name in (*given, *fitted)}
    names = [*given]
    for wanted in (name for name in fitted if name not in given):
        alike = [name for name in stems if stems[name] == stems[wanted]]
        if len(alike) != 2 or alike[0] in fitted:
            remedy = "give its edges in a file of that name, or in Python under that key"
            raise InputError(f"the model needs the relation {shown(wanted)}", remedy)
        names[names.index(alike[0])] = wanted
    return names
