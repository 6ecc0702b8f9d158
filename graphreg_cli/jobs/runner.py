"""Where a job runs. This is the one process; `distributed` has the cluster."""

from collections.abc import Callable
from typing import Any, TypeVar

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

Outcome = TypeVar("Outcome")


class Runner:
    def load(self, inputs: Inputs, journal: Journal) -> Loaded:
        return load(inputs, journal)

    def problem(self, loaded: Loaded, journal: Journal) -> Problem:
        return Problem.in_process(loaded.dataset, loaded.target, journal)

    def surviving(self, job: Callable[[], Outcome]) -> Outcome:
        """Do all that needs a `problem`. A cluster that loses a worker does it again."""
        return job()

    def as_summary(self) -> dict[str, Any]:
        return {}
