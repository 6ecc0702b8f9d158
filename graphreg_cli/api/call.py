"""What every function does around its job: take arguments in, and give objects back."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from graphreg_cli.api.arguments import as_options
from graphreg_cli.api.keywords import checked, typed
from graphreg_cli.api.result import Result
from graphreg_cli.errors import GraphregWarning, UsageError
from graphreg_cli.io.objects import Spelling
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.writers.summary import summarise
from graphreg_cli.jobs.options import Question
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.threads import set_thread_count, thread_count


class Call:
    def __init__(self, keywords: Mapping[str, Any], accepted: type, **named: Any) -> None:
        self.ids, self.classes = Spelling("id"), Spelling("class")
        self.options = as_options(checked(keywords, accepted) | named, self.ids, self.classes)
        self._journal = Journal(self.options.get("strict", False))
        main = self.options["edges"] or self.options.get("features")
        # A file's ids all stay text, although the labels may name some by a number.
        self._given_back = main.ids if isinstance(main, InMemory) else Spelling("id")

    def question(self, method: str, labelled: bool = True) -> Question:
        return Question(self.options | {"method": typed("method", method, str).lower()}, labelled)

    @contextmanager
    def running(self) -> Iterator[Journal]:
        """Keep to the number of threads, and then give the process its own back."""
        threads, before = self.options.get("threads"), thread_count()
        if threads is None:
            yield self._journal
            return
        if threads < 1:
            raise UsageError(f"threads must be at least 1, not {threads}")
        set_thread_count(threads)
        try:
            with threadpool_limits(threads):
                yield self._journal
        finally:
            set_thread_count(before)

    def frame(self, table: pa.Table, *class_columns: str) -> pd.DataFrame:
        """The table, with the caller's own objects for its ids and in those columns."""
        frame = table.to_pandas()
        spellings = dict.fromkeys(("node", "seed"), self._given_back)
        spellings |= dict.fromkeys(class_columns, self.classes)
        for name in spellings.keys() & table.column_names:
            objects = spellings[name].restore(table[name].cast(pa.large_string()).to_pylist())
            column = pd.Series(objects, dtype=object)
            uniform = len({type(value) for value in objects}) == 1
            frame[name] = column.infer_objects() if uniform else column
        if "status" in frame:
            frame["status"] = frame["status"].astype(str)
        return frame

    def result(self, frame: pd.DataFrame, sections: dict[str, Any]) -> Result:
        for notice in self._journal.warnings:
            warnings.warn(GraphregWarning(notice.message, notice.code), stacklevel=3)
        return Result(frame, summarise(sections, self._journal))
