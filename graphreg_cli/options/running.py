"""The options that say how any job runs."""

from dataclasses import dataclass

from graphreg_cli.options.declaration import Options, Range, option, several_texts

RUNNING, OUTPUT = "Running", "Output"
"""Headings in `--help`, which the command's own flags use too."""
OUTPUT_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx", "graphml", "gexf")


@dataclass(frozen=True, kw_only=True)
class Randomised(Options):
    """The base of each group of options whose work draws random numbers."""

    random_seed: int = option(
        "The seed for all random numbers.",
        "N",
        default=0,
        within=Range(lambda seed: 0 <= seed < 2**31, "from 0 to 2147483647"),
        heading=RUNNING,
    )


@dataclass(frozen=True)
class Running(Options):
    threads: int | None = option(
        "Threads to compute with.  [default: the CPUs that this process may use]",
        "N",
        within=Range(lambda count: 1 <= count <= 1024, "at least 1, and at most 1024"),
        heading=RUNNING,
    )
    strict: bool = option("Treat warnings as errors (exit 3).", default=False, heading=RUNNING)
    allow: tuple[str, ...] = option(
        "This warning is expected: record it, but do not print it, and let --strict pass it."
        " May be repeated.",
        "CODE",
        default=(),
        tidy=lambda codes: tuple(",".join(several_texts(codes)).split(",")),
        heading=RUNNING,
    )
