"""From the files that give the seeds to a Target."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from graphreg_cli.data.convert import numbered_ids
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.history import History
from graphreg_cli.data.join import Features
from graphreg_cli.data.labels import Labels, match_labels
from graphreg_cli.data.members import match_members
from graphreg_cli.data.target import NO_SEEDS, Classes, LabelSets, Target
from graphreg_cli.data.values import Values
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.events import Clock
from graphreg_cli.io.readers.history import dated_labels, dated_members
from graphreg_cli.io.readers.label_numbers import are_measurements, as_numbers
from graphreg_cli.io.readers.listings import Clues, Listing
from graphreg_cli.io.readers.members import read_members
from graphreg_cli.io.readers.priors import read_priors
from graphreg_cli.io.readers.sheets import check_sheet
from graphreg_cli.io.readers.slips import check_own_kind
from graphreg_cli.io.readers.table_options import label_table, side_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, reported_under
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.layout import NoRowsError
from graphreg_cli.io.tables.opening import load_table
from graphreg_cli.io.tables.table import has_gaps
from graphreg_cli.options.inputs import FOR_RANKING, Inputs
from graphreg_cli.runtime.journal import Journal


class SeedFiles:
    """They are loaded before the graph, to which they give `clues`, and are matched to it after."""

    def __init__(
        self, inputs: Inputs, journal: Journal, fewest_classes: int, optional: bool
    ) -> None:
        self.inputs, self.journal, self.fewest = inputs, journal, fewest_classes
        self.truth: Labels | None = None
        self.clock = Clock(inputs)
        self.history: History | None = None
        """Once the edges are read. Matching adds the seeds' dates to it."""
        self.readings: list[Reading] = []
        self._listings: list[Listing] = []
        self._vector: InMemory | None = None
        for role in ("labels", *FOR_RANKING, "truth"):
            for file in inputs.files(role):
                if isinstance(file, InMemory) and file.format == "vector":
                    self._vector = file
                    continue
                try:
                    table = load_table(file, inputs.parts, label_table(inputs, role), journal)
                    if role in FOR_RANKING and not len(table):
                        raise NoRowsError("the list is empty", "give one id a line", table.title)
                    self._listings.append(Listing(table, inputs))
                except NoRowsError:
                    # Until the first review, a query for negatives or for newer seeds finds none.
                    if role != "negatives" and not optional:
                        raise

    def clues(self) -> Clues:
        """A --label-column that no file of labels has must be in the features or the graph file."""
        is_shared = folded(self.inputs.label_column or "label") == "label"
        telling = (x for x in self._of("labels", "seeds") if is_shared or not x.further)
        return next(map(Listing.clues, telling), Clues())

    def match(
        self, graph: Graph, headings: Collection[str], own: Labels | None, rows: Features | None
    ) -> tuple[Graph, Target]:
        """`own` are any labels in the graph file or in the features, whose `rows` are given."""
        inputs = self.inputs
        journal = self.journal
        found = dict[Listing, Labels]()
        for listing in self._listings:
            with reported_under(listing.table.title):
                if listing.is_list:
                    found[listing], reading = read_members(
                        listing, inputs, graph.count_of, headings, self.clock
                    )
                else:
                    labels, reading = listing.labels(graph.count_of, headings, self.clock)
                    found[listing] = labels.without(inputs.unlabelled)
            self.readings.append(reading)
        check_own_kind(self.readings, graph.kinds)
        if listed := {listing.role: found[listing] for listing in found if listing.is_list}:
            if self.history:
                graph, target, self.history = dated_members(
                    graph, self.history, listed, inputs, journal
                )
                return graph, target
            return match_members(graph, journal, *map(listed.get, FOR_RANKING))

        listings = self._of("labels")
        if self._vector:
            own = _by_position(self._vector, graph, rows, inputs)
        uses_own = own and all(listing.further for listing in listings)
        files = [own.without(inputs.unlabelled)] if own and uses_own else []
        if are_numbers := self._are_numbers([*files, *found.values()]):
            files = [as_numbers(file, inputs.unlabelled) for file in files]
            found = {key: as_numbers(file, inputs.unlabelled) for key, file in found.items()}
        elif self._vector:
            files = [*map(_without_marks, files)]
        files += [found[listing] for listing in listings]
        self.truth = next((found[listing] for listing in self._of("truth")), None)
        for sheet in (listing for listing in listings if listing.is_sheet):
            check_sheet(sheet.table, found[sheet], files, rows)
        matched = partial(self._matched, are_numbers)
        if self.history and any(x and x.times is not None for x in (*files, self.truth)):
            graph, target, self.history = dated_labels(
                graph, self.history, files, self.truth, matched, inputs, journal
            )
            return graph, target
        return matched(graph, files)

    def _matched(
        self, are_numbers: bool, graph: Graph, files: Sequence[Labels]
    ) -> tuple[Graph, Target]:
        inputs = self.inputs
        journal = self.journal
        listings = self._of("labels")
        seeds, priors = NO_SEEDS, None
        if files:
            graph, seeds, corrected = match_labels(
                graph, files, journal, inputs.multi_label, self.fewest
            )
            for at, count in enumerate(corrected[1:], 1 + len(listings) - len(files)):
                self.readings[at] = replace(self.readings[at], corrected=count)
        if are_numbers:  # A model's newer seeds may be too few to fit a warp to.
            return graph, Values.of(seeds) if seeds and np.ptp(seeds.numbers) else Values(seeds)
        if seeds and inputs.priors is not None:
            options = side_table(inputs, "priors", ("label", "share"))
            table = load_table(inputs.priors, inputs.parts, options, journal)
            priors = read_priors(table, seeds.names)
            self.readings.append(table.reading())
        return graph, (LabelSets if inputs.multi_label else Classes)(seeds, priors)

    def _are_numbers(self, files: list[Labels]) -> bool:
        inputs, journal = self.inputs, self.journal
        if inputs.label_kind in ("classes", "numbers") or not are_measurements(files):
            return inputs.label_kind == "numbers"
        needs_classes = inputs.multi_label or inputs.priors or "numeric-classes" in journal.allowed
        if inputs.label_kind == "auto" and not needs_classes:
            journal.hint("the labels were read as numbers; --label-kind classes makes them classes")
            return True
        files[0].warn(
            journal,
            "numeric-classes",
            "the labels look like measurements, and each would be a class of its own; estimate"
            " them with graphreg regress, or name another --label-column",
        )
        return False

    def _of(self, *roles: str) -> list[Listing]:
        return [listing for listing in self._listings if listing.role in roles]


def _without_marks(labels: Labels) -> Labels:
    """In an array of classes -1 means unlabelled, as it does to scikit-learn."""
    unmarked = labels.without(("-1",))
    if has_gaps(labels.classes) and unmarked.classes != labels.classes:
        cause = "labels has both -1 and empty cells, so -1 may be a class"
        raise InputError(cause, "mark the unlabelled in one way, or give a Series if it is a class")
    return unmarked


def _by_position(held: InMemory, graph: Graph, rows: Features | None, inputs: Inputs) -> Labels:
    """A label for each row of the features or of a matrix, or else for the nodes 0, 1, 2…"""
    is_matrix = getattr(inputs.main, "format", "") == "matrix"
    ids = rows.ids if rows else graph.row_ids if is_matrix else numbered_ids(len(held.content))
    if len(ids) != len(held.content):
        cause = f"there are {len(held.content):,} labels for {len(ids):,} rows"
        raise InputError(cause, "give one for each, or a mapping from id to label", held.name)
    classes = held.classes.of_each(held.content)
    return Labels(pa.chunked_array([ids]), pa.chunked_array([classes]), held.name)
