"""The options that say where a table of results goes."""

import click

from graphreg_cli.cli.running import options

output_options = options(
    click.option(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        type=click.Path(readable=False, allow_dash=True),
        help="CSV, or by its name .tsv, .gz, .parquet or .xlsx.  [default: stdout]",
    ),
    click.option(
        "--escape-formulas",
        is_flag=True,
        help="Put ' before any id or label that a spreadsheet would run as a formula.",
    ),
)
