"""The options that choose a method and set it up."""

from typing import Any

import click

from graphreg_cli.cli.command import options
from graphreg_cli.options.methods import BY_NAME, DEFAULT_METHOD


class NumberOrAuto(click.ParamType):  # type: ignore[type-arg]  # generic only in newer releases
    name = "number or auto"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return "auto" if str(value).lower() == "auto" else float(value)
        except ValueError:
            self.fail(f"{value!r} is neither a number nor 'auto'", param, ctx)


def _tunable(flag: str, help: str) -> Any:
    return click.option(flag, type=NumberOrAuto(), metavar="X|auto", help=help)


method_option = click.option(
    "--method",
    type=click.Choice(list(BY_NAME), case_sensitive=False),
    default=DEFAULT_METHOD,
    show_default=True,
    metavar="NAME",
    help=f"One of {', '.join(dict.fromkeys(method.name for method in BY_NAME.values()))}.",
)

parameter_options = options(
    _tunable("--alpha", "How far labels spread, between 0 and 1.  [default: 0.9]"),
    _tunable(
        "--mu",
        "How closely scores follow the seeds: another spelling of alpha = 1/(1+mu)."
        "  [default for smooth1 and smoothp: auto]",
    ),
    _tunable(
        "--gamma",
        "For directed: 1 ties nodes that are linked from the same nodes, 0 those that link to the"
        " same nodes.  [default: 0.5]",
    ),
    click.option("--p", type=float, metavar="P", help="For smoothp: the exponent, at least 1."),
    click.option(
        "--epsilon",
        type=float,
        metavar="X",
        help="For smooth1 and smoothp: the smoothing of the local variation.  [default: 1e-10]",
    ),
    click.option(
        "--tol",
        type=float,
        metavar="X",
        help="The relative residual at which a solve stops; for smooth1 and smoothp, the relative"
        " duality gap.  [default: 1e-6; for a gap 1e-12; for auto, set from the seeds]",
    ),
    click.option("--max-iter", type=int, metavar="N", help="Give up after N iterations (exit 4)."),
    click.option(
        "--balance", is_flag=True, help="Weigh every class alike, however many seeds it has."
    ),
    click.option(
        "--priors", metavar="FILE", help="A table of class and share, for the labels to match."
    ),
    click.option(
        "--min-confidence",
        type=float,
        default=0.0,
        metavar="X",
        help="Leave nodes below this confidence unlabelled, as 'uncertain'.",
    ),
)
