"""The options that say how a table of features becomes a graph."""

from typing import get_args

import click

from graphreg_cli.cli.command import options
from graphreg_cli.options.similarity import Kernel, Metric, Similarity

# No option has a default here, so that `inputs_from` can tell what was asked.
similarity_options = options(
    click.option(
        "--neighbors",
        metavar="K|all",
        help="Link each point to its K nearest, or to all others."
        f"  [default: {Similarity.neighbors}]",
    ),
    click.option(
        "--metric",
        type=click.Choice(get_args(Metric), case_sensitive=False),
        help=f"The distance between two points.  [default: {Similarity.metric}]",
    ),
    click.option(
        "--standardize",
        is_flag=True,
        help="Give every feature variance 1 first. Use it when their units differ.",
    ),
    click.option(
        "--kernel",
        type=click.Choice(get_args(Kernel), case_sensitive=False),
        help="From distance to weight: a bell as wide as each point's neighbourhood, or"
        f" exp(-L * distance).  [default: {Similarity.kernel}]",
    ),
    click.option(
        "--lambda", "lambda_", type=float, metavar="L", help="The exponential kernel's rate."
    ),
    click.option(
        "--exact-neighbors",
        is_flag=True,
        help="Search exactly, even where the table is large.",
    ),
    heading="Graphs from features",
)
