"""The options that take a run to a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphreg_cli.cli.command import options
from graphreg_cli.errors import GraphregError, UsageError
from graphreg_cli.options.methods import METHODS

if TYPE_CHECKING:
    from graphreg_cli.io.readers.inputs import Inputs
    from graphreg_cli.jobs.classify import Recipe
    from graphreg_cli.jobs.venue import Venue

_METHODS = [method.name for method in METHODS if method.on_cluster]
_CHOICE = f"{', '.join(_METHODS[:-1])} or {_METHODS[-1]}"

scheduler_options = options(
    click.option(
        "--scheduler",
        metavar="ADDRESS|local",
        help=f"Hold the edges on a Dask cluster, or on one started here. For {_CHOICE}.",
    ),
    click.option(
        "--checkpoint",
        metavar="DIR",
        help="With --scheduler: save the solve's progress here, and resume from it.",
    ),
    heading="Running",
)


def venue_from(
    given: dict[str, Any], inputs: "Inputs", recipe: "Recipe"
) -> AbstractContextManager["Venue"]:
    """Refuses at once what a cluster cannot do. Nothing starts until the result is entered."""
    from graphreg_cli.jobs.venue import Venue

    if given["scheduler"] is None:
        if given["checkpoint"] is not None:
            raise UsageError("--checkpoint needs --scheduler ADDRESS, or --scheduler local")
        return nullcontext(Venue())
    if not given["scheduler"].strip():
        raise UsageError("--scheduler is empty; give an address such as tcp://HOST:8786, or local")
    if not recipe.method.on_cluster:
        raise UsageError(
            f"--method {recipe.method.name} does not run on a cluster;"
            f" choose --method {_CHOICE}, or drop --scheduler"
        )
    if inputs.features is not None:
        raise UsageError("--features does not run on a cluster; make edges with: graphreg graph")
    if given["report"] is not None:
        raise UsageError("--report needs all the edges in one process; drop it, or --scheduler")
    for path in map(Path, inputs.edge_files):
        if str(path) == "-" or str(path.parent) == "/dev" or (path.exists() and not path.is_file()):
            raise UsageError("workers cannot read a pipe; save the edges where all can read them")
    if not find_spec("distributed"):
        raise GraphregError("--scheduler needs Dask; install graphreg with its dask extra")
    from graphreg_cli.distributed.venue import on_cluster

    return on_cluster(given["scheduler"], given["checkpoint"], inputs, recipe)
