"""A run's table, summary and report, which appear together or not at all."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.errors import GraphregError, Stopped, UsageError, explain
from graphreg_cli.io.writers.atomic import Outputs
from graphreg_cli.io.writers.parts import Folder, PartsOutput
from graphreg_cli.io.writers.summary import default_path, summarise, summarise_failure, write_json
from graphreg_cli.io.writers.table import TableOutput, named_format
from graphreg_cli.runtime.journal import Journal


@dataclass(frozen=True)
class RunWriter:
    outputs: Outputs
    table: TableOutput
    journal: Journal

    def finish(
        self,
        table: pa.Table,
        all_digits: bool,
        sections: dict[str, Any],
        dataset: Dataset | None = None,
        classes: Sequence[str] = (),
    ) -> None:
        with self.journal.stage("write"):
            self.table.write(table, all_digits, dataset, classes)
        if summary := self.outputs.get("--summary"):
            sections = sections | {"output": self.table.as_summary(len(table))}
            write_json(summarise(sections, self.journal), summary)
        self.outputs.publish()


@contextmanager
def writing(flags: Mapping[str, Any], inputs: list[str], journal: Journal) -> Iterator[RunWriter]:
    """On any failure, leave the previous output alone and say in the summary what went wrong."""
    form = named_format(flags["output"], flags["output_format"])
    output = flags["output"]
    beside = default_path(flags["output"])
    if output.endswith(os.sep):
        output = Folder(output, inputs, form)
        beside = f"{output.target}.summary.json"
    elif output not in ("", "-") and Path(output).is_dir():
        remedy = f"name a file, or write parts into it with -o {output}{os.sep}"
        raise UsageError(f"cannot write {output}: it is a folder; {remedy}")
    summary = flags["summary"] or beside if "summary" in flags else None
    more = {"--report": flags.get("report"), "--save-model": flags.get("save_model")}
    with Outputs({"-o": output, "--summary": summary} | more, inputs) as outputs:
        kind: Any = PartsOutput if isinstance(output, Folder) else TableOutput
        table = kind(outputs["-o"], flags["escape_formulas"] is not False, form)
        try:
            yield RunWriter(outputs, table, journal)
        except BaseException as failure:
            outputs.discard()
            place = outputs.get("--summary")
            # A stream may block, and after a signal nothing may.
            if place and not (place.is_stream and isinstance(failure, Stopped)):
                with suppress(GraphregError, OSError):  # the first failure is the one to report
                    write_json(summarise_failure(explain(failure), journal, place), place)
                    outputs.publish()
            raise
