"""An evaluation as the options describe it, checked before any file is read."""

from dataclasses import replace

from graphreg_cli.errors import UsageError
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.evaluate import Evaluation, contestants, evaluate
from graphreg_cli.jobs.options import Options, parameters_from, recipe_from
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.tuning import FOLDS


class Contest:
    def __init__(self, options: Options, curve: bool) -> None:
        """`options["method"]` is a sequence of names, or of several joined by commas."""
        folds = options["folds"]
        if folds is not None and options["truth"] is not None:
            raise UsageError("--folds is for cross-validation, which --truth replaces")
        if folds is not None and folds < 2:
            raise UsageError(f"--folds must be at least 2, not {folds}")
        self.options, self.folds, self.curve = options, folds or FOLDS, curve
        self.names = [n.strip().lower() for names in options["method"] for n in names.split(",")]
        self.parameters = parameters_from(options)
        contestants(self.names, self.parameters)

    def run(self, loaded: Loaded, journal: Journal) -> Evaluation:
        graph, seeds = loaded.graph, loaded.seeds
        assert seeds is not None
        recipes = [
            replace(recipe_from(self.options, name, own), priors=loaded.priors)
            for name, own in contestants(self.names, self.parameters, graph.directed).items()
        ]
        return evaluate(graph, seeds, recipes, journal, loaded.truth, self.folds, self.curve)
