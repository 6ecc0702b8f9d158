"""Where a job runs. This is the one process; `distributed` has the cluster."""

from collections.abc import Callable
from typing import Any, TypeVar

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Target
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.habits import Habits
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

Outcome = TypeVar("Outcome")


class Runner:
    def load(self, inputs: Inputs, journal: Journal, habits: Habits | None = None) -> Loaded:
        return load(inputs, journal, 0 if habits else 2, habits=habits)

    def problem(self, dataset: Dataset, target: Target, journal: Journal) -> Problem:
        return Problem.in_process(dataset, target, journal)

    def surviving(self, job: Callable[[], Outcome]) -> Outcome:
        """Do all that needs a `problem`. A cluster that loses a worker does it again."""
        return job()

    def as_summary(self) -> dict[str, Any]:
        return {}


HERE = Runner()
