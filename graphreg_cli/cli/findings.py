"""The run of a command that answers with one short table: read, work, write, record."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import options
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.input_options import input_options
from graphreg_cli.cli.method_options import method_option, parameter_options
from graphreg_cli.cli.output_options import recorded, table_paths
from graphreg_cli.cli.running import interruptible
from graphreg_cli.jobs.options import Question

if TYPE_CHECKING:
    from graphreg_cli.io.readers.load import Loaded
    from graphreg_cli.jobs.classify import Recipe
    from graphreg_cli.jobs.findings import Findings

question_options = options(input_options, method_option, parameter_options)
"""Those of `classify` that state the problem and the method."""


def write_findings(
    work: Callable[["Loaded", "Recipe"], "Findings"],
    question: Question,
    given: dict[str, Any],
    console: Console,
) -> "Findings":
    import pyarrow as pa

    from graphreg_cli.io.writers.atomic import Outputs
    from graphreg_cli.io.writers.summary import summarise, write_json
    from graphreg_cli.io.writers.table import TableOutput

    with Outputs(table_paths(given), question.inputs.paths) as outputs, recorded(outputs, console):
        output = TableOutput(outputs["-o"], given["escape_formulas"])
        loaded, recipe = interruptible(lambda: question.load(console))
        findings = interruptible(lambda: work(loaded, recipe))
        table = findings.as_table()
        words = [c.combine_chunks() for c in table.columns if c.type == pa.large_string()]
        output.check(table.num_rows, table.num_columns, words, console)
        with console.stage("write"):
            output.write(table)
        if destination := outputs.get("--summary"):
            sections = loaded.sections(findings.as_summary())
            sections["output"] = output.as_summary(table.num_rows)
            write_json(summarise(sections, console), destination)
        outputs.publish()
    return findings
