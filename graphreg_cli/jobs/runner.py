"""Where a job runs. This is the one process; `distributed` has the cluster."""

from typing import Any

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal


class Runner:
    def load(self, inputs: Inputs, journal: Journal) -> Loaded:
        return load(inputs, journal)

    def problem(self, loaded: Loaded, journal: Journal) -> Problem:
        return Problem.in_process(loaded.dataset, loaded.target, journal)

    def as_summary(self) -> dict[str, Any]:
        return {}
