"""The options that take a run to a Dask cluster."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.flags import Flag
from graphreg_cli.errors import UsageError, require_extra
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.methods import METHODS
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.options.running import RUNNING

if TYPE_CHECKING:
    from graphreg_cli.jobs.runner import Runner

_METHODS = [method.name for method in METHODS if method.on_cluster]
_CHOICE = f"{', '.join(_METHODS[:-1])} or {_METHODS[-1]}"

SCHEDULER = (
    Flag(
        "--scheduler",
        metavar="ADDRESS|local",
        help=f"Hold the graph on a Dask cluster, or on one started here. For {_CHOICE}.",
        heading=RUNNING,
    ),
    Flag(
        "--checkpoint",
        metavar="DIR",
        help="With --scheduler: save each solve's progress here, and resume from it.",
        heading=RUNNING,
    ),
)


def runner_for(
    flags: Mapping[str, Any], inputs: Inputs, recipe: Recipe, reasons: int | None
) -> AbstractContextManager["Runner"]:
    """Refuse at once what a cluster cannot do. Nothing starts until the result is entered."""
    from graphreg_cli.io.writers.graph_xml import SYNTAXES
    from graphreg_cli.io.writers.table import named_format
    from graphreg_cli.jobs.runner import Runner

    scheduler, checkpoint = flags.get("scheduler"), flags.get("checkpoint")
    if scheduler is None:
        if checkpoint is not None:
            raise UsageError("--checkpoint needs --scheduler ADDRESS, or --scheduler local")
        return nullcontext(Runner())
    if not scheduler.strip():
        raise UsageError("--scheduler is empty; give an address such as tcp://HOST:8786, or local")
    if recipe.method not in _METHODS:
        raise UsageError(
            f"--method {recipe.method} does not run on a cluster;"
            f" choose --method {_CHOICE}, or drop --scheduler"
        )
    if inputs.edges is None:
        raise UsageError("a table alone does not run on a cluster; make edges with: graphreg graph")
    if inputs.has_events:
        raise UsageError(
            "an event log (--time-column or --edge-column) does not run on a cluster;"
            " drop --scheduler"
        )
    if (form := named_format(flags["output"], flags["output_format"])) in SYNTAXES:
        raise UsageError(
            f"{form} needs all the edges in one process; write CSV, or drop --scheduler"
        )
    for flag, given in {"--report": flags.get("report"), "--reasons": reasons}.items():
        if given is not None:
            raise UsageError(f"{flag} needs all the edges in one process; drop it, or --scheduler")
    for path in map(
        Path,
        {*inputs.files("edges"), *inputs.files("features"), *inputs.files("ids")} - {*inputs.parts},
    ):
        if str(path) == "-" or str(path.parent) == "/dev" or (path.exists() and not path.is_file()):
            raise UsageError("workers cannot read a pipe; save it where all can read it")
    require_extra("--scheduler", "dask", "distributed", *["cryptography"] * (scheduler == "local"))
    from graphreg_cli.distributed.runner import on_cluster

    return on_cluster(scheduler, checkpoint, inputs, recipe)
