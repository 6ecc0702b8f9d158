"""1-smoothness (Zhou and Schölkopf, eq. 3.5): scores are flat in a cluster and jump at its rim."""

from dataclasses import replace

from graphreg_cli.fitting.problem import Fit, Problem
from graphreg_cli.methods import smoothp
from graphreg_cli.options.parameters import Parameters


def fit(problem: Problem, parameters: Parameters) -> Fit:
    return smoothp.fit(problem, replace(parameters, p=1.0))
